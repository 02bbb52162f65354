import json
from dataclasses import replace

import numpy as np
import pytest

from temporalbone.cli import terminal
from temporalbone.ear import Finding
from temporalbone.findings import assembly, measurements
from temporalbone.findings.measurements import Method, Reading
from temporalbone.imaging.itk import read_volume
from temporalbone.reporting.report import assessment_of
from temporalbone.results.folder import write_result
from temporalbone.results.reopening import reopen
from temporalbone.results.seg_nrrd import write_segmentation
from temporalbone.scans.scan import Scan
from temporalbone.structures import CORE_STRUCTURES, FACIAL_NERVE, INCUS


def test_a_reopened_ear_is_the_fresh_one(result, view, sample, tmp_path):
    fresh = assembly.assemble(replace(view, unsure=frozenset([INCUS]), inferred={FACIAL_NERVE: "a gap"}), ["a warning"])
    write_result(replace(result, ears={"left": fresh}), tmp_path, page=False)
    (again,) = reopen(tmp_path, Scan(sample), ("left",))
    assert (again.structures, again.warnings, again.edited) == (fresh.structures, fresh.warnings, frozenset())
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


def test_findings_see_metal_and_reach_the_report_page_and_terminal(result, view, sample, tmp_path, monkeypatch, capsys):
    def metal(view):
        return Finding(bool(view.hu.array.max() > 5000), f"up to {view.hu.array.max():.0f} HU")

    monkeypatch.setitem(assembly.FINDINGS, "metal", metal)
    monkeypatch.setitem(assembly.FINDINGS, "mystery", lambda view: Finding(None, "<too> coarse"))
    assert assembly.assemble(view, []).findings["metal"].present is False
    array = sample.array.copy()
    array[40, 90, 80] = 12000
    found = replace(result, ears={"left": assembly.assemble(replace(view, scan=Scan(sample.having(array))), [])})
    write_result(found, tmp_path)
    assert json.loads((tmp_path / "report.json").read_text())["ears"]["left"]["findings"] == {
        "metal": {"present": True, "reason": "up to 12000 HU"},
        "mystery": {"present": None, "reason": "<too> coarse"},
    }
    assert "mystery: cannot tell.</b> &lt;too&gt; coarse" in (tmp_path / "report.html").read_text("utf-8")
    terminal.show(found)
    assert "metal: yes. up to 12000 HU" in capsys.readouterr().out


def test_only_a_length_has_value_mm_in_the_report(view, monkeypatch):
    corner = Method(
        take=lambda view: Reading(90, np.eye(3)[[0, 2, 1]] * (1, 1, 0)),
        rests_on=(INCUS,),
        unit="deg",
        markup="angle",
        normal_range=(80, 100),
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
    np.testing.assert_allclose(entries["corner"]["points_lps_mm"][1], view.pose.centre_mm, atol=0.01)
