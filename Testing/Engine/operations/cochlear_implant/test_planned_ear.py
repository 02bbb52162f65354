import json
import re
from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial import KDTree

from support.ears import edited, mirrored, painted, planned
from support.results import erase
from temporalbone.anatomy.round_window import round_window_mm
from temporalbone.atlas.labyrinth import SPIRAL
from temporalbone.batch.rows import columns, rows_of
from temporalbone.export.exporting import export_ears
from temporalbone.imaging.geometry import MIRROR, apply
from temporalbone.imaging.itk import read_volume
from temporalbone.imaging.masks import voxels_mm
from temporalbone.imaging.resampling import resample
from temporalbone.imaging.tubes import tube
from temporalbone.operations.cochlear_implant.operation import COCHLEAR_IMPLANT
from temporalbone.options import Options
from temporalbone.pipeline import Segmenter
from temporalbone.results.folder import read_report, write_result
from temporalbone.results.rechecking import recheck
from temporalbone.results.reopening import reopen
from temporalbone.results.result import EarResult
from temporalbone.scans.scan import Scan
from temporalbone.segmentation.labeller import with_structures
from temporalbone.structures import CAROTID, CHORDA_TYMPANI, FACIAL_NERVE, JUGULAR_BULB, PLANNING_STRUCTURES, STRUCTURES
from temporalbone.training.evaluation.comparison import evaluate
from temporalbone.training.lab.config import Config
from temporalbone.training.lab.run import train


@pytest.fixture(scope="module")
def implant(planned_result):
    return planned_result.ears["left"].record.plan_for(COCHLEAR_IMPLANT).implant


def test_a_plan_adds_five_structures_and_leaves_the_eight_as_they_are(segmented, sample):
    plain = segmented.ears["left"]
    left = Segmenter(Options(device="cpu", plan=True)).segment(Scan(sample)).ears["left"]
    assert list(left.ear.masks) == list(STRUCTURES)
    assert plain.record.plans == {}
    assert plain.record.judged.items() <= left.record.judged.items()
    assert {name: left.measurements[name].value for name in plain.measurements} == {
        name: each.value for name, each in plain.measurements.items()
    }
    assert 1.5 < left.measurements["facial recess width"].value < 4
    assert "does not reach" not in left.structures[JUGULAR_BULB.name].reason


def test_the_paths_clearances_are_those_of_the_labels(planned_ear, implant):
    path = implant.path
    line = np.linspace(path.entry_lps_mm, path.target_lps_mm, 600)
    for structure in (FACIAL_NERVE, CHORDA_TYMPANI):
        to_centres = KDTree(voxels_mm(planned_ear.masks[structure])).query(line)[0].min() - 0.9
        assert 0 < to_centres - path.clearance_mm[structure.name] < 0.13
        assert to_centres < 1.5
    assert path.target_lps_mm == implant.cochlea.round_window_lps_mm


def test_the_mirrored_ear_has_the_mirrored_plan(implant, planned_ear):
    left, right = implant, planned(mirrored(planned_ear)).plan_for(COCHLEAR_IMPLANT).implant
    assert right.path == replace(
        left.path, entry_lps_mm=right.path.entry_lps_mm, target_lps_mm=right.path.target_lps_mm
    )
    assert right.path.entry_lps_mm == apply(MIRROR, left.path.entry_lps_mm).tolist()
    assert right.cochlea.scala_tympani_lps_mm == apply(MIRROR, left.cochlea.scala_tympani_lps_mm).tolist()
    assert right.arrays["FLEX28"].angle_deg == left.arrays["FLEX28"].angle_deg == pytest.approx(540, abs=80)


def test_the_round_window_follows_the_opening_and_is_not_found_under_bone(ear):
    usual = ear.labyrinth.landmarks_mm["round window"]
    walled = painted(ear, np.array([[*usual, 3.2]]), 2000)
    assert round_window_mm(walled.labyrinth) is None
    shift = np.array([0.7, 0, 0])
    one, other = (
        round_window_mm(painted(walled, np.array([[*(usual + each), 1.2]]), -900).labyrinth) for each in (shift, -shift)
    )
    assert one[0] - other[0] > 0.4


@pytest.mark.parametrize(("aside_mm", "is_cut"), [(0, True), (2, True), (5, False)])
def test_no_path_is_feasible_through_soft_tissue_that_has_no_outline(planned_ear, implant, aside_mm, is_cut):
    assert "soft tissue" not in implant.path.reason
    entry_mm, target_mm = apply(
        planned_ear.scan.patient_to_atlas, [implant.path.entry_lps_mm, implant.path.target_lps_mm]
    )
    inwards = (target_mm - entry_mm) / implant.path.depth_mm
    aside = np.cross(inwards, (0, 1, 0))
    centre_mm = entry_mm + 10 * inwards + aside_mm * aside / np.linalg.norm(aside)
    path = planned(painted(planned_ear, np.array([[*centre_mm, 2.0]]), 40)).plan_for(COCHLEAR_IMPLANT).implant.path
    depths = re.findall(r"soft tissue that has no outline, (\d+) mm", path.reason)
    assert [float(depth) for depth in depths] == pytest.approx([10] if is_cut else [], abs=2)


