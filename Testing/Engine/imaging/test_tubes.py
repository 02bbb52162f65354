import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from skimage.graph import MCP_Geometric

from support.volumes import geometries
from temporalbone.imaging.geometry import Grid, apply, length_mm
from temporalbone.imaging.paths import Paths
from temporalbone.imaging.tubes import bezier, outside_balls_mm, tube

seeds = st.integers(0, 999)


@given(geometries, seeds)
def test_the_distance_to_balls_on_any_grid(geometry, seed):
    grid, rng = Grid((7, 9, 12), geometry), np.random.default_rng(seed)
    balls = np.c_[apply(geometry, rng.uniform(-4, 14, (6, 3))), rng.uniform(0.3, 3, 6)]
    wanted = (cdist(grid.points_mm().reshape(-1, 3), balls[:, :3]) - balls[:, 3]).min(1).clip(max=1.5)
    np.testing.assert_allclose(outside_balls_mm(grid, balls, 1.5).ravel(), wanted, atol=1e-4)


def test_a_tube_has_the_volume_of_its_curve():
    line, grid = bezier([(0, 0, 0), (5, 0, 1), (5, 6, 3)], 30), Grid.over((-2, -2, -2), (8, 8, 5), 0.1)
    volume_mm3 = (outside_balls_mm(grid, tube(line, 0.8)) < 0).sum() * grid.voxel_mm3
    assert volume_mm3 == pytest.approx(np.pi * 0.8**2 * (length_mm(line) + 4 / 3 * 0.8), rel=0.04)


@given(seeds)
def test_the_cheapest_paths_are_those_of_another_library(seed):
    rng, spacing_mm = np.random.default_rng(seed), np.array([0.6, 0.3, 0.2])
    cost = np.where(rng.random((5, 6, 8)) < 0.3, rng.uniform(0.1, 5, (5, 6, 8)), np.inf)
    index = np.argwhere(np.isfinite(cost))
    paths = Paths.through(index + 11, cost[tuple(index.T)], spacing_mm, 0)
    wanted = MCP_Geometric(cost, sampling=tuple(spacing_mm)).find_costs([index[0]])[0]
    np.testing.assert_allclose(paths.costs, wanted[tuple(index.T)])
    route = paths.to(int(np.where(np.isinf(paths.costs), 0, paths.costs).argmax()))
    assert route[0] == 0
    assert np.abs(np.diff(index[route], axis=0)).max(initial=0) <= 1


@given(seeds)
def test_paths_from_the_best_start_are_the_cheapest_of_each_start_and_its_price(seed):
    rng, spacing_mm = np.random.default_rng(seed), np.array([0.6, 0.3, 0.2])
    index = np.argwhere(rng.random((5, 6, 8)) < 0.3)
    cost, prices = rng.uniform(0.1, 5, len(index)), np.full(len(index), np.inf)
    starts = rng.choice(len(index), 3, replace=False)
    prices[starts] = rng.normal(0, 3, 3)
    paths = Paths.from_best_start(index, cost, spacing_mm, prices)
    each = np.array([Paths.through(index, cost, spacing_mm, start).costs + prices[start] for start in starts])
    np.testing.assert_allclose(paths.costs, each.min(0), atol=1e-9)
    for end in np.flatnonzero(np.isfinite(paths.costs)):
        assert paths.to(end)[0] == starts[each[:, end].argmin()]
