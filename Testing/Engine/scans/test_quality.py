import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import ndimage

from support.volumes import geometries, reordered
from temporalbone.imaging.geometry import Grid, Volume, apply
from temporalbone.scans.field import FieldOfView
from temporalbone.scans.resolution import blurs_mm, hidden_thickness_mm
from temporalbone.scans.steps import steps_in

SHAPE = (24, 40, 44)
NOISE = np.random.default_rng(0).normal(0, 300, SHAPE).round()
INDEX = np.moveaxis(np.indices(SHAPE), 0, -1)
EVERYWHERE = FieldOfView(np.empty((0, 4)))
orders = st.tuples(st.permutations(range(3)), st.tuples(*[st.booleans()] * 3))


def field_of(volume):
    return FieldOfView.of(volume, volume.grid.corners_mm)


@given(geometries, orders, st.sampled_from([-3024, -1000, 0, np.nan]))
def test_a_round_field_above_padded_slices_is_found_whatever_the_padding(geometry, order, padding):
    beyond = np.maximum(np.hypot(INDEX[..., 1] - 16, INDEX[..., 2] - 25) - 15, 5 - INDEX[..., 0])
    field = field_of(reordered(Volume(np.where(beyond > 0, padding, NOISE), geometry), *order))
    inside = field.contains(apply(geometry, INDEX))
    assert inside[beyond < -4].all()
    assert not inside[beyond > 4].any()
    assert field.blanks == ()


def test_air_or_bone_that_is_cut_off_at_one_value_is_no_padding():
    canal = (np.hypot(INDEX[..., 0] - 12, INDEX[..., 1] - 20) < 6) & (INDEX[..., 2] < 30)
    volume = Volume(np.where(canal, -1024, NOISE), np.eye(4))
    assert field_of(volume).contains(INDEX).all()


@given(geometries, st.integers(4, 16))
def test_blank_slices_are_found(geometry, first):
    blank = (INDEX[..., 0] >= first) & (INDEX[..., 0] < first + 4)
    inside = field_of(Volume(np.where(blank, 0, NOISE), geometry)).contains(apply(geometry, INDEX))
    assert not inside[first + 2].any()
    assert inside[: first - 1].all()
    assert inside[first + 5 :].all()


@pytest.fixture(scope="module")
def bone():
    """Blobs of bone in air, with sharp edges."""
    grid = Grid.over(np.full(3, -15), np.full(3, 15), 0.3)
    blobs = ndimage.gaussian_filter(np.random.default_rng(1).normal(size=grid.shape), 5) > 0
    return Volume(np.where(blobs, 1800, -1000).astype(np.float32), grid.index_to_mm)


@settings(max_examples=6)
@given(axis=st.integers(0, 2), sigma_mm=st.floats(0.5, 1.2), contrast=st.floats(0.3, 1))
def test_the_blur_is_measured_along_any_axis_at_any_contrast(bone, axis, sigma_mm, contrast):
    sigmas = np.where(np.arange(3) == axis, sigma_mm, 0.2) / 0.3
    hu = bone.having(ndimage.gaussian_filter(bone.array, sigmas) * contrast)
    assert max(blurs_mm(hu, EVERYWHERE, 12)) == pytest.approx(sigma_mm, rel=0.25)


def test_repeated_slices_count_as_one(bone):
    repeated = bone.having(bone.array[::10].repeat(10, 0))
    assert hidden_thickness_mm(repeated, EVERYWHERE, 12, 0.3) == pytest.approx(3)


def test_overlapping_thick_slices_show_unless_the_header_has_said_so(bone):
    thick = bone.having(ndimage.uniform_filter1d(bone.array, 10, axis=0))
    assert 2 < hidden_thickness_mm(thick, EVERYWHERE, 12, 0.3) < 3.5
    assert hidden_thickness_mm(thick, EVERYWHERE, 12, 3.0) == hidden_thickness_mm(bone, EVERYWHERE, 12, 0.3) == 0


@settings(max_examples=4)
@given(order=orders, first=st.integers(35, 65), lost=st.booleans())
def test_a_step_is_found_at_its_place_and_nowhere_else(bone, order, first, lost):
    whole = ndimage.gaussian_filter(bone.array, 1)
    broken = np.vstack([whole[:first, 4:], whole[first + 6 :, 4:] if lost else whole[first:, :-4]])
    assert steps_in(reordered(bone.having(whole), *order), EVERYWHERE) == ()
    (step,) = steps_in(reordered(bone.having(broken), *order), EVERYWHERE)
    assert step.distance_mm(apply(bone.index_to_mm, (first - 0.5, 9, 70))) == pytest.approx(0, abs=1e-6)
