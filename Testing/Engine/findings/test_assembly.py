import json
from dataclasses import replace

import numpy as np
import pytest

from temporalbone.cli import terminal
from temporalbone.doubt import Doubt
from temporalbone.ear import Finding
from temporalbone.findings import assembly, measurements
from temporalbone.findings.measurements import Method, Reading
from temporalbone.imaging.geometry import apply
from temporalbone.imaging.itk import read_volume
from temporalbone.reporting.report import assessment_of
from temporalbone.results.folder import write_result
from temporalbone.results.reopening import reopen
from temporalbone.results.seg_nrrd import write_segmentation
from temporalbone.scans.scan import Scan
from temporalbone.structures import CORE_STRUCTURES, FACIAL_NERVE, INCUS


def test_a_reopened_ear_is_the_fresh_one(result, view, sample, tmp_path):
    fresh = assembly.assemble(
        replace(view, unsure=frozenset([INCUS]), inferred={FACIAL_NERVE: Doubt("a gap", (-3, 4, -5))}), ["a warning"]
    )
    write_result(replace(result, ears={"left": fresh}), tmp_path, page=False)
    (again,) = reopen(tmp_path, Scan(sample), ("left",))
    assert (again.structures, again.warnings, again.edited) == (fresh.structures, fresh.warnings, frozenset())
    assert again.findings == fresh.findings
    gap_lps_mm = apply(view.survey.pose.atlas_to_patient, (-3, 4, -5))
    np.testing.assert_allclose(again.structures["facial nerve"].place_lps_mm, gap_lps_mm, atol=0.01)
    assert "unsure" in again.structures["incus"].reason
    for name, measurement in fresh.measurements.items():
        assert again.measurements[name].value == pytest.approx(measurement.value, abs=0.05), name


def test_an_edit_is_judged_as_the_models_own_outline_is(result, sample, tmp_path):
    write_result(result, tmp_path, page=False)
    labels = read_volume(tmp_path / "left.seg.nrrd")
    nerve = np.argwhere(labels.array == FACIAL_NERVE.label)
    labels.array[tuple(nerve[: len(nerve) // 2].T)] = 0
    write_segmentation(tmp_path / "left.seg.nrrd", labels, "left", list(CORE_STRUCTURES))
    (ear,) = reopen(tmp_path, Scan(sample), ("left",))
    assert ear.edited == {FACIAL_NERVE}
    assert "does not reach the stylomastoid foramen" in ear.structures["facial nerve"].reason
    assert ear.measurements["facial nerve length"].status == "check"


def test_findings_head_the_report_page_and_terminal_with_a_yes_first(result, tmp_path, capsys):
    findings = {"a": Finding(False, "clear"), "b": Finding(None, "<too> coarse"), "c": Finding(True, "12,000 HU")}
    found = replace(result, ears={"left": replace(result.ears["left"], findings=findings)})
    write_result(found, tmp_path)
    stored = json.loads((tmp_path / "report.json").read_text())["ears"]["left"]["findings"]
    assert stored["b"] == {"present": None, "reason": "<too> coarse", "place_lps_mm": None}
    page = (tmp_path / "report.html").read_text("utf-8")
    assert (
        page.index("yes</span><br>12,000 HU") < page.index("tell</span><br>&lt;too&gt;") < page.index("sigmoid sinus")
    )
    terminal.show(found)
    assert capsys.readouterr().out.splitlines()[:4] == [
        "Left ear",
        "c: yes. 12,000 HU",
        "b: cannot tell. <too> coarse",
        "Not found: a.",
    ]


def test_a_converted_copy_of_the_scan_keeps_the_thickness_that_its_dicom_stated(result, sample, tmp_path):
    ear = replace(result.ears["left"], voxel_mm=np.array([0.35, 0.35, 2.0]))
    write_result(replace(result, ears={"left": ear}), tmp_path, page=False)
    (again,) = reopen(tmp_path, Scan(sample), ("left",))
    assert "slices of 2 mm" in again.structures["facial nerve"].reason


def test_only_a_length_has_value_mm_in_the_report(view, monkeypatch):
    corner = Method(
        definition="A right angle.",
        take=lambda view: Reading(90, np.eye(3)[[0, 2, 1]] * (1, 1, 0)),
        rests_on=(INCUS,),
        unit="deg",
        markup="angle",
        normal_range=(80, 100),
        error=2,
    )
    monkeypatch.setitem(measurements.METHODS, "corner", corner)
    entries = assessment_of(assembly.assemble(view, []))["measurements"]
    assert entries["cochlear A"]["value_mm"] == entries["cochlear A"]["value"] > 8
    assert "value_mm" not in entries["corner"]
    assert [entries["corner"][key] for key in ("value", "unit", "normal_range", "markup")] == [
        90,
        "deg",
        (80, 100),
        "angle",
    ]
    np.testing.assert_allclose(entries["corner"]["points_lps_mm"][1], view.survey.pose.centre_mm, atol=0.01)
