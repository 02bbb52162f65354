"""Each finding of the checklist, with its variant painted into the planned sample or drawn onto its outlines."""

from dataclasses import replace

import numpy as np
import pytest

from support.ears import departing, edited, painted, planned, with_values
from temporalbone.anatomy.cochlea import cochlear_frame
from temporalbone.anatomy.content import Content
from temporalbone.anatomy.doubt import Doubt
from temporalbone.assessment.assessing import assess
from temporalbone.assessment.findings.table import FINDINGS
from temporalbone.assessment.measurements.method import Reading
from temporalbone.assessment.measurements.table import METHODS
from temporalbone.assessment.names import RECESS_WIDTH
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


@pytest.mark.parametrize("under_hu", [-1000, 40], ids=["over air", "over soft tissue"])
def test_a_hole_in_the_tegmen_reads_the_same_where_the_duras_outline_stops_at_its_edge(planned_ear, under_hu):
    roofed = painted(planned_ear, np.array([[-11.5, 3, 4, 13.0]]), 1500)
    holed = painted(painted(roofed, tube([(-11, 4, -3), (-11, 4, 13)], 4), 40), np.array([[-11, 4, 1, 4.0]]), under_hu)
    bare = edited(holed, DURA.label, lambda p: np.where(np.hypot(p[:, :1] + 11, p[:, 1:2] - 4) < 3.5, np.nan, p))
    finding = look("tegmen dehiscence", bare)
    assert (finding.present, finding.value) == (True, pytest.approx(8, abs=1))


def test_the_mastoids_cells_are_counted_dry_or_wet(planned_ear):
    ball = [[-16, 10, -6, 5]]
    solid = departing(planned_ear, ball, Content.OTHER, 1500)
    for content, hu in ((Content.CLEAR_SPACE, -1000), (Content.FILLED_SPACE, 40)):
        gained_cm3 = (
            look("small mastoid", departing(solid, ball, content, hu)).value - look("small mastoid", solid).value
        )
        assert gained_cm3 == pytest.approx(4 / 3 * np.pi * 0.5**3, abs=0.11)


@pytest.mark.parametrize(("width_mm", "present"), [(3.2, None), (3.6, False)])
def test_a_flagged_chorda_leaves_only_a_wide_recess_a_no(planned_ear, monkeypatch, width_mm, present):
    reading = Reading(width_mm, np.array([(-5.5, 5, -4), (-8, 3, -4)]))
    monkeypatch.setitem(METHODS, RECESS_WIDTH, replace(METHODS[RECESS_WIDTH], take=lambda ear: reading))
    ear = replace(planned_ear, inferred={CHORDA_TYMPANI: Doubt("4 mm is inferred")})
    assert assess(ear, ["narrow facial recess"]).findings["narrow facial recess"].present is present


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
