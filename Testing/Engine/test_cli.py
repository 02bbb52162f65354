import json
import resource
import shutil

import pytest
from PIL import Image

from support.command import assert_refused, temporalbone


@pytest.mark.slow
def test_demo_says_what_it_is_and_saves_a_picture(tmp_path):
    (tmp_path / "temporalbone-demo").mkdir()
    done = temporalbone("demo", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert "simulated from the bundled atlas" in done.stdout
    colours = {colour for _, colour in Image.open(tmp_path / "temporalbone-demo-2" / "demo.png").getcolors(10**6)}
    assert sum(r > 200 and g > 180 and b < 60 for r, g, b in colours) > 20  # Shades of the yellow nerve.


@pytest.mark.slow
def test_segment_in_a_hostile_setting_leaks_no_name(sample_file, tmp_path):
    scan, output = shutil.copy(sample_file, tmp_path / "Müller 太郎.NRRD"), tmp_path / "résultat [red]"
    plain = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0", "HOME": "/proc/none"}
    done = temporalbone("segment", scan, "-o", output, environment=plain)
    assert done.returncode == 0, done.stderr
    assert "facial nerve" in done.stdout
    assert "No right ear" in done.stdout
    assert list(json.loads((output / "report.json").read_text())["ears"]) == ["left"]
    written = b"".join(path.read_bytes() for path in output.iterdir()) + (done.stdout + done.stderr).encode()
    assert b"ller " not in written.replace(b"smaller ", b"")
    assert tmp_path.name.encode() not in written
    assert_refused(temporalbone("segment", scan, "-o", output), "--overwrite")


@pytest.mark.slow
def test_a_disk_that_fills_leaves_nothing(sample_file, tmp_path):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (20000, 20000))

    assert_refused(temporalbone("segment", sample_file, "-o", tmp_path, preexec_fn=limit), "free space")
    assert not list(tmp_path.iterdir())


@pytest.mark.slow
def test_refusals_exit_1_and_wrong_usage_2(sample_file, tmp_path):
    assert_refused(temporalbone("segment", tmp_path / "none.nrrd", "-o", tmp_path / "out"), "does not exist")
    assert_refused(temporalbone("segment", sample_file, "-o", sample_file), "is a file")
    assert temporalbone("segment", sample_file, "-o", tmp_path / "out", "--side", "up").returncode == 2
    assert not (tmp_path / "out").exists()
