import shutil
import sys
import types
from pathlib import Path

import pytest
import slicer

from support.host import application, pythonqt, scene


@pytest.fixture(scope="session", autouse=True)
def host(tmp_path_factory):
    application.start(tmp_path_factory.mktemp("Slicer hôme"))


@pytest.fixture(autouse=True)
def clean_scene(host):
    yield
    slicer.mrmlScene.Clear()
    slicer.app.emit("aboutToQuit()")
    errors, pythonqt.slot_errors[:] = list(pythonqt.slot_errors), []
    assert not errors
    assert not list(Path(slicer.app.temporaryPath).glob("temporalbone-*")), "a task left the scan on disk"


@pytest.fixture
def panel():
    from TemporalBoneSegmentation import TemporalBoneSegmentationWidget

    widget = application.open_panel(TemporalBoneSegmentationWidget)
    yield widget
    application.close_panel(widget)


@pytest.fixture
def logic():
    from TemporalBoneSegmentation import TemporalBoneSegmentationLogic

    made = TemporalBoneSegmentationLogic()
    yield made
    made.close()


@pytest.fixture
def volume(sample_file):
    """The sample, as Slicer's own reader loads it."""
    return slicer.modules.volumes.logic().AddArchetypeVolume(str(sample_file), "CT", 0)


@pytest.fixture(scope="session")
def result_folder(result, tmp_path_factory):
    from temporalbone.results.folder import write_result
    from temporalbone.worker.tasks import write_surfaces

    write_result(result, folder := tmp_path_factory.mktemp("result"), page=False)
    write_surfaces(folder / "left.seg.nrrd")
    return folder


@pytest.fixture
def ear(volume, result_folder, tmp_path):
    """The sample's left ear in the scene, without waiting for a child process."""
    return scene.add_result(shutil.copytree(result_folder, tmp_path / "gone"), volume)["left"]


@pytest.fixture
def dialogs(monkeypatch):
    """Answers for the dialogs, and the questions that were asked."""
    answers = types.SimpleNamespace(folder="", agree=False, asked=[])
    chooser = types.SimpleNamespace(
        getExistingDirectory=lambda *a: str(answers.folder), getSaveFileName=lambda *a: str(answers.folder)
    )
    monkeypatch.setitem(vars(sys.modules["qt"]), "QFileDialog", chooser)
    monkeypatch.setattr(slicer.util, "confirmOkCancelDisplay", lambda text: answers.asked.append(text) or answers.agree)
    return answers
