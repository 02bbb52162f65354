import os
import subprocess
import sys
import types
from pathlib import Path
from urllib.request import urlopen

import pytest
import slicer
from packaging.version import Version

from temporalbone.errors import UserError


@pytest.fixture
def bare(monkeypatch, tmp_path):
    """Slicer 5.10 on macOS as it ships, with pip and the PyTorch extension recorded instead of run."""
    from TemporalBoneSegmentationLib import dependencies

    state = types.SimpleNamespace(versions={"numpy": "2.0.2", "pydicom": "2.4.4", "pillow": "11"}, pip=[], pins="")

    def install_torch(**options):
        state.pins, state.versions["torch"] = urlopen(os.environ["PIP_CONSTRAINT"].split()[-1]).read().decode(), "2.2.2"

    utilities = types.SimpleNamespace(PyTorchUtilsLogic=lambda: types.SimpleNamespace(installTorch=install_torch))
    monkeypatch.setitem(sys.modules, "PyTorchUtils", utilities)
    monkeypatch.setattr(
        dependencies, "installed", lambda name: (name in state.versions and Version(state.versions[name])) or None
    )
    monkeypatch.setattr(slicer.util, "pip_install", state.pip.append)
    monkeypatch.setattr(slicer.app, "slicerUserSettingsFilePath", str(tmp_path / "Slicer.ini"))
    return dependencies, state


def test_nothing_is_installed_without_consent(bare, logic, volume):
    dependencies, state = bare
    with pytest.raises(UserError, match="Nothing was installed"):
        dependencies.ensure(lambda question: False)
    with pytest.raises(UserError, match="missing: torch"):
        logic.segment(volume)
    assert (state.pip, state.pins) == ([], "")


def test_what_conflicts_with_slicers_packages_goes_into_the_private_folder(bare):
    dependencies, state = bare
    dependencies.ensure(lambda question: "torch" in question)
    assert "numpy==2.0.2" in state.pins
    (arguments,) = state.pip
    assert {"numpy<2", "pydicom>=3"} <= set(arguments)
    assert Path(arguments[arguments.index("--target") + 1]).parent == dependencies.private_folder().parent
    assert dependencies.missing() == []
    assert str(dependencies.private_folder()) not in sys.path


def test_a_failed_install_is_tried_again(bare, monkeypatch):
    dependencies, _ = bare
    monkeypatch.setattr(slicer.util, "pip_install", lambda arguments: subprocess.check_call(["false"]))
    with pytest.raises(UserError, match="connection"):
        dependencies.ensure(lambda question: True)
    assert "scikit-image" in dependencies.missing()


def test_the_child_prefers_the_private_folder(logic, volume, monkeypatch, tmp_path):
    from TemporalBoneSegmentationLib import dependencies

    (tmp_path / "numpy.py").write_text("raise ImportError(name='the private numpy')")
    monkeypatch.setattr(dependencies, "private_folder", lambda: tmp_path)
    with pytest.raises(UserError, match="the private numpy"):
        logic.segment(volume)
