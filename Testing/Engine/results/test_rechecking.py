import json

import numpy as np
import pytest

from support.ears import mirrored, painted, result_of, scan_points_mm, with_values
from support.results import erase
from temporalbone.assessment.assessing import assess
from temporalbone.atlas.labyrinth import SPIRAL
from temporalbone.errors import AlreadyThereError
from temporalbone.imaging.itk import read_volume
from temporalbone.imaging.tubes import tube
from temporalbone.results.folder import read_figures, read_report, write_result
from temporalbone.results.rechecking import copy_rechecked, recheck, save_back
from temporalbone.results.reopening import reopen
from temporalbone.results.seg_nrrd import write_segmentation
from temporalbone.scans.scan import Scan
from temporalbone.structures import CORE_STRUCTURES, FACIAL_NERVE, SIGMOID_SINUS, STAPES
from temporalbone.support.files import digest_of_file


@pytest.mark.slow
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


@pytest.mark.slow
def test_a_mark_clears_doubts_about_the_outline_and_lapses_at_the_next_edit(result, sample, tmp_path):
    def verdicts(marks=None):
        recheck(tmp_path, Scan(sample), marks=marks)
        stored = read_report(tmp_path).ears["left"].structures
        return [(stored[name].status, stored[name].reviewed) for name in ("facial nerve", "stapes", "incus")]

    write_result(result, tmp_path, page=False)
    erase(tmp_path / "left.seg.nrrd", FACIAL_NERVE)
    marked = [("good", True), ("check", True), ("good", False)]
    assert verdicts({FACIAL_NERVE: True, STAPES: True}) == marked
    assert "slices of 0.6 mm" in read_report(tmp_path).ears["left"].structures["stapes"].reason
    erase(tmp_path / "left.seg.nrrd", FACIAL_NERVE, 0.001)
    assert verdicts() == [("check", False), *marked[1:]]
    assert verdicts({STAPES: False})[1] == ("check", False)


def test_a_mark_clears_no_flag_of_a_finding_or_of_coverage(ear):
    cut = with_values(ear, np.where(scan_points_mm(ear)[..., 2] < -12, -1024, ear.scan.source.volume.array))
    with_metal = painted(cut, tube(ear.labyrinth.parts_mm[SPIRAL][4:20], 0.4), 12000)
    verdicts = assess(with_metal, reviewed=CORE_STRUCTURES).structures
    assert "the scan ends" in verdicts["facial nerve"].reason
    assert (verdicts["inner ear"].status, verdicts["inner ear"].reason) == ("check", "finding: electrode")


@pytest.mark.slow
def test_saving_one_ear_keeps_the_other_and_spares_a_file_that_changed_meanwhile(ear, sample, tmp_path):
    folder, copy = tmp_path / "result", tmp_path / "copy"
    write_result(result_of(mirrored(ear), ear), folder)
    record, figures = read_report(folder).ears["right"], read_figures(folder, "right")
    copy_rechecked(folder, Scan(sample), ("right", "left"), copy)
    assert list(read_report(copy).ears) == ["left"]
    opened = digest_of_file(folder / "left.seg.nrrd")
    erase(copy / "left.seg.nrrd", STAPES, 1.0)
    (corrected,) = reopen(copy, Scan(sample), ("left",))
    save_back(corrected, copy / "left.seg.nrrd", folder, opened)
    assert read_report(folder).ears["right"] == record
    assert read_figures(folder, "right") == figures
    assert figures.viewer_json in (folder / "report.html").read_text("utf-8")
    assert len(figures.viewer_json) > 10**5
    assert "removed by the user" in (folder / "report.html").read_text("utf-8")
    with pytest.raises(AlreadyThereError):
        save_back(corrected, copy / "left.seg.nrrd", folder, opened)
