import json
from dataclasses import replace

import numpy as np
import pytest

from support.ears import result_of, with_record
from temporalbone.anatomy.doubt import Doubt
from temporalbone.assessment.measurements.method import Method, Reading
from temporalbone.assessment.measurements.table import METHODS
from temporalbone.assessment.records import Finding, not_found
from temporalbone.cli import terminal
from temporalbone.imaging.geometry import apply
from temporalbone.imaging.itk import read_volume
from temporalbone.results.folder import write_result
from temporalbone.results.reopening import reopen
from temporalbone.results.result import EarResult
from temporalbone.results.seg_nrrd import write_segmentation
from temporalbone.scans.scan import Scan
from temporalbone.structures import CORE_STRUCTURES, FACIAL_NERVE, INCUS


def test_a_reopened_ear_is_the_fresh_one(ear, sample, tmp_path):
    result = result_of(replace(ear, unsure=frozenset([INCUS]), inferred={FACIAL_NERVE: Doubt("a gap", (-3, 4, -5))}))
    write_result(with_record(result, warnings=["a warning"]), tmp_path, page=False)
    fresh = result.ears["left"]
    (again,) = reopen(tmp_path, Scan(sample), ("left",))
    assert again.structures == fresh.structures
    assert again.findings == fresh.findings
    assert again.record.warnings == ["a warning"]
    assert not any(again.record.edited.values())
    gap_lps_mm = apply(ear.scan.pose.atlas_to_patient, (-3, 4, -5))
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
    (opened,) = reopen(tmp_path, Scan(sample), ("left",))
    assert [name for name, changed in opened.record.edited.items() if changed] == ["facial nerve"]
    assert "does not reach the stylomastoid foramen" in opened.structures["facial nerve"].reason
    assert opened.measurements["facial nerve length"].status == "check"


def test_what_needs_attention_heads_the_page_and_the_terminal_and_the_scans_limits_are_one_line(
    result, tmp_path, capsys
):
    findings = {
        "otosclerosis": Finding(False, "Clear."),
        "electrode": Finding(None, "It is <too> faint."),
        "eroded scutum": Finding(None, "Too thick."),
        "mastoid cavity": Finding(True, "12,000 mm."),
    }
    found = with_record(result, findings=findings, attention=["mastoid cavity", "electrode"])
    write_result(found, tmp_path)
    stored = json.loads((tmp_path / "report.json").read_text())["ears"]["left"]
    assert stored["findings"]["electrode"] == {"present": None, "reason": "It is <too> faint.", "place_lps_mm": None}
    assert stored["attention"] == ["mastoid cavity", "electrode"]
    limits = "Limits of this scan, which a healthy ear would have too. Check: stapes. Cannot tell: eroded scutum."
    page = (tmp_path / "report.html").read_text("utf-8")
    in_order = (
        "yes</span><br>12,000 mm.",
        "tell</span><br>It is &lt;too&gt;",
        limits,
        "Not assessed:",
        "sigmoid sinus",
    )
    assert sorted(in_order, key=page.index) == list(in_order)
    terminal.show(found)
    lines = capsys.readouterr().out.splitlines()
    assert lines[1:4] == ["mastoid cavity: yes. 12,000 mm.", "electrode: cannot tell. It is <too> faint.", limits]
    assert lines[4].startswith("Not found: otosclerosis. Not assessed:")
    assert "did not look for chronic disease" in lines[4]
    assert "did not look" not in not_found(result.ears["left"].findings)


def test_a_converted_copy_of_the_scan_keeps_the_thickness_that_its_dicom_stated(result, sample, tmp_path):
    write_result(with_record(result, scan_voxel_mm=[0.35, 0.35, 2.0]), tmp_path, page=False)
    (again,) = reopen(tmp_path, Scan(sample), ("left",))
    assert "slices of 2 mm" in again.structures["facial nerve"].reason


def test_only_a_length_has_value_mm_in_the_report(ear, monkeypatch):
    corner = Method(
        definition="A right angle.",
        take=lambda ear: Reading(90, np.eye(3)[[0, 2, 1]] * (1, 1, 0)),
        rests_on=(INCUS,),
        unit="deg",
        markup="angle",
        normal_range=(80, 100),
        error=2,
    )
    monkeypatch.setitem(METHODS, "corner", corner)
    entries = EarResult.of(ear).record.to_json()["measurements"]
    assert entries["cochlear A"]["value_mm"] == entries["cochlear A"]["value"] > 8
    assert "value_mm" not in entries["corner"]
    assert [entries["corner"][key] for key in ("value", "unit", "normal_range", "markup")] == [
        90,
        "deg",
        (80, 100),
        "angle",
    ]
    np.testing.assert_allclose(entries["corner"]["points_lps_mm"][1], ear.scan.pose.centre_mm, atol=0.01)
