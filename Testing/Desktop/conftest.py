import re
from pathlib import Path

import pytest
import slicer

from support.desktop import user
from TemporalBoneSegmentationLib import dependencies
from TemporalBoneSegmentationLib.install import inventory

GRAVE = r"^\[(WARNING|ERROR|CRITICAL|FATAL)\]|Traceback"


@pytest.fixture(scope="session")
def panel(tmp_path_factory):
    """With its packages in a folder that the user's own Slicer never sees. Nothing of the user's is removed."""
    root = tmp_path_factory.mktemp("packages")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(inventory, "private_root", lambda: root)
        patch.setattr(inventory, "superseded_folders", list)
        dependencies.ensure(lambda question: True)
        yield user.open_panel()


@pytest.fixture
def ui(panel):
    return panel.ui


@pytest.fixture(autouse=True)
def clean_log(panel):
    """Each test begins with an empty scene and a panel as it opens, and fails on a warning or an error in the log."""
    log = Path(slicer.app.errorLogModel().filePath)
    earlier_bytes = log.stat().st_size
    yield
    slicer.mrmlScene.Clear()
    slicer.util.selectModule("TemporalBoneSegmentation")
    slicer.app.layoutManager().setLayout(slicer.vtkMRMLLayoutNode.SlicerLayoutFourUpView)
    for section in slicer.util.findChildren(panel.ui.sections, className="ctkCollapsibleButton"):
        section.collapsed = section.name != "resultSection"
    panel.ui.casesEdit.text = panel.ui.outputEdit.text = ""
    user.settle()
    lines = log.read_bytes()[earlier_bytes:].decode(errors="replace").splitlines()
    assert [line for line in lines if re.search(GRAVE, line)] == []
    assert not list(Path(slicer.app.temporaryPath).glob("temporalbone-*")), "a task left the scan on disk"


@pytest.fixture(scope="session")
def head_file():
    path = Path(__file__).resolve().parents[3] / "shared" / "sharp-head" / "bone.nrrd"
    if not path.is_file():
        pytest.skip("the reference data in ../shared is absent")
    return path


@pytest.fixture(scope="session")
def head_result(panel, head_file, tmp_path_factory):
    """A result folder of the head."""
    batch = tmp_path_factory.mktemp("head")
    assert panel.logic.start_batch([head_file], batch).wait() == 0
    return next(batch.glob("case-*"))


@pytest.fixture
def head(panel, head_file, head_result):
    """The head with both ears, and the left one chosen."""
    volume = slicer.util.loadVolume(str(head_file), {"name": "Head"})
    panel.results.choose(panel.logic.start_opening(head_result, volume).wait()["left"])
    user.settle()
    return volume


@pytest.fixture
def sample(panel, ui):
    """The sample, segmented."""
    user.click(ui.sampleButton)
    user.do(panel, ui.segmentButton)
    return ui.volumeSelector.currentNode()
