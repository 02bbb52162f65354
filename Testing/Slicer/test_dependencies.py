import importlib.metadata
import json
import os
import runpy
import subprocess
import sys
import tempfile
import types
import zipfile
from pathlib import Path
from urllib.request import urlopen

import pytest
import slicer
from packaging.requirements import Requirement
from packaging.version import Version

from support.command import ROOT
from support.host.application import click
from temporalbone.errors import UserError
from TemporalBoneSegmentationLib.install import packages

SHIPPED = {
    "5.10": {"numpy": "2.0.2", "scipy": "1.13.1", "pydicom": "2.4.4", "pillow": "11"},
    "5.12": {"numpy": "2.4.6", "scipy": "1.17.1", "pydicom": "3.0.2", "pillow": "11"},
}
MAC, WINDOWS, LINUX = "macosx_13_0_x86_64", "win_amd64", "manylinux_2_28_x86_64"


def write_wheel(folder, name, version, platform="any", requires=()):
    stem = f"{name.replace('-', '_')}-{version}"
    with zipfile.ZipFile(folder / f"{stem}-py3-none-{platform}.whl", "w") as wheel:
        needs = "".join(f"Requires-Dist: {each}\n" for each in requires)
        wheel.writestr(
            f"{stem}.dist-info/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n{needs}"
        )
        wheel.writestr(f"{stem}.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
        wheel.writestr(f"{stem}.dist-info/RECORD", "")


@pytest.fixture
def wheels(tmp_path):
    """Empty wheels, with the versions and needs that decide which real ones pip can choose."""
    (folder := tmp_path / "my wheels é").mkdir()
    for name in (Requirement(text).name for text in packages.REQUIREMENTS):
        write_wheel(folder, name, "99", requires=["numpy", "scipy"] * (name == "scikit-image"))
    for numpy, scipy in (("1.26.4", "1.17.1"), ("2.4.6", "1.18.0"), ("2.5.0", "1.19.0")):
        write_wheel(folder, "numpy", numpy)
        write_wheel(folder, "scipy", scipy, requires=[f"numpy>={numpy}"])
    for platform, version in ((MAC, "2.2.2"), (WINDOWS, "2.13.0"), (LINUX, "2.13.0"), ("any", "2.2.0")):
        write_wheel(folder, "torch", version, platform)
    return folder


@pytest.fixture
def bare(monkeypatch, tmp_path, wheels):
    """Slicer as it ships. pip is real, and finds only those wheels. The PyTorch extension is recorded."""
    from TemporalBoneSegmentationLib.install import inventory

    state = types.SimpleNamespace(versions=dict(SHIPPED["5.10"]), pins="", mac=False, during=lambda: None)

    def install_torch(**options):
        state.pins = urlopen(os.environ["PIP_CONSTRAINT"].split()[-1]).read().decode()
        state.during()
        if state.mac and "numpy==2" in state.pins:  # There it asks for numpy<2.
            raise subprocess.CalledProcessError(1, "pip")
        state.versions["torch"] = "2.13.0"

    utilities = types.SimpleNamespace(PyTorchUtilsLogic=lambda: types.SimpleNamespace(installTorch=install_torch))
    monkeypatch.setitem(sys.modules, "PyTorchUtils", utilities)
    monkeypatch.setattr(
        inventory, "installed", lambda name: (name in state.versions and Version(state.versions[name])) or None
    )
    monkeypatch.setattr(packages, "is_intel_mac", lambda: state.mac)
    monkeypatch.setattr(slicer.app, "slicerUserSettingsFilePath", str(tmp_path / "Slicer.ini"))
    for name in [name for name in os.environ if name.startswith("PIP_")]:
        monkeypatch.delenv(name)
    (tmp_path / "pip.conf").write_text(f"[global]\nno-index = true\nfind-links = {wheels.as_uri()}\n")
    monkeypatch.setenv("PIP_CONFIG_FILE", str(tmp_path / "pip.conf"))
    return inventory, state


def ensure(consent):
    from TemporalBoneSegmentationLib import dependencies

    dependencies.ensure(consent)


def privately_installed(inventory):
    return dict(path.stem.split("-") for path in inventory.private_folder().glob("*.dist-info"))


def test_nothing_is_installed_without_consent(bare, logic, volume):
    inventory, state = bare
    with pytest.raises(UserError, match="Nothing was installed"):
        ensure(lambda question: False)
    with pytest.raises(UserError, match=r"missing: .*torch"):
        logic.segment(volume)
    assert not state.pins
    assert not inventory.private_folder().parent.exists()


@pytest.mark.slow
@pytest.mark.parametrize("release", SHIPPED)
@pytest.mark.parametrize(
    ("platform", "torch", "numpy"), [(MAC, None, "1.26.4"), (WINDOWS, "2.13.0", "2.4.6"), (LINUX, "2.13.0", "2.4.6")]
)
def test_pip_resolves_the_install_on_each_system(bare, monkeypatch, release, platform, torch, numpy):
    inventory, state = bare
    state.versions, state.mac = dict(SHIPPED[release]), platform == MAC
    monkeypatch.setenv("PIP_PLATFORM", platform)
    ensure(lambda question: "torch" in question)
    private = privately_installed(inventory)
    assert (private["numpy"], private.get("torch")) == (numpy, None if torch else "2.2.2")
    assert state.versions == SHIPPED[release] | ({"torch": torch} if torch else {})
    assert (f"numpy=={SHIPPED[release]['numpy']}" in state.pins) == bool(torch)
    assert inventory.missing() == []
    assert str(inventory.private_folder()) not in sys.path


@pytest.mark.slow
def test_gathered_wheels_install_torch_too_without_the_extension(bare, panel, dialogs, tmp_path, monkeypatch):
    inventory, state = bare
    dialogs.folder, dialogs.agree = tmp_path / "memory stick", True
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr(sys, "argv", ["gather_wheels.py", str(dialogs.folder)])
    with pytest.raises(SystemExit, match="0"):
        runpy.run_path(str(ROOT / "TemporalBoneSegmentation" / "Scripts" / "gather_wheels.py"), run_name="__main__")
    (tmp_path / "pip.conf").write_text("")
    panel.ui.advancedSection.collapsed = False
    click(panel.ui.wheelsButton)
    assert {"torch", "scipy", "pydicom"} <= privately_installed(inventory).keys()
    assert (inventory.missing(), state.pins) == ([], "")
    assert "are installed" in panel.ui.statusLabel.text


@pytest.mark.slow
def test_a_failed_install_gives_pips_cause_and_is_tried_again(bare, wheels):
    inventory, _ = bare
    next(wheels.glob("trimesh*")).unlink()
    with pytest.raises(UserError, match="No matching distribution found for trimesh") as failure:
        ensure(lambda question: True)
    assert "connection" not in str(failure.value)
    assert "scikit-image" in inventory.missing()


@pytest.mark.slow
def test_a_failure_of_the_pytorch_extension_gives_pips_cause(bare):
    _, state = bare
    state.during = lambda: subprocess.check_call([sys.executable, "-m", "pip", "install", "--dry-run", "torch>50"])
    with pytest.raises(UserError, match="\nERROR: No matching distribution found for torch>50"):
        ensure(lambda question: True)


def test_nobody_is_asked_to_install_for_work_that_has_no_input(bare, panel, dialogs):
    panel.ui.trainSection.collapsed = False
    for button in (panel.ui.segmentButton, panel.ui.trainButton):
        click(button)
    assert dialogs.asked == []
    assert "Choose a CT" in panel.ui.statusLabel.text
    assert "Choose the folder" in panel.ui.trainLabel.text


@pytest.mark.parametrize("torch", [None, "2.13.0"])
def test_the_question_warns_of_torchs_size_only_if_it_is_missing(bare, panel, volume, dialogs, torch):
    bare[1].versions |= {"torch": torch} if torch else {}
    click(panel.ui.segmentButton)
    assert ("GB" in dialogs.asked[0]) == (torch is None)


@pytest.mark.slow
def test_an_install_removes_the_folders_that_no_slicer_needs(bare, tmp_path):
    inventory, _ = bare
    homes = {"earlier": slicer.app.slicerHome, "of a removed Slicer": tmp_path / "gone", "of another Slicer": tmp_path}
    for name, home in homes.items():
        (inventory.private_root() / name).mkdir(parents=True)
        (inventory.private_root() / name / "slicer-home.txt").write_text(str(home), "utf-8")
    (roaming := tmp_path / "TemporalBoneSegmentation" / "packages-0123abcd").mkdir(parents=True)
    ensure(lambda question: True)
    kept = {path.name for path in inventory.private_root().iterdir()}
    assert kept == {"of another Slicer", inventory.private_folder().name}
    assert not roaming.exists()


@pytest.mark.slow
def test_a_folder_that_a_crash_left_half_filled_is_not_used(bare):
    inventory, _ = bare
    (inventory.private_folder() / "numpy").mkdir(parents=True)
    assert inventory.missing()
    ensure(lambda question: True)
    assert not (inventory.private_folder() / "numpy").exists()


@pytest.mark.slow
def test_torchs_longest_path_fits_windows_where_it_is_unpacked_and_where_it_stays(bare, monkeypatch):
    from TemporalBoneSegmentationLib.child.process import Child

    inventory, _ = bare
    requests, give = [], Child.give

    def note(child, folder):
        requests.append(json.loads((folder / "request.json").read_text())["fields"])
        give(child, folder)

    monkeypatch.setattr(Child, "give", note)
    ensure(lambda question: True)
    longest = max(len(str(path)) for path in importlib.metadata.files("torch"))
    local = "C:/Users/maximilian.mueller/AppData/Local"
    private = inventory.private_folder().relative_to(inventory.private_root().parents[1])
    unpacking = Path(requests[0]["temporary_folder"]).relative_to(tempfile.gettempdir())
    for folder in (f"{local}/{private}/", f"{local}/Temp/{unpacking}/pip-target-12345678/lib/python/"):
        assert len(folder) + longest < 260


def test_a_lost_connection_is_named_without_the_password():
    text = packages.failure_of("WARNING: Retrying: https://me:secret@example.org broken\nERROR: No matching torch\n")
    assert all(words in text for words in ("Retrying", "No matching torch", "Check the connection"))
    assert "secret" not in text


@pytest.mark.slow
@pytest.mark.parametrize("step", ["pip", "the extension"])
def test_cancel_stops_the_install(bare, panel, volume, dialogs, step):
    inventory, state = bare
    dialogs.agree, state.mac = True, step == "pip"
    timer = sys.modules["qt"].QTimer()
    timer.connect("timeout()", lambda: "Getting" in panel.ui.statusLabel.text and panel.ui.cancelButton.click())
    timer.start(0)
    state.during = lambda: click(panel.ui.cancelButton)
    click(panel.ui.segmentButton)
    timer.stop()
    assert "Stopped" in panel.ui.statusLabel.text
    assert panel.ui.segmentButton.enabled
    assert panel.logic.task is None
    assert inventory.missing()
    assert not inventory.private_folder().exists()


def test_reload_and_test_skips_what_needs_the_packages(bare, capsys):
    from TemporalBoneSegmentation import TemporalBoneSegmentationTest

    TemporalBoneSegmentationTest().runTest()
    assert "Segmenting was not tested" in capsys.readouterr().out


@pytest.mark.slow
def test_the_child_prefers_the_private_folder(logic, volume, monkeypatch, tmp_path):
    from TemporalBoneSegmentationLib.install import inventory

    (tmp_path / "numpy.py").write_text("raise ImportError(name='the private numpy')")
    monkeypatch.setattr(inventory, "private_folder", lambda: tmp_path)
    with pytest.raises(UserError, match="the private numpy"):
        logic.segment(volume)
