"""On shapes of known size, in any pose, mirrored too."""

from functools import partial

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support.volumes import turns
from temporalbone.anatomy.cortex import cortex_depth_mm
from temporalbone.anatomy.recess import recess_width_mm
from temporalbone.anatomy.spiral import Spiral, ganglion_hz, greenwood_hz
from temporalbone.imaging.geometry import MIRROR, Grid, Volume, affine, apply, length_mm
from temporalbone.imaging.resampling import at_points_within
from temporalbone.operations.cochlear_implant import path_search
from temporalbone.operations.cochlear_implant.arrays import ElectrodeArray
from temporalbone.operations.cochlear_implant.clearance import MARGINS, Obstacles, angles_to_scala_deg, objections
from temporalbone.operations.cochlear_implant.insertion import insertion_of
from temporalbone.structures import CHORDA_TYMPANI, DURA, FACIAL_NERVE, INCUS, INNER_EAR, SIGMOID_SINUS

poses = st.builds(lambda turn, flip: affine(turn, (30, -4, 9)) @ flip, turns, st.sampled_from([np.eye(4), MIRROR]))


def helix(radius, frame):
    """Two turns, which climb 1 mm each."""
    angle = np.linspace(0, 4 * np.pi, 200)
    return apply(frame, np.c_[radius * np.cos(angle), radius * np.sin(angle), angle / (2 * np.pi)])


def post(x, y, radius, z=(-12, -2)):
    angle, height = np.meshgrid(np.linspace(0, 2 * np.pi, 60), np.arange(*z, 0.05))
    return np.c_[x + radius * np.cos(angle).ravel(), y + radius * np.sin(angle).ravel(), height.ravel()]


@given(poses)
def test_a_helix_has_its_length_and_turns_and_an_array_its_angle(frame):
    spiral = Spiral.of(helix(2, frame), helix(3, frame), frame, apex_mm=2.85)
    assert spiral.turns == pytest.approx(2.5, abs=0.01)
    assert spiral.wall.length_mm(360) == pytest.approx(np.hypot(6 * np.pi, 1), rel=0.002)
    assert spiral.coverage(450) == pytest.approx(
        2.575 / (2 * 2.65), abs=0.005
    )  # By the mean radii of the organ of Corti.

    turn_mm = np.hypot(2 * np.pi * 2.65, 1)
    shorter, longer = (
        insertion_of(ElectrodeArray(shape="straight", length_mm=mm, contacts=12, spacing_mm=2), spiral, np.eye(4))
        for mm in (22, 22 + turn_mm / 2)
    )
    assert longer.angle_deg - shorter.angle_deg == pytest.approx(180, abs=1.5)
    assert -np.diff([each.angle_deg for each in longer.contacts]) == pytest.approx(720 / turn_mm, abs=1.1)
    assert (len(shorter.contacts), shorter.contacts_outside, longer.contacts_outside) == (10, 2, 0)
    x, y, _ = apply(np.linalg.inv(frame), longer.contacts[0].lps_mm)
    assert np.degrees(np.arctan2(y, x)) % 360 == pytest.approx(longer.angle_deg % 360, abs=1)
    assert longer.range_deg[0] < longer.angle_deg < longer.range_deg[1]


def test_the_frequency_maps_have_their_published_values():
    assert greenwood_hz([0, 0.5, 1]) == pytest.approx([20677, 1710, 19.8], rel=0.005)
    assert ganglion_hz([0, 360, 721]) == pytest.approx([17225, 785, np.nan], nan_ok=True)


@given(poses, st.floats(0.2, 4))
def test_a_clearance_runs_from_the_drills_wall_and_stops_at_its_ends(pose, gap):
    surfaces = {
        FACIAL_NERVE: post(-7, gap + 0.7, 0.7),
        DURA: post(-30 - gap, 0, 0),
        INNER_EAR: post(0.5, 0, 0.4, (-5, -3)),
    }
    target, entry = apply(pose, [(0, 0, -4), (-30, 0, -4)])
    obstacles = Obstacles.of({each: apply(pose, points) for each, points in surfaces.items()}, target)
    assert obstacles.clearances_mm(entry) == pytest.approx({FACIAL_NERVE: gap - 0.9, DURA: gap - 0.9}, abs=0.02)


