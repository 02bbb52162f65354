import json

import numpy as np

from temporalbone.imaging.itk import read_volume
from temporalbone.results.folder import write_result
from temporalbone.results.rechecking import recheck
from temporalbone.results.seg_nrrd import write_segmentation
from temporalbone.scans.scan import Scan
from temporalbone.structures import CORE_STRUCTURES, FACIAL_NERVE, SIGMOID_SINUS, STAPES


def test_the_reports_follow_an_edit_and_its_undoing_and_the_edit_is_left_alone(result, sample, tmp_path):
    write_result(result, tmp_path, page=False)
    path, report = tmp_path / "left.seg.nrrd", tmp_path / "report.json"
    untouched, before = path.read_bytes(), json.loads(report.read_text())["ears"]["left"]
    labels = read_volume(path)
    nerve, sinus = (np.argwhere(labels.array == each.label)[0] for each in (FACIAL_NERVE, SIGMOID_SINUS))
    labels.array[tuple(nerve)], labels.array[tuple(sinus)] = (
        SIGMOID_SINUS.label,
        FACIAL_NERVE.label,
    )  # No volume changes.
    labels.array[labels.array == STAPES.label] = 0
    write_segmentation(path, labels, "left", list(CORE_STRUCTURES))
    saved = path.read_bytes()

    recheck(tmp_path, Scan(sample))
    after = json.loads(report.read_text())["ears"]["left"]
    assert path.read_bytes() == saved
    assert [name for name, changed in after["edited"].items() if changed] == ["sigmoid sinus", "facial nerve", "stapes"]
    assert after["structures"]["facial nerve"]["status"] == "check"
    assert "removed by the user" in (tmp_path / "report.html").read_text("utf-8")

    path.write_bytes(untouched)
    recheck(tmp_path, Scan(sample))
    undone = json.loads(report.read_text())["ears"]["left"]
    assert (undone["edited"], undone["structures"]) == (before["edited"], before["structures"])
