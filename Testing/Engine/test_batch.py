import csv
import os
import shutil
import signal
import subprocess
import time

import psutil
import pytest
from distributed import LocalCluster

from support.command import COMMAND, ENVIRONMENT, assert_refused, temporalbone
from support.dicom import write_series
from support.volumes import ramp
from temporalbone.batch.cases import BatchCase, find_cases
from temporalbone.batch.job import Job, Outcome
from temporalbone.batch.summary import earlier_rows, write_summary
from temporalbone.batch.workers import run_on_cluster
from temporalbone.errors import UserError
from temporalbone.imaging.geometry import affine
from temporalbone.options import Options


def rows_of(output):
    with (output / "summary.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


@pytest.fixture
def scans(sample_file, tmp_path):
    """Two scans with one name."""
    for folder in "ab":
        (tmp_path / "in" / folder).mkdir(parents=True)
        shutil.copy(sample_file, tmp_path / "in" / folder)
    return tmp_path / "in"


def test_each_image_file_and_each_dicom_study_is_a_case(tmp_path):
    volume = ramp(affine(), (3, 12, 12))
    for path in ("one/study/scout", "one/study/bone"):
        write_series(tmp_path / path, volume)
    write_series(tmp_path / "two", volume, PatientID="other")
    for name in ("a.NII.GZ", "a.seg.nrrd", "a-truth.nrrd", "._a.nrrd", "notes.txt", "out/b.nrrd"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    cases = find_cases([tmp_path, tmp_path / "a.NII.GZ"], tmp_path / "out")
    assert [case.scan.name for case in cases] == ["a.NII.GZ", "one", "two"]


def test_a_batch_passes_a_bad_case_and_resumes(scans, tmp_path):
    (scans / "0 broken.nrrd").write_text("NRRD")
    output = tmp_path / "out"
    done = temporalbone("batch", scans, "-o", output, "--workers", 2)
    assert_refused(done, "1 of 3 cases failed")
    failed, first, second = rows_of(output)
    assert [row["status"] for row in (failed, first, second)] == ["failed", "done", "done"]
    assert "damaged" in failed["reason"]
    assert first["case"] != second["case"]
    assert 100 < float(first["inner_ear_mm3"]) < 300
    assert "Jane" in first["input"]
    assert "Jane" not in done.stdout + done.stderr + " ".join(map(str, output.rglob("*")))

    edited = output / first["case"] / "left.seg.nrrd"
    edited.write_text("edited")
    (scans / "0 broken.nrrd").unlink()
    again = temporalbone("batch", scans, "-o", output)
    assert (again.returncode, edited.read_text()) == (0, "edited")
    assert "0 to do" in again.stdout
    assert_refused(temporalbone("batch", scans, "-o", output, "--grid", "scan"), "2 of 2")


def test_a_killed_local_worker_costs_only_its_case(scans, tmp_path):
    batch = subprocess.Popen([*COMMAND, "batch", scans, "-o", tmp_path / "out"], env=ENVIRONMENT)
    workers = []
    while not workers and batch.poll() is None:
        time.sleep(0.2)
        workers = [child for child in psutil.Process(batch.pid).children() if "spawn_main" in " ".join(child.cmdline())]
    workers[0].kill()
    assert batch.wait(300) == 1
    assert [(row["status"], "died" in row["reason"]) for row in rows_of(tmp_path / "out")] == [
        ("failed", True),
        ("done", False),
    ]


def test_a_dask_cluster_outlives_a_worker_killed_midway(scans, tmp_path):
    (tmp_path / "out").mkdir()
    job, cases = Job(tmp_path / "out", Options()), find_cases([scans], tmp_path / "out")
    with LocalCluster(
        n_workers=1, threads_per_worker=1, host="127.0.0.1", dashboard_address=None, memory_limit=0
    ) as cluster:
        outcomes, victim = run_on_cluster(job, cases, cluster.scheduler_address), cluster.workers[0].pid
        first = next(outcomes)
        os.kill(victim, signal.SIGKILL)
        outcomes = [first, *outcomes]
        assert cluster.workers[0].pid != victim
    assert [(outcome.failure, list(outcome.report["ears"])) for outcome in outcomes] == [("", ["left"])] * 2
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == sorted(case.id for case in cases)


def test_the_summary_is_safe_in_a_spreadsheet_and_spares_other_files(tmp_path):
    write_summary(tmp_path, [Outcome(BatchCase(type(tmp_path)('=HYPERLINK("x"),\n'), "case-1"), failure="@cmd")], [])
    assert [(row["input"], row["reason"]) for row in rows_of(tmp_path)] == [('\'=HYPERLINK("x"),\n', "'@cmd")]
    (tmp_path / "summary.csv").write_text("my,own\n")
    with pytest.raises(UserError, match="other columns"):
        earlier_rows(tmp_path)
