from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from support.ears import edited, with_record, with_values
from support.volumes import turns
from temporalbone.anatomy.bone import ear_canal_wall_mm
from temporalbone.anatomy.cochlea import Cochlea
from temporalbone.anatomy.nerve import centre_line_mm
from temporalbone.anatomy.roof import Roof
from temporalbone.assessment.measurements.table import METHODS
from temporalbone.assessment.records import Finding, Verdict
from temporalbone.atlas.labyrinth import LANDMARKS, LabyrinthModel
from temporalbone.imaging.geometry import Grid, Volume, affine, apply, rotation
from temporalbone.imaging.masks import nearest_pair_mm
from temporalbone.imaging.resampling import smooth
from temporalbone.reporting.figures import Figures
from temporalbone.reporting.page import page_of
from temporalbone.results.folder import write_result
from temporalbone.results.reopening import reopen
from temporalbone.structures import FACIAL_NERVE, INNER_EAR


def measure(ear, verdicts, answers):
    return {name: each.measurement(ear, verdicts, answers) for name, each in METHODS.items() if each.for_every_ear}


def length(line):
    return np.linalg.norm(np.diff(line, axis=0), axis=1).sum()


def distance_to(curve, grid):
    return KDTree(curve).query(grid.points_mm(), distance_upper_bound=4)[0]


@given(st.integers(0, 99))
def test_the_nearest_pair_is_the_nearest(seed):
    a, b = np.random.default_rng(seed).normal([[[0, 0, 0]], [[4, 1, 0]]], size=(2, 1200, 3))
    assert length(nearest_pair_mm(a, b)) == pytest.approx(cdist(a, b).min())


@settings(max_examples=4)
@given(turns)
def test_the_centre_line_of_a_bent_tube_on_any_grid(turn):
    angle = np.linspace(0, np.pi / 2, 400)
    curve = np.transpose([4 - 12 * np.sin(angle), -1.5 + 0 * angle, -11 + 12 * np.cos(angle)])
    grid = Grid.over(np.full(3, -11), np.full(3, 11), 0.25).moved(affine(turn, curve.mean(0)))
    x, _, z = np.moveaxis(grid.points_mm(), -1, 0)
    line = centre_line_mm(
        Volume((distance_to(curve, grid) < 0.8) & (x < 4) & (z > -11), grid.index_to_mm), (4, -1.5, 1)
    )
    assert length(line) == pytest.approx(6 * np.pi, abs=0.6)
    assert KDTree(curve).query(line)[0].max() < 0.35


@pytest.mark.parametrize(("cover_mm", "cell"), [(0, False), (0.8, False), (2.0, False), (3.5, True)])
def test_the_bone_over_a_ring_runs_on_past_air_cells(cover_mm, cell):
    angle, grid = np.linspace(0, 2 * np.pi, 300), Grid.over((-7, -5, -1), (7, 5, 13), 0.15)
    distance = distance_to(np.transpose([3 * np.cos(angle), 0 * angle, 4.5 + 3 * np.sin(angle)]), grid)
    z = grid.points_mm()[..., 2]
    hu = np.where((distance > 0.6) & (z < 8.1 + cover_mm - 0.3 * (cover_mm == 0)), 1800.0, 0)
    hu[(np.abs(z - 9.8) < 1) & cell] = -1000
    roof = Roof.over(
        Volume(distance < 0.6, grid.index_to_mm), smooth(Volume(hu, grid.index_to_mm), 0.15), np.array([0, 0, 8.1])
    )
    assert length(roof.thinnest_mm) == pytest.approx(cover_mm, abs=0.15)
    assert (roof.faintest_hu > 1000) == (cover_mm > 0)


def test_the_ear_canals_wall_leaves_out_a_cell_that_opens_into_it(ear):
    usual = ear.atlas.places.bony_ear_canal
    grid = Grid.over((-24, -14, -20), (-6, 12, 3), 0.3)
    points = grid.points_mm()
    radius = np.hypot(points[..., 1] + 1, points[..., 2] + 8)
    cell = (np.hypot(points[..., 0] + 15, points[..., 2] + 8) < 1) & (points[..., 1] > 0)
    wall = ear_canal_wall_mm(Volume(np.where((radius < 3.5) | cell, -1000.0, 1500), grid.index_to_mm), usual)
    assert wall[:, 1].max() == pytest.approx(2.5, abs=0.6)
    assert ear_canal_wall_mm(Volume(np.full(grid.shape, 1500.0), grid.index_to_mm), usual) is None


