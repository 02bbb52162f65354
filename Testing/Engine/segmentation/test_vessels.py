import numpy as np
import pytest

from temporalbone.imaging.geometry import Grid, Volume
from temporalbone.imaging.masks import voxels_mm
from temporalbone.imaging.tubes import outside_balls_mm, tube
from temporalbone.segmentation.rules.vessels import bulb_to_its_wall, carotid_between_its_ends

GRID = Grid.over((-6, -30, -30), (34, 14, 0), 0.5)
X = GRID.points_mm()[..., 0]


def probability_of(balls):
    return Volume((outside_balls_mm(GRID, balls) < 0).astype(np.float32), GRID.index_to_mm)


def drawn_mm(mended):
    return voxels_mm(mended.probability.having(mended.probability.array > 0.5))


def test_carotids_that_run_on_by_different_lengths_end_with_one_volume():
    volumes = []
    for beyond in (3, 9):
        course = [(7, -6, -16 - beyond), (7, -6, -6), (19.5 + 0.75 * beyond, -17.2 - 0.66 * beyond, -6)]
        points_mm = drawn_mm(carotid_between_its_ends(probability_of(tube(course, 2.5))))
        assert points_mm[:, 2].min() == pytest.approx(-16, abs=0.3)
        volumes.append(len(points_mm))
    assert volumes[0] == pytest.approx(volumes[1], rel=0.005)


def test_a_carotid_that_ends_sooner_is_left_as_it_is():
    short = probability_of(tube([(7, -6, -12), (7, -6, -6), (14, -12, -6)], 2.5))
    np.testing.assert_array_equal(carotid_between_its_ends(short).probability.array, short.array)


@pytest.mark.parametrize(
    ("lateral_hu", "wall_x", "reaches_x"),
    [(1400, 1.5, 1.5), (1400, -3, 4), (-900, 1.5, 4)],
    ids=["a wall 2.5 mm away", "a wall out of reach", "air and no wall"],
)
def test_the_bulb_grows_to_its_lateral_wall_and_not_to_its_medial_one(lateral_hu, wall_x, reaches_x):
    bulb = probability_of(np.array([[8, 5, -14, 4.0]]))
    hu = bulb.having(np.select([wall_x > X, X > 14.5], [lateral_hu, 1400], 45.0))
    points_mm = drawn_mm(bulb_to_its_wall(bulb, hu))
    assert points_mm[:, 0].min() == pytest.approx(reaches_x, abs=0.5)
    assert points_mm[:, 0].max() == pytest.approx(12, abs=0.5)
