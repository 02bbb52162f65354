import numpy as np
import pytest
from scipy.spatial import KDTree

from support.ears import painted, result_of
from temporalbone.anatomy.cochlea import cochlear_frame
from temporalbone.anatomy.spiral import Course
from temporalbone.atlas.labyrinth import LATERAL_WALL
from temporalbone.imaging.tubes import evenly_spaced
from temporalbone.operations.cochlear_implant.electrode import track_of
from temporalbone.operations.cochlear_implant.operation import COCHLEAR_IMPLANT
from temporalbone.reporting.gallery import galleries_of
from temporalbone.reporting.page import page_of


@pytest.fixture(scope="module")
def wall(ear):
    return Course.of(ear.labyrinth.parts_mm[LATERAL_WALL], cochlear_frame(ear.labyrinth.landmarks_mm)).inwards(0.4)


def implanted(ear, line_mm, spacing_mm):
    contacts = evenly_spaced(line_mm, spacing_mm)
    return painted(ear, np.c_[contacts, np.full(len(contacts), 0.35)], 20000), contacts


@pytest.mark.parametrize(("degrees", "spacing", "apart"), [(250, 0.3, False), (420, 0.6, False), (600, 2.2, True)])
def test_the_line_its_angle_and_the_contacts_that_can_be_told_apart(ear, wall, degrees, spacing, apart):
    scanned, contacts = implanted(ear, wall.at_mm(np.linspace(15, degrees, 80)), spacing)
    track = track_of(scanned.labyrinth, wall.frame)
    assert track.degrees.max() == pytest.approx(degrees, abs=15)
    assert KDTree(track.line_mm).query(contacts)[0].max() < 0.6
    assert (track.turns_back, track.heavy_tip, len(track.contacts_mm)) == (False, False, len(contacts) * apart)


@pytest.mark.parametrize("apart_mm", [0.5, 1.2])
def test_a_folded_tip_is_never_denied_and_nothing_is_predicted(ear, wall, apart_mm):
    line_mm = np.vstack([wall.at_mm(np.linspace(15, 220, 60)), wall.inwards(apart_mm).at_mm(np.linspace(220, 120, 20))])
    result = result_of(implanted(ear, line_mm, 0.5)[0], plan=True)
    plan = result.ears["left"].record.plan_for(COCHLEAR_IMPLANT)
    electrode = plan.electrode
    assert (electrode.folded is not False, electrode.status) == (True, "check")
    assert electrode.angle_deg == pytest.approx(220, abs=15)
    assert (plan.implant.arrays, plan.implant.path) == ({}, None)
    page = page_of(result.report, galleries_of([result.ears["left"]]))
    assert all(words in page for words in ("The electrode reaches", "The electrode, along the modiolus"))


def test_a_wide_fold_turns_back(ear, wall):
    out, back = wall.at_mm(np.linspace(15, 130, 40)), wall.inwards(1.3).at_mm(np.linspace(130, 60, 20))
    contacts = evenly_spaced(np.vstack([out, back]), 0.2)
    thin_wire = painted(ear, np.c_[contacts, np.full(len(contacts), 0.22)], 12000)
    assert track_of(thin_wire.labyrinth, wall.frame).turns_back


def test_bright_specks_of_the_capsule_do_not_lengthen_the_line(ear, wall):
    metal_hu = ear.labyrinth.metal_hu
    contacts = evenly_spaced(wall.at_mm(np.linspace(15, 280, 80)), 0.5)
    specks = wall.inwards(-1.0).at_mm(np.array([315, 345]))
    scanned = painted(ear, np.c_[contacts, np.full(len(contacts), 0.45)], 1.6 * metal_hu)
    scanned = painted(scanned, np.c_[specks, np.full(len(specks), 0.35)], 1.6 * metal_hu)
    assert track_of(scanned.labyrinth, wall.frame).degrees.max() == pytest.approx(280, abs=15)
