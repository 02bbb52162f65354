import numpy as np
import pytest
import torch
from hypothesis import given

from support.volumes import centre_mm, geometries, ramp, reordered, turns
from temporalbone.imaging.geometry import Grid, affine, apply
from temporalbone.segmentation.prediction import ProbabilityMap
from temporalbone.segmentation.voxels import extent_mm, fine_grid, label_voxels

GRID = Grid.over((-6, -6, -6), (6, 6, 6), 0.5)
EVERYWHERE = Grid.over((-99, -99, -99), (99, 99, 99), 1)


def ball(label, centre, peak=1.0, weight=1.0):
    distance = torch.tensor(np.linalg.norm(GRID.points_mm() - centre, axis=-1), dtype=torch.float32)
    return ProbabilityMap(label, peak * (2.5 - distance).clamp(0, 1), GRID, weight)


@given(turns)
def test_probabilities_land_in_place_and_keep_their_volume(turn):
    pose, maps = affine(turn * (-1, 1, 1), (30, 5, -9)), [ball(4, (2, 1, -3))]
    grid = fine_grid(EVERYWHERE, extent_mm(maps, pose), 0.2)
    labels = label_voxels(maps, pose, grid, EVERYWHERE)[0]
    np.testing.assert_allclose(centre_mm(labels, 4), apply(pose, (2, 1, -3)), atol=0.03)
    np.testing.assert_allclose((labels.array == 4).sum() * 0.2**3, 4 / 3 * np.pi * 2**3, rtol=0.05)


def test_a_sharp_surface_keeps_its_place_between_voxel_centres():
    surface_mm = 0.11
    values = torch.tensor((surface_mm - GRID.points_mm()[..., 0]) * 8, dtype=torch.float32).sigmoid()
    line = Grid.over((-1, 0, 0), (1, 0.01, 0.01), 0.01)
    labels = label_voxels([ProbabilityMap(4, values, GRID, 1.0)], np.eye(4), line, EVERYWHERE, log_odds=True)[0]
    assert abs(line.points_mm()[labels.array > 0][:, 0].max() - surface_mm) < 0.025


@pytest.mark.parametrize("spacing_mm", [(0.05, 0.05, 0.05), (0.1, 0.1, 0.1), (0.5, 0.08, 0.08)])
def test_a_structure_has_no_holes_on_a_grid_much_finer_than_its_probabilities(spacing_mm):
    inside = Grid(tuple(round(2 / size) for size in spacing_mm), affine(np.diag(spacing_mm), (-1, -1, -1)))
    assert label_voxels([ball(1, 0)], np.eye(4), inside, EVERYWHERE)[0].array.all()


def test_the_likeliest_class_wins_even_under_a_half():
    def middle(*maps):
        return label_voxels(list(maps), np.eye(4), GRID, EVERYWHERE)[0].array[12, 12, 12]

    assert middle(ball(4, 0, 0.4), ball(5, 0, 0.35)) == 4
    assert middle(ball(4, 0, 0.4)) == 0
    assert middle(ball(8, 0, 0.8, weight=0.5), ball(8, 0, 0.1, weight=0.5)) == 0


def test_nothing_is_drawn_beyond_the_scan():
    labels = label_voxels([ball(4, 0)], np.eye(4), GRID, Grid.over((0, -9, -9), (9, 9, 9), 1))[0]
    assert labels.grid.points_mm()[labels.array > 0][:, 0].min() > 0


@given(geometries)
def test_the_fine_grid_follows_the_scans_axes_in_any_order(geometry):
    scan = ramp(geometry @ affine(np.eye(3) + np.eye(3)[[1, 2, 0]] * 1e-4), (3, 4, 5))
    points = scan.grid.corners_mm * 0.999
    a, b = (fine_grid(v.grid, points, 0.2) for v in (scan, reordered(scan, (1, 2, 0), (1, 0, 0))))
    cosines = np.abs((a.index_to_mm[:3, :3] / 0.2).T @ (geometry[:3, :3] / scan.grid.spacing_mm))
    np.testing.assert_allclose(cosines.max(0), 1, atol=1e-2)
    np.testing.assert_allclose(a.corners_mm, b.corners_mm, atol=1e-6)
    assert a.contains(points).all()
