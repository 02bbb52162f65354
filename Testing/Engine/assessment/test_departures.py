"""What is said of a map of departures. Most tests give the map, and the last leaves it to the network."""

import numpy as np
import pytest
import slicerio

from support.ears import departing, edited, mapped, mirrored, painted, planned, scan_points_mm, with_a_mass, with_values
from temporalbone.anatomy.content import Content
from temporalbone.assessment.assessing import assess
from temporalbone.assessment.findings.table import FINDINGS
from temporalbone.export.exporting import export_ears
from temporalbone.imaging.geometry import apply
from temporalbone.imaging.itk import read_volume
from temporalbone.imaging.masks import voxels_mm
from temporalbone.imaging.tubes import tube
from temporalbone.results.result import EarResult
from temporalbone.structures import CAROTID, INCUS

pytestmark = pytest.mark.slow

ATTIC_MASS = [[-7.5, -4, 2.6, 2]]
BUBBLE = [[-0.5, 0.6, 0.3, 1.0]]


def yeses(assessment):
    return [name for name, finding in assessment.findings.items() if finding.present]


def in_atlas_mm(ear, place_lps_mm):
    return apply(ear.scan.patient_to_atlas, place_lps_mm)


def test_the_healthy_sample_has_no_departure_and_air_in_its_spaces(ear):
    assessment = assess(ear)
    assert assessment.departures == []
    capsule = assessment.spaces.pop("otic capsule")
    assert capsule.bone_percent > 80
    assert list(assessment.spaces) == ["ear canal", "attic", "middle ear", "antrum", "mastoid cells"]
    for name, space in assessment.spaces.items():
        assert space.air_percent > 45, name
        assert space.soft_tissue_percent < 5, name
        assert space.air_percent + space.soft_tissue_percent + space.bone_percent == pytest.approx(100, abs=1.5)


@pytest.mark.parametrize(
    ("balls", "content", "hu", "name"),
    [
        (ATTIC_MASS, Content.FILLED_SPACE, 40, "attic soft tissue"),
        ([[-15, 10, -4, 4]], Content.FILLED_SPACE, 40, "opacified mastoid"),
        ([[-0.6, -3.2, -1.5, 1.2]], Content.LUCENT_BONE, 900, "otosclerosis"),
        (BUBBLE, Content.AIR_IN_FLUID, -900, "unexplained tissue"),
        ([[-1, -3, -8, 1.6]], Content.FILLED_SPACE, 60, "unexplained tissue"),
    ],
)
def test_a_departure_gets_one_finding_at_its_place_and_has_its_volume(ear, balls, content, hu, name):
    assessment = assess(departing(ear, balls, content, hu))
    (departure,) = assessment.departures
    *centre_mm, radius_mm = balls[0]
    assert yeses(assessment) == [name]
    assert assessment.attention[0] == name
    assert np.linalg.norm(in_atlas_mm(ear, assessment.findings[name].place_lps_mm) - centre_mm) < radius_mm
    assert departure.volume_mm3 == pytest.approx(4 / 3 * np.pi * radius_mm**3, rel=0.15)


def test_a_named_disease_does_not_hide_another(ear):
    both = departing(departing(ear, ATTIC_MASS, Content.FILLED_SPACE, 40), BUBBLE, Content.AIR_IN_FLUID, -900)
    assessment = assess(both)
    assert yeses(assessment) == ["attic soft tissue", "unexplained tissue"]
    assert "air in place of fluid, in the labyrinth" in assessment.findings["unexplained tissue"].reason
    assert "soft tissue" not in assessment.findings["unexplained tissue"].reason


def test_one_wet_cell_is_no_departure_and_as_much_in_the_middle_ear_is(ear):
    assert departing(ear, [[-18, 12, -8, 1.5]], Content.FILLED_SPACE, 40).departures == []
    assert len(departing(ear, [[-1, -3, -8, 1.5]], Content.FILLED_SPACE, 40).departures) == 1


def test_a_departure_lowers_what_it_touches_and_nothing_else(ear):
    line_mm = ear.nerve_line_mm
    beside_mm = line_mm[np.abs(line_mm[:, 2] + 8).argmin()] + (0, 3.2, 0)
    assessment = assess(departing(ear, [[*beside_mm, 2.9]], Content.LOST_BONE, 40))
    assert "it touches missing bone" in assessment.structures["facial nerve"].reason
    assert assessment.flagged.keys() == {"facial nerve", "stapes"}


def test_bone_in_a_channels_usual_place_lowers_it_though_its_outline_is_elsewhere(ear):
    upper_part = edited(ear, CAROTID.label, lambda p: np.where(p[:, 2:] < -8, np.nan, p))
    reason = (
        assess(departing(upper_part, [[7.5, -4, -12.5, 2.5]], Content.NEW_BONE, 1400)).structures[CAROTID.name].reason
    )
    assert "bone lies in its usual place" in reason
    assert "touches" not in reason


def test_no_path_is_feasible_through_a_departure(planned_ear):
    path = planned(planned_ear).plans["cochlear-implant"].implant.path
    middle_mm = in_atlas_mm(planned_ear, np.mean([path.entry_lps_mm, path.target_lps_mm], 0))
    blocked = planned(departing(planned_ear, [[*middle_mm, 2.8]], Content.NEW_BONE, 1200))
    assert "it meets" not in path.reason
    assert "it meets bone or metal in an open space" in blocked.plans["cochlear-implant"].implant.path.reason