def test_a_carotid_that_lies_across_the_path_rules_it_out(planned_ear, implant):
    assert implant.path.clearance_mm[CAROTID.name] > 3
    middle_mm = apply(
        planned_ear.scan.patient_to_atlas, np.mean([implant.path.entry_lps_mm, implant.path.target_lps_mm], 0)
    )
    moved = edited(
        planned_ear, CAROTID.label, lambda points: middle_mm + 0.3 * (points - planned_ear.outlines[CAROTID].middle_mm)
    )
    chosen = replace(
        planned(planned_ear), chosen_entry_mm=apply(moved.scan.patient_to_atlas, implant.path.entry_lps_mm).tolist()
    )
    path = EarResult.of(moved, [COCHLEAR_IMPLANT], chosen).record.plan_for(COCHLEAR_IMPLANT).implant.path
    assert "it cuts the internal carotid artery" in path.reason


def test_nothing_is_predicted_for_an_ossified_cochlea(planned_ear):
    ossified = painted(planned_ear, tube(planned_ear.labyrinth.parts_mm[SPIRAL][4:13], 1.1), 1700)
    plan = planned(ossified).plan_for(COCHLEAR_IMPLANT)
    assert (plan.implant.arrays, plan.implant.cochlea, plan.implant.path.feasible) == ({}, None, False)
    assert "cochlear ossification" in plan.implant.notes[0]


@pytest.mark.slow
def test_the_plan_follows_an_edit_and_keeps_the_users_entry(planned_result, sample, tmp_path):
    write_result(planned_result, tmp_path)
    page = (tmp_path / "report.html").read_text("utf-8")
    assert all(words in page for words in ("FLEX28", "Along the path", "PMID 3227260", "low tegmen"))
    report = read_report(tmp_path).to_json()
    entry = report["ears"]["left"]
    before = entry["implant"]["path"]
    moved = np.add(before["entry_lps_mm"], (0, 4, 0))
    entry["chosen_entry_mm"] = apply(np.linalg.inv(entry["atlas_to_lps"]), moved).tolist()
    (tmp_path / "report.json").write_text(json.dumps(report))
    erase(tmp_path / "left.seg.nrrd", FACIAL_NERVE, 0.2)
    recheck(tmp_path, Scan(sample))
    after = read_report(tmp_path).to_json()["ears"]["left"]["implant"]["path"]
    assert (after["chosen_by_user"], after["feasible"], after["entry_lps_mm"]) == (True, False, pytest.approx(moved))
    assert after["clearance_mm"]["facial nerve"] < before["clearance_mm"]["facial nerve"] - 0.4


@pytest.mark.slow
def test_a_corrected_ear_of_another_model_and_release_is_planned_without_a_voxel_changed(stored):
    folder = stored / "result-of-model"
    before = read_volume(folder / "left.seg.nrrd")
    (opened,) = reopen(folder, stored / "demo.nrrd", ("left",))
    left = opened.with_ear(with_structures(opened.ear, PLANNING_STRUCTURES), [COCHLEAR_IMPLANT])
    after = resample(left.labels, before.grid, "nearest", "zeros").array
    np.testing.assert_array_equal(np.where(after < 9, after, 0), before.array)
    assert left.ear.sought - opened.ear.sought == set(PLANNING_STRUCTURES)
    assert not any(left.record.edited.values())
    assert left.structures["dura"].volume_mm3 > 1000


@pytest.mark.slow
def test_a_model_that_lacks_them_gets_them_from_the_bundled_one_on_the_scans_grid_too(stored, tmp_path):
    found = Segmenter(Options(model=str(stored / "model"), grid="scan", plan=True)).segment(stored / "demo.nrrd")
    write_result(found, tmp_path / "out", page=False)
    (again,) = recheck(tmp_path / "out", stored / "demo.nrrd")
    assert not any(again.record.edited.values())
    assert JUGULAR_BULB in again.ear.masks


@pytest.mark.slow
def test_the_further_structures_are_exported_scored_and_learnt(planned_result, sample_file, tmp_path):
    export_ears([planned_result.ears["left"]], "stl", tmp_path / "out")
    assert {f"left_{each.id}.stl" for each in PLANNING_STRUCTURES} <= {
        path.name for path in (tmp_path / "out" / "left").iterdir()
    }
    write_result(planned_result, tmp_path / "result", page=False)
    (cases := tmp_path / "cases").mkdir()
    (cases / "a.nrrd").write_bytes(sample_file.read_bytes())
    (cases / "a.seg.nrrd").write_bytes((tmp_path / "result" / "left.seg.nrrd").read_bytes())
    assert {structure for _, structure in evaluate(tmp_path / "result", cases / "a.seg.nrrd")} == set(STRUCTURES)
    list(train(cases, tmp_path / "model", Config(steps=1, window=24, batch=2), "scratch"))
    spec = Segmenter(Options(model=str(tmp_path / "model"))).model.spec
    assert (spec.further_labels, len(spec.structures)) == ((9, 10, 11, 12, 13), 8)


def test_a_batchs_summary_gains_the_plan_after_its_other_columns(planned_result, implant, result, tmp_path):
    rows = []
    for n, each in enumerate((result, planned_result)):
        write_result(each, tmp_path / str(n), page=False)
        rows += rows_of(read_report(tmp_path / str(n)))
    plain, wider = (columns(row) for row in rows)
    assert rows[1].keys() <= set(wider)
    assert ("path_feasible" in plain, [name for name in wider if name in plain]) == (False, plain)
    assert rows[1]["array_flex28_deg"] == implant.arrays["FLEX28"].angle_deg
