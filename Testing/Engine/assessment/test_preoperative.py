"""Each finding of the checklist, with its variant painted into the planned sample or drawn onto its outlines."""

import numpy as np
import pytest

from support.ears import edited, painted, planned, scan_points_mm, with_values
from temporalbone.anatomy.cochlea import cochlear_frame
from temporalbone.assessment.findings.table import FINDINGS
from temporalbone.imaging.geometry import apply
from temporalbone.imaging.tubes import tube
from temporalbone.operations.cochlear_implant.operation import COCHLEAR_IMPLANT
from temporalbone.structures import (
    CHORDA_TYMPANI,
    DURA,
    FACIAL_NERVE,
    INTERNAL_AUDITORY_CANAL,
    JUGULAR_BULB,
    VESTIBULAR_AQUEDUCT,
)


def look(name, ear):
    return FINDINGS[name].answer_for(ear)


def test_each_has_its_number_threshold_and_place_and_the_sample_has_no_variant(planned_result):
    findings = planned_result.ears["left"].record.checklist
    assert len(findings) == 11
    assert all(each.value is not None and each.place_lps_mm is not None for each in findings.values())
    assert not {name: each.reason for name, each in findings.items() if each.present}


def test_a_bulb_that_is_raised_by_its_depth_is_high(planned_ear):
    depth = -look("high jugular bulb", planned_ear).value
    finding = look(
        "high jugular bulb", edited(planned_ear, JUGULAR_BULB.label, lambda p: p + np.array([0, 3, depth + 2]))
    )
    assert (finding.present, finding.value) == (True, pytest.approx(2, abs=0.4))


def test_an_outline_that_stops_short_of_the_dome_denies_nothing(planned_ear):
    dome = look("high jugular bulb", planned_ear).place_mm
    assert look("high jugular bulb", painted(planned_ear, np.array([[*dome, 4.5]]), 40)).present is None


@pytest.mark.parametrize(("wall_hu", "present"), [(1500, False), (40, True)])
def test_a_bulb_in_the_middle_ear_with_and_without_a_wall(planned_ear, wall_hu, present):
    centre = np.array([-1.0, 0, -11])
    ear = edited(
        planned_ear, JUGULAR_BULB.label, lambda p: p[np.linalg.norm(p - p.mean(0), axis=1) < 2.5] - p.mean(0) + centre
    )
    for radius, hu in ((6, -1000), (3.3, wall_hu), (2.5, 40)):
        ear = painted(ear, np.array([[*centre, radius]]), hu)
    assert look("dehiscent jugular bulb", ear).present is present


def test_a_dura_that_is_lowered_is_low(planned_ear):
    height = look("low tegmen", planned_ear).value + 1
    finding = look("low tegmen", edited(planned_ear, DURA.label, lambda p: p - (0, 0, height) * (p[:, :1] < -8)))
    assert (finding.present, finding.value) == (True, pytest.approx(-1, abs=0.3))


@pytest.mark.parametrize(("width", "present"), [(2.5, False), (8, True)])
def test_a_hole_in_the_tegmen_has_its_width(planned_ear, width, present):
    roofed = painted(planned_ear, np.array([[-11.5, 3, 4, 13.0]]), 1500)
    finding = look("tegmen dehiscence", painted(roofed, tube([(-11, 4, -3), (-11, 4, 13)], width / 2), 40))
    assert (finding.present, finding.value) == (present, pytest.approx(width, abs=1))


def test_the_mastoids_air_is_counted_and_the_air_outside_is_not(planned_ear):
    x, y, _ = np.moveaxis(scan_points_mm(planned_ear), -1, 0)
    values = planned_ear.scan.source.volume.array
    noise = np.random.default_rng(0).normal(0, 40, values.shape)
    solid = with_values(
        planned_ear,
        np.where(
            x < -27, -900 + noise, np.where((x < 3) & (values < 300) & ((y > 3) | (x < -6)), 1200 + noise, values)
        ),
    )
    before, after = (
        look("small mastoid", each).value for each in (solid, painted(solid, np.array([[-15, 14, -4, 7.0]]), -1000))
    )
    assert before < 0.3
    assert after - before == pytest.approx(4 / 3 * np.pi * 0.7**3, rel=0.15)


