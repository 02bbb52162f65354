import numpy as np
import pytest

from temporalbone.imaging.geometry import Grid, Volume
from temporalbone.imaging.masks import pieces_of
from temporalbone.imaging.tubes import outside_balls_mm, tube
from temporalbone.segmentation.rules.nerve import traced

GRID = Grid.over((-11, -9, -18), (6, 10, 5), 0.2)
COURSE_MM = [(2.5, -2, 1.8), (0.5, -6, 1), (-4.5, 0.5, -0.3), (-5.8, 4.5, -2.5), (-5.6, 5, -8), (-6, 6, -15)]
OUTSIDE_MM = outside_balls_mm(GRID, tube(COURSE_MM, 0.7), 1)
X, Y, Z = np.moveaxis(GRID.points_mm(), -1, 0)
NERVE = (0.5 - 2 * OUTSIDE_MM).clip(0, 0.98)
CANAL_HU = np.where(OUTSIDE_MM < 0, 40.0, 1700.0)
GAP = np.abs(Z + 6) < 1.2


@pytest.fixture
def trace(segmenter):
    def run(probability, hu=CANAL_HU):
        volumes = (Volume(array.astype(np.float32), GRID.index_to_mm) for array in (probability, hu))
        mended = traced(*volumes, segmenter.atlas)
        return mended.probability.array > 0.5, mended.inferred.text

    return run


def test_a_whole_nerve_is_left_as_it_is_and_a_speck_goes(trace):
    mask, inferred = trace(np.maximum(NERVE, np.hypot(np.hypot(X + 9.5, Y - 8), Z + 12) < 0.6))
    assert inferred == ""
    assert (mask != (NERVE > 0.5)).sum() < 0.01 * mask.sum()


def test_a_gap_in_an_open_canal_is_bridged_at_a_plausible_width_and_said(trace):
    mask, inferred = trace(np.where(GAP, 0.05 * NERVE, NERVE))
    assert len(pieces_of(mask)[1]) == 1
    assert 0.4 < mask[GAP].sum() / (NERVE > 0.5)[GAP].sum() <= 1
    assert OUTSIDE_MM[mask].max() < 0.2
    assert "of its mastoid segment, 1" in inferred
    assert float(inferred.split()[0]) == pytest.approx(2.4, abs=0.4)


def test_a_stretch_that_is_merely_faint_is_joined_without_remark(trace):
    mask, inferred = trace(np.where(GAP, 0.4 * NERVE, NERVE))
    assert (len(pieces_of(mask)[1]), inferred) == (1, "")


@pytest.mark.parametrize(("left_of_it", "filling_hu"), [(0.05, 1700), (0, 40)])
def test_neither_solid_bone_nor_a_gap_without_any_evidence_is_bridged(trace, left_of_it, filling_hu):
    mask, _ = trace(np.where(GAP, left_of_it * NERVE, NERVE), np.where(GAP, filling_hu, CANAL_HU))
    assert len(pieces_of(mask)[1]) == 2


def test_the_nerve_takes_its_canal_and_not_the_air_cell_beside_it(trace):
    cell = outside_balls_mm(GRID, tube([(-6.9, 5, -3.5), (-6.9, 5, -8.5)], 0.75)) < 0
    mask, _ = trace(np.where(cell, 0.9, np.where(GAP, 0.3 * NERVE, NERVE)), np.where(cell, -900, CANAL_HU))
    assert len(pieces_of(mask)[1]) == 1
    assert not mask[cell].any()


def test_a_dry_specimen_keeps_its_canal(trace):
    assert trace(NERVE, np.where(OUTSIDE_MM < 0, -1000, 1700))[0].sum() >= 0.99 * (NERVE > 0.5).sum()


def test_a_second_course_that_is_about_as_likely_is_said(trace):
    beside = outside_balls_mm(GRID, tube([(-5.6, 8, -5), (-5.8, 8.6, -10)], 0.7)) < 0
    mask, inferred = trace(np.where(beside, 0.6, NERVE))
    assert not mask[beside].any()
    assert "of its mastoid segment" in inferred
    assert "second course" in inferred
