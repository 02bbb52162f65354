import numpy as np
import pytest
from scipy.spatial import KDTree

from temporalbone.imaging.geometry import Grid, Volume
from temporalbone.imaging.masks import pieces_of, surface_mm, voxels_mm
from temporalbone.imaging.tubes import bezier, outside_balls_mm, tube
from temporalbone.segmentation.rules.chorda import traced_chorda

GRID = Grid.over((-13, -3, -19), (-1, 11, -2), 0.2)
BONE = Volume(np.full(GRID.shape, 1500.0), GRID.index_to_mm)
NERVE = surface_mm(BONE.having(outside_balls_mm(GRID, tube([(-5.8, 6, -14), (-5, 4, -2)], 0.8)) < 0))
COURSE = bezier([(-6.5, 5.6, -12), (-9.5, 5, -9), (-9, 3, -5), (-7.8, 0.8, -4)], 60)


def seen(*lines):
    return BONE.having(0.9 * (outside_balls_mm(GRID, np.vstack([tube(line, 0.3) for line in lines])) < 0))


@pytest.mark.parametrize(
    ("parts", "inferred"),
    [
        ([COURSE], ""),
        ([COURSE[:22], COURSE[41:], [(-3, 1, -9), (-3, 1, -8)]], "mm of its course was not seen"),
    ],
)
def test_it_is_one_line_on_what_was_seen_and_says_what_was_not(parts, inferred):
    chorda = traced_chorda(seen(*parts), BONE, NERVE)
    drawn = chorda.probability.having(chorda.probability.array > 0.5)
    assert len(pieces_of(drawn.array)[1]) == 1
    assert KDTree(voxels_mm(drawn)).query(COURSE)[0].mean() < (0.3 if inferred else 0.15)
    assert KDTree(COURSE).query(voxels_mm(drawn))[0].max() < 1.3
    assert inferred in chorda.inferred.text
    assert bool(inferred) == bool(chorda.inferred.text)


def test_a_speck_at_the_usual_exit_does_not_draw_it_from_its_course():
    course = COURSE - (0.8, 0, 0) * np.linspace(0, 1, len(COURSE))[:, None]
    chorda = traced_chorda(seen(course, [(-6.8, 1, -4.3), (-6.8, 0.4, -4.2)]), BONE, NERVE)
    drawn_mm = voxels_mm(chorda.probability.having(chorda.probability.array > 0.5))
    assert KDTree(course).query(drawn_mm[drawn_mm[:, 2] > -8])[0].max() < 0.6


def test_from_its_exit_alone_it_is_inferred_down_to_the_nerve_and_from_nothing_it_is_not_drawn():
    chorda = traced_chorda(seen(COURSE[-8:]), BONE, NERVE)
    assert "inferred more than seen" in chorda.inferred.text
    assert KDTree(NERVE).query(voxels_mm(chorda.probability.having(chorda.probability.array > 0.5)))[0].min() < 0.3
    assert traced_chorda(BONE.having(np.full(GRID.shape, 0.02)), BONE, NERVE) is None