@pytest.mark.parametrize(("width", "present"), [(0.8, False), (2.6, True)])
def test_the_aqueducts_width_is_read_on_the_scan(planned_ear, width, present):
    line = np.linspace((0.5, 5, 1), (-1, 12, -1), 50)
    ear = edited(planned_ear, VESTIBULAR_AQUEDUCT.label, lambda p: line)
    ear = painted(painted(ear, tube(line, 2.6), 1800), tube(line, width / 2), 40)
    finding = look("large vestibular aqueduct", ear)
    assert (finding.present, finding.value) == (present, pytest.approx(width, abs=0.3))


def test_a_canal_of_known_width(planned_ear):
    def thinned(points):
        axis = np.array([1, 0.3, 0]) / np.hypot(1, 0.3)
        points = np.random.default_rng(0).uniform((3, -4, -3), (16, 5, 3), (10**6, 3))
        return points[np.linalg.norm(np.cross(points - (4, -1.5, 0), axis), axis=1) < 0.6]

    finding = look("narrow internal auditory canal", edited(planned_ear, INTERNAL_AUDITORY_CANAL.label, thinned))
    assert (finding.present, finding.value) == (True, pytest.approx(1.35, abs=0.15))


@pytest.mark.parametrize(
    ("width", "hu", "present"), [(0.9, 40, True), (1.6, 40, None), (2.6, 40, False), (2.4, -1000, False)]
)
def test_an_aperture_of_known_width_wet_or_drained(planned_ear, width, hu, present):
    axis = apply(cochlear_frame(planned_ear.labyrinth.landmarks_mm), [(0, 0, -1.5), (0, 0, -1), (0, 0, -3), (0, 0, 1)])
    ear = painted(painted(planned_ear, tube(axis[:2], 2.2), 2000), tube(axis[2:], width / 2), hu)
    finding = look("narrow cochlear aperture", ear)
    assert (finding.present, finding.value) == (present, pytest.approx(width, abs=0.35))


def test_a_nerve_that_sags_over_the_stapes_hides_the_footplate(planned_ear):
    over = look("overhanging facial nerve", planned_ear).place_mm + np.array([-1.7, -0.5, -0.9])
    lump = over + np.random.default_rng(0).uniform((-0.5, -2, -0.4), (0.5, 2, 2), (50000, 3))
    finding = look("overhanging facial nerve", edited(planned_ear, FACIAL_NERVE.label, lambda p: np.vstack([p, lump])))
    assert finding.present is True
    assert look("overhanging facial nerve", planned_ear).value < 20


def test_an_answer_needs_its_outlines_and_thin_enough_slices(planned_ear, sample):
    ear = edited(planned_ear, CHORDA_TYMPANI.label, lambda p: p * np.nan)
    record = planned(with_values(ear, sample.array, thickness_mm=3.0))
    assert {(each.present, each.value) for each in record.checklist.values()} == {(None, None)}
    assert "chorda tympani is not drawn" in look("narrow facial recess", ear).reason
    implant = record.plan_for(COCHLEAR_IMPLANT).implant
    assert implant.path is None
    assert implant.arrays == {}
    assert len(implant.notes) == 2


def test_a_wide_aqueduct_in_pieces_may_be_a_wet_cell(planned_ear):
    line = np.linspace((0.5, 5, 1), (-1, 12, -1), 50)
    ear = edited(planned_ear, VESTIBULAR_AQUEDUCT.label, lambda p: np.vstack([line[:15], line[22:]]))
    ear = painted(painted(ear, tube(line, 2.6), 1800), tube(line, 1.2), 40)
    assert "wet cell" in look("large vestibular aqueduct", ear).reason
