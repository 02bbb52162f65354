"""The steps of a print, on shapes of known size."""

import numpy as np
import pytest
import trimesh
from hypothesis import given, settings
from hypothesis import strategies as st
from manifold3d import Manifold
from scipy import ndimage
from scipy.special import ndtr

from temporalbone.anatomy.bone import jaw_in
from temporalbone.export.meshes import surface
from temporalbone.export.printing.base import base_of
from temporalbone.export.printing.block import Block
from temporalbone.export.printing.fields import thickened
from temporalbone.export.printing.openings import closed_cells, drains_of
from temporalbone.export.solids import mesh_of
from temporalbone.imaging.geometry import Grid, Volume, rotation
from temporalbone.imaging.resampling import at_points

LABELS = Grid.over((-4, -4, -4), (4, 4, 4), 0.154)
FINE = Grid.over((-5, -5, -5), (5, 5, 5), 0.125)
turns = st.tuples(*[st.floats(-90, 90)] * 3).map(rotation)


@settings(max_examples=10)
@given(turns, st.sampled_from([0.4, 0.8, 1.6]), st.sampled_from([0.27, 0.5, 2.2]))
def test_a_plate_is_brought_up_to_the_least_thickness_and_a_thicker_one_is_left(turn, thinnest_mm, plate_mm):
    mask = Volume(np.abs(LABELS.points_mm() @ turn[:, 0]) < plate_mm / 2, LABELS.index_to_mm)
    field = thickened(mask, FINE, thinnest_mm)
    feet_mm = np.random.default_rng(0).uniform(-1.5, 1.5, (40, 2)) @ turn[:, 1:].T
    lines_mm = feet_mm[:, None] + np.arange(-2, 2, 0.01)[:, None] * turn[:, 0]
    found_mm = (at_points(field, lines_mm) > 0).sum(1) * 0.01
    np.testing.assert_allclose(found_mm, max(plate_mm, thinnest_mm), atol=0.17)


@settings(max_examples=5)
@given(st.floats(1.0, 3.0))
def test_a_ball_keeps_its_surface(radius_mm):
    mask = Volume(np.linalg.norm(LABELS.points_mm(), axis=-1) < radius_mm, LABELS.index_to_mm)
    vertices = surface(thickened(mask, FINE, 0.8)).vertices
    np.testing.assert_allclose(np.linalg.norm(vertices, axis=1), radius_mm, atol=0.1)


def test_a_closed_cell_is_drained_past_what_is_spared():
    grid = Grid.over((-8, -8, -8), (8, 8, 8), 0.25)
    points_mm = grid.points_mm()
    block = np.minimum(6 - np.abs(points_mm).max(-1), np.linalg.norm(points_mm - (0, 0, 2), axis=-1) - 2)
    spared = Volume(np.minimum(points_mm[..., 2] - 4.3, 1.5 - np.hypot(*points_mm.T[:2]).T), grid.index_to_mm)
    assert (closed_cells(block) > 0).sum() * grid.voxel_mm3 == pytest.approx(33.5, rel=0.05)
    drains = drains_of(Volume(block, grid.index_to_mm), spared, 1.0)
    assert drains.count == 1
    assert not (closed_cells(np.minimum(block, -drains.holes)) > 0).any()
    assert spared.array[drains.holes > 0.3].max() < 0.2


def test_a_jaw_that_blur_has_joined_to_the_skull_is_told_from_it():
    grid = Grid.over((-38, -26, -33), (28, 44, 23), 0.6)
    x, y, z = np.moveaxis(grid.points_mm(), -1, 0)
    jaw = (np.hypot(x + 8, y + 13) < 4) & (z < -8)
    skull = (z > -7) & (z < 2)
    hu = Volume(ndimage.gaussian_filter(1500.0 * (jaw | skull), 1.5), grid.index_to_mm)
    assert ndimage.label(hu.array > 500)[1] == 1
    found = jaw_in(hu).array
    assert found[jaw].mean() > 0.97
    assert found[skull].mean() < 0.002


def test_solids_that_touch_at_a_corner_stay_closed_when_read_from_stl():
    cubes = Manifold.cube((1, 1, 1)) + Manifold.cube((1, 1, 1)).translate((1, 1, 0))
    mesh = mesh_of(cubes)
    assert trimesh.Trimesh(mesh.vertices.astype(np.float32), mesh.faces).is_watertight


@pytest.mark.parametrize("deck_mm", [15, 35, 140])
def test_the_foot_is_the_same_at_any_scale_and_its_letters_are_not_mirrored(deck_mm):
    points = mesh_of(base_of(deck_mm, "L")).vertices
    sole = points[points[:, 2] < points[:, 2].min() + 0.01]
    assert np.ptp(sole[:, :2], axis=0) == pytest.approx((57.7, 50), abs=0.1)
    # The floor of the engraving at the front, from where x runs to the right. An L is wide at its foot.
    x, _, z = points[(np.abs(points[:, 1] + 24) < 0.01) & (np.abs(points[:, 0]) < 10)].T
    foot, upright = x[z < z.min() + 1.5], x[z > z.max() - 1.5]
    assert upright.min() == pytest.approx(foot.min(), abs=0.3)
    assert foot.max() > upright.max() + 1.5


@given(st.sampled_from(["LEFT", "RIGHT"]), st.floats(0.5, 4))
def test_any_scale_is_engraved_on_a_closed_base(side, scale):
    mesh = mesh_of(base_of(35 * scale, f"{side}\n{scale:.3g}:1"))
    assert (trimesh.Trimesh(mesh.vertices.astype(np.float32), mesh.faces).is_volume, mesh.body_count) == (True, 1)


@settings(max_examples=5)
@given(turns, st.sampled_from([0.15, 0.45]))
def test_a_faint_wall_is_made_up_and_the_edge_of_thick_bone_stays_where_it_is(turn, blur_mm):
    grid = Grid.over((-7, -7, -7), (7, 7, 7), 0.25)
    across_mm = grid.points_mm() @ turn[:, 0]
    hu = 2800 * ndtr((across_mm - 1) / blur_mm) + 900 * np.exp(-0.5 * ((across_mm + 2) / 0.3) ** 2) - 1000
    block = Block(Volume(hu.astype("f4"), grid.index_to_mm), Volume(np.ones(grid.shape), grid.index_to_mm))
    bone = np.maximum(block.seen_bone(), block.walls(0.8, np.full(grid.shape, -1.0)))
    middle = np.linalg.norm(grid.points_mm(), axis=-1) < 4.5
    assert (bone[middle & (np.abs(across_mm + 2) < 0.3)] > 0).all()
    assert (bone[middle & (across_mm > -1.5) & (across_mm < 0.9)] < 0).all()
