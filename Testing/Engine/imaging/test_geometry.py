import numpy as np
import SimpleITK as sitk
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage
from scipy.spatial.transform import Rotation

from support.volumes import assert_same_volume, geometries, ramp, shifts, turns
from temporalbone.imaging.geometry import MIRROR, Grid, affine, apply, fit_rigid, rotation
from temporalbone.imaging.itk import from_itk, to_itk
from temporalbone.imaging.resampling import inside, resample, smooth
from temporalbone.scans.reduction import reduced

POINTS = np.array([(0, 0, 0), (5, 0, 0), (0, 3, 0), (1, 1, 2)], float)


@given(st.tuples(*[st.floats(-300, 300)] * 3))
def test_rotation_agrees_with_scipy(vector):
    np.testing.assert_allclose(rotation(vector), Rotation.from_rotvec(vector, degrees=True).as_matrix(), atol=1e-9)


@given(turns, shifts)
def test_rigid_fit_recovers_a_motion_and_never_mirrors(turn, shift):
    motion = affine(turn, shift)
    np.testing.assert_allclose(fit_rigid(POINTS, apply(motion, POINTS)), motion, atol=1e-8)
    assert np.linalg.det(fit_rigid(POINTS, apply(motion @ MIRROR, POINTS))) > 0


@given(geometries)
def test_a_cropped_voxel_keeps_its_place(geometry):
    volume, box = ramp(geometry, (7, 8, 9)), (slice(1, None, 2), slice(3, 7), slice(None, None, -1))
    np.testing.assert_allclose(volume.crop(box).grid.points_mm(), volume.grid.points_mm()[box], atol=1e-9)


@given(geometries)
def test_itk_puts_each_voxel_in_the_same_place(geometry):
    volume = ramp(geometry, (4, 5, 6))
    image = to_itk(volume)
    np.testing.assert_allclose(image.TransformIndexToPhysicalPoint((5, 1, 2)), apply(geometry, (2, 1, 5)), atol=1e-6)
    assert image[5, 1, 2] == volume.array[2, 1, 5]
    assert_same_volume(from_itk(sitk.Image(image)), volume)


@given(geometries, turns)
def test_resampling_agrees_with_scipy(geometry, turn):
    volume = ramp(geometry, (9, 10, 11)).having(np.random.default_rng(0).random((9, 10, 11)))
    grid = Grid((5, 6, 7), geometry @ affine(turn, (4.03, 4.07, 4.01)))
    index = np.moveaxis(apply(volume.grid.mm_to_index, grid.points_mm()), -1, 0)
    wanted = ndimage.map_coordinates(volume.array, index, order=1, mode="nearest")
    np.testing.assert_allclose(resample(volume, grid).array, wanted, atol=1e-4)
    np.testing.assert_array_equal(inside(volume.grid, grid), volume.grid.contains(grid.points_mm()))


@given(geometries)
def test_reducing_and_smoothing_move_nothing(geometry):
    volume = ramp(geometry)
    for smaller in (reduced(volume, 2.0, -1024), smooth(volume, 0.4, 2.0)):
        middle = smaller.crop(tuple(slice(n // 2, n // 2 + 1) for n in smaller.grid.shape))
        np.testing.assert_allclose(middle.array, resample(volume, middle.grid).array, atol=0.05)


@given(st.permutations(range(3)), st.tuples(*[st.sampled_from((-2.0, 0.3))] * 3), st.tuples(*[st.floats(-20, 20)] * 3))
def test_the_axes_nearest_to_x_y_and_z_are_found_in_any_order_and_sense(order, steps_mm, tilt):
    grid = Grid((2, 3, 4), affine((rotation(tilt) * steps_mm)[:, order]))
    assert [order[axis] for axis in grid.xyz_order] == [0, 1, 2]
