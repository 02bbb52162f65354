import pytest

from support.results import erase
from temporalbone.errors import UserError
from temporalbone.imaging.geometry import affine
from temporalbone.operations.cochlear_implant import drill_path
from temporalbone.results.folder import write_result
from temporalbone.scans.handover import Handover
from temporalbone.scans.scan import Scan
from temporalbone.structures import DURA, FACIAL_NERVE
from temporalbone.worker.memory import Memory
from temporalbone.worker.requests import RESULT


@pytest.fixture
def folder(planned_result, sample, tmp_path):
    write_result(planned_result, tmp_path / RESULT, page=False)
    Handover(Scan(sample)).save(tmp_path)
    return tmp_path


def test_a_mark_searches_no_path_again_and_an_edit_does(folder, monkeypatch):
    memory, searches, search = Memory(), [], drill_path.best_direction
    monkeypatch.setattr(drill_path, "best_direction", lambda obstacles: searches.append(1) or search(obstacles))
    first = memory.judged(folder)
    (folder / "voxels.npy").unlink()
    marked = memory.judged(folder, {DURA: True})
    assert len(searches) == 1
    assert marked.record.reviewed == {DURA}

    erase(folder / RESULT / "left.seg.nrrd", FACIAL_NERVE, 0.2)
    edited = memory.judged(folder)
    assert len(searches) == 2
    assert edited.structures["facial nerve"].volume_mm3 < 0.9 * first.structures["facial nerve"].volume_mm3
    assert edited.ear.scan is first.ear.scan


def test_nothing_is_kept_of_an_ear_once_its_scan_has_moved(folder, sample):
    memory = Memory()
    memory.judged(folder)
    Handover(Scan(sample.moved(affine(None, (0, 9, 0))))).save(folder)
    with pytest.raises(UserError, match="has been moved"):
        memory.judged(folder)