@given(poses)
def test_the_angles_to_the_scala(pose):
    turn, rise = np.radians([25, 10])
    inwards = np.array([np.cos(turn) * np.cos(rise), np.sin(turn) * np.cos(rise), np.sin(rise)])
    assert angles_to_scala_deg(*(pose[:3, :3] @ each for each in (7 * inwards, (2, 0, 0), (0, 0, 1)))) == (25, 10)


@settings(max_examples=5)
@given(st.floats(2, 4))
def test_the_best_path_takes_the_middle_of_the_recess_and_not_the_open_space_beside_it(width):
    nerve, chorda = post(-7, 4.7, 0.7, (-12, 4)), post(-7, 3.75 - width, 0.25, (-12, 4))
    target = np.array([0, 4 - width / 2, -3.4])
    assert length_mm(recess_width_mm(nerve, chorda, target)) == pytest.approx(width, abs=0.01)
    buttress = np.stack(np.meshgrid(-7, np.arange(-3, 8, 0.1), np.arange(0, 9, 0.1)), -1).reshape(-1, 3)
    obstacles = Obstacles.of({FACIAL_NERVE: nerve, CHORDA_TYMPANI: chorda, INCUS: buttress}, target)
    found = obstacles.clearances_mm(target + 25 * path_search.best_direction(obstacles))
    assert found.pop(INCUS) > 0
    spare = [found[each] - MARGINS[each].needed_mm for each in found]
    assert sum(found.values()) == pytest.approx(width - 1.8, abs=0.06)
    assert spare[0] == pytest.approx(spare[1], abs=0.1)


def test_the_best_path_goes_round_a_sinus_in_its_way():
    surfaces = {FACIAL_NERVE: post(-7, 6.7, 0.7, (-12, 4)), CHORDA_TYMPANI: post(-7, 1.75, 0.25, (-12, 4))}
    target = np.array([0, 4, -3.4])
    obstacles = Obstacles.of(surfaces | {SIGMOID_SINUS: post(-20, 4, 3, (-30, -2))}, target)
    found = obstacles.clearances_mm(target + 30 * path_search.best_direction(obstacles))
    assert all(found[each] > MARGINS[each].needed_mm for each in found)


def test_the_entry_is_where_the_last_bone_ends():
    grid = Grid.over((-40, -2, -2), (2, 2, 2), 0.2)
    x = grid.points_mm()[..., 0]
    bone = Volume(np.where((np.abs(x + 26) < 1) | (np.abs(x + 18) < 1), 1000.0, 0), grid.index_to_mm)
    assert cortex_depth_mm(partial(at_points_within, bone), np.zeros(3), np.array([-1, 0, 0])) == pytest.approx(
        27, abs=0.15
    )
    assert cortex_depth_mm(partial(at_points_within, bone.having(0 * x)), np.zeros(3), np.array([-1, 0, 0])) is None


def test_a_path_needs_its_margins_with_their_errors_and_outlines_that_are_good():
    wide, good = dict.fromkeys(MARGINS, 6.0), {each.name: "good" for each in MARGINS}
    assert objections(wide, good) == []
    assert "needs" in objections(wide | {FACIAL_NERVE: MARGINS[FACIAL_NERVE].least_mm + 0.05}, good)[0]
    assert objections(wide | {INCUS: -0.1}, good) == ["it cuts the incus"]
    assert objections(wide, good | {"facial nerve": "check", "dura": "check"}) == ["check the facial nerve"]
    assert objections(wide | {DURA: 3}, good | {"dura": "check"}) == ["check the dura"]
    assert objections({each: 6.0 for each in MARGINS if each not in (INCUS, DURA)}, good) == ["the dura is not drawn"]
