import numpy as np
import pytest
import torch

from temporalbone.imaging.geometry import Grid, rotation
from temporalbone.simulation.scanner import Scanner

GRID = Grid.over((-8, -8, -8), (8, 8, 8), 0.2)


def test_a_point_is_blurred_in_place_and_most_along_the_slices():
    hu, axes = torch.zeros(GRID.shape), rotation((30, -20, 10))
    hu[44, 38, 41] = 1e5
    values, grid = Scanner(0.3, 0.5, 0.4, 1.0, 0, 0, axes).scan(hu, GRID, np.random.default_rng(0))
    points, weights = grid.points_mm().reshape(-1, 3), values.numpy().ravel().clip(0)
    np.testing.assert_allclose(np.average(points, 0, weights), GRID.points_mm()[44, 38, 41], atol=0.02)
    np.testing.assert_allclose(
        np.sqrt(np.diag(np.cov((points @ axes).T, aweights=weights))), (0.4, 0.4, 1.0), rtol=0.07
    )


def test_noise_has_the_stated_size_and_is_correlated():
    scanner = Scanner(0.2, 0.2, 0.4, 0.4, 0, 80, np.eye(3))
    noise = scanner.scan(torch.zeros(GRID.shape), GRID, np.random.default_rng(0))[0].numpy()
    assert noise.std() == pytest.approx(80, rel=0.01)
    assert np.corrcoef(noise[..., 1:].ravel(), noise[..., :-1].ravel())[0, 1] > 0.3