def test_a_scan_that_cannot_show_departures_has_none_and_denies_none(ear, sample):
    diseased = departing(ear, ATTIC_MASS, Content.FILLED_SPACE, 40)
    assessment = assess(with_values(diseased, sample.array, thickness_mm=3.0))
    assert assessment.departures == []
    assert assessment.spaces == {}
    assert assessment.findings["attic soft tissue"].present is None


def test_departures_are_exported_where_they_lie_on_either_side(ear, tmp_path):
    left = departing(departing(ear, ATTIC_MASS, Content.FILLED_SPACE, 40), BUBBLE, Content.AIR_IN_FLUID, -900)
    right = mirrored(left)
    vars(right.scan)["contents"] = left.scan.contents
    export_ears([EarResult.of(left), EarResult.of(right)], "departures", tmp_path)
    for each in (left, right):
        path = tmp_path / each.side / f"{each.side}_departures.seg.nrrd"
        names = slicerio.segment_names(slicerio.read_segmentation(str(path), skip_voxels=True))
        assert names == ["1: soft tissue in place of air, in the attic", "2: air in place of fluid, in the labyrinth"]
        labels = read_volume(path)
        centre_mm = in_atlas_mm(each, voxels_mm(labels.having(labels.array == 1)).mean(0))
        np.testing.assert_allclose(centre_mm, ATTIC_MASS[0][:3], atol=0.2)


def without(ear, mask_of_points):
    """The incus loses those of its voxels, in its outline and in the scan."""
    points_mm = ear.outlines[INCUS].samples_mm
    gone_mm = points_mm[mask_of_points(points_mm)]
    erased = edited(ear, INCUS.label, lambda p: np.where(mask_of_points(p)[:, None], np.nan, p))
    return erased, np.c_[gone_mm, np.full(len(gone_mm), 0.4)]


def test_an_incus_is_eroded_only_if_the_scan_lacks_it_too(ear):
    erased, balls = without(ear, lambda p: np.ones(len(p), bool))
    assert FINDINGS["eroded ossicles"].answer_for(erased).present is None
    assert FINDINGS["eroded ossicles"].answer_for(painted(erased, balls, -950)).present is True


def test_soft_tissue_in_place_of_the_long_process_is_an_erosion(ear):
    erased, _ = without(ear, lambda p: np.linalg.norm(p - (-3.8, -1.4, -2.7), axis=1) < 1.7)
    assessment = assess(departing(erased, [[-4.6, -1.7, -2.3, 1.9]], Content.FILLED_SPACE, 40))
    assert "long process" in assessment.findings["eroded ossicles"].reason
    assert assessment.findings["eroded ossicles"].present is True
    assert "finding: eroded ossicles" in assessment.structures["incus"].reason


@pytest.mark.parametrize("hu", [-950, 40])
def test_a_scutum_that_is_eaten_back_has_its_distance(ear, hu):
    answer = FINDINGS["eroded scutum"].answer_for(painted(ear, tube([(-8.2, -6, -2), (-8.2, -1, -2)], 3.0), hu))
    assert answer.present is True
    assert answer.value == pytest.approx(3, abs=0.6)


@pytest.mark.parametrize(("wall_mm", "present"), [(1.3, False), (-0.1, True)])
def test_a_mass_is_a_fistula_only_once_it_reaches_the_lumen(ear, wall_mm, present):
    line_mm = ear.labyrinth.parts_mm["lateral"]
    centre_mm = line_mm[line_mm[:, 0].argmin()] - (4 + wall_mm, 0, 0)
    assert (
        FINDINGS["lateral canal fistula"].answer_for(painted(ear, np.array([[*centre_mm, 4]]), 40)).present is present
    )


def drilled(ear):
    return painted(ear, tube([(-13, 7, 0), (-36, 9, -2)], 5.5), -980)


def atretic(ear):
    return painted(ear, tube([(-20, -1, -10), (-9.5, -2.5, -6)], 5.0), 1400)


def sclerotic(ear):
    x, y, _ = np.moveaxis(scan_points_mm(ear), -1, 0)
    values = ear.scan.source.volume.array
    cells = (x > -25) & (x < -12) & (y > 3) & (y < 15) & (values < 900)
    return with_values(ear, np.where(cells, np.random.default_rng(0).normal(1400, 45, values.shape), values))


def with_a_bubble(ear):
    return painted(ear, np.array(BUBBLE), -950)


def with_a_stray_artery(ear):
    return painted(ear, tube([(-1, 1, -12), (-2.5, -2, -6.5), (2, -7, -6)], 1.8), 50)


@pytest.mark.parametrize(
    ("disease", "name"),
    [
        (with_a_mass, "attic soft tissue"),
        (drilled, "mastoid cavity"),
        (atretic, "ear canal atresia"),
        (sclerotic, "sclerotic mastoid"),
        (with_a_bubble, "unexplained tissue"),
        (with_a_stray_artery, "unexplained tissue"),
    ],
)
def test_the_network_notices_a_painted_disease(ear, disease, name):
    assert name in yeses(assess(mapped(disease(ear))))