def test_cochlear_sizes_follow_the_shape_and_not_the_registration(ear):
    points = ear.outlines[INNER_EAR].surface_mm

    def sizes(transform):
        parts = LabyrinthModel.shipped().fitted(apply(transform, points))
        cochlea = Cochlea.about(apply(transform, points), {name: parts[name][0] for name in LANDMARKS})
        return np.array([length(line) for line in (cochlea.a_mm(), cochlea.b_mm(), cochlea.h_mm())])

    np.testing.assert_allclose(sizes(affine(rotation((4, -3, 5)), (0.4, 0.5, -0.4))), sizes(np.eye(4)), atol=0.12)
    np.testing.assert_allclose(sizes(affine(np.eye(3) * 0.9)), 0.9 * sizes(np.eye(4)), atol=0.15)


def test_a_measurement_carries_its_structures_flags(ear, result):
    verdicts = dict.fromkeys(result.ears["left"].structures, Verdict(1, "good", ""))
    found = measure(ear, verdicts | {"facial nerve": Verdict(1, "check", "it is odd")}, result.ears["left"].findings)
    assert {name for name in found if "check the facial nerve" in found[name].reason} == {
        name for name in found if "nerve" in name
    }
    drawn = [each for each in found.values() if each.markup]
    assert len(drawn) == 10
    drawn = [each for each in drawn if not each.under]
    assert all(length(each.points_lps_mm) == pytest.approx(each.value_mm, abs=0.1) for each in drawn)


def test_a_cochlea_a_tenth_smaller_has_a_duct_about_a_tenth_shorter(ear, result):
    pose, before = ear.scan.pose.atlas_to_patient, result.ears["left"]
    smaller = replace(ear, labels=ear.labels.moved(pose @ affine(np.eye(3) * 0.9) @ np.linalg.inv(pose)))
    duct_mm = before.measurements["cochlear duct length"].value
    assert 28 < duct_mm < 40
    assert 0.86 < measure(smaller, before.structures, before.findings)["cochlear duct length"].value / duct_mm < 0.92


def measured(ear, result):
    left = result.ears["left"]
    return measure(ear, dict.fromkeys(left.structures, Verdict(1, "good", "")), left.findings)


def test_a_speck_moves_no_measurement(ear, result):
    before = measured(ear, result)
    towards_sinus = apply(ear.scan.patient_to_atlas, before["facial nerve to sigmoid sinus"].points_lps_mm)
    after = measured(edited(ear, FACIAL_NERVE.label, lambda p: np.vstack([p, towards_sinus.mean(0)])), result)
    assert [each.value for each in after.values()] == [each.value for each in before.values()]


def test_the_ear_canals_wall_is_the_networks_and_a_threshold_is_never_good(ear, result, sample_file, tmp_path):
    name, left = "ear canal to sigmoid sinus", result.ears["left"]
    by_threshold = measured(replace(ear, ear_canal_wall_mm=None), result)[name]
    assert "threshold" in by_threshold.reason
    assert left.measurements[name].status == "good"
    assert left.measurements[name].value == pytest.approx(by_threshold.value, abs=1.5)
    write_result(result, tmp_path, page=False)
    assert reopen(tmp_path, sample_file, ("left",))[0].measurements[name].value == left.measurements[name].value


def test_a_value_outside_its_range_is_flagged(ear, result):
    pose = ear.scan.pose.atlas_to_patient
    larger = replace(ear, labels=ear.labels.moved(pose @ affine(np.eye(3) * 1.18) @ np.linalg.inv(pose)))
    assert measured(ear, result)["cochlear B"].status == "good"
    assert measured(larger, result)["cochlear B"].reason == "it is over the normal range"


def test_a_gap_that_the_scan_cannot_resolve_is_given_as_a_limit(ear, sample, result):
    thick = with_values(ear, sample.array, thickness_mm=3.0)
    gap = measured(thick, result)["cochlea to carotid"]
    assert (gap.under, gap.status) == (True, "check")
    assert gap.value >= 3 > length(gap.points_lps_mm)
    assert not measured(thick, result)["facial nerve to sigmoid sinus"].under
    report = with_record(result, measurements={"cochlea to carotid": gap}).report
    assert f"under {gap.value:.1f} mm" in page_of(report, {"left": Figures()})


def test_a_finding_that_cannot_be_ruled_out_flags_what_it_would_void(ear, result):
    left = result.ears["left"]
    found = measure(ear, left.structures, left.findings | {"cochlear ossification": Finding(None, "")})
    assert found["cochlear B"].reason == "the scan cannot rule out: cochlear ossification"
    assert found["facial nerve length"].status == "good"
