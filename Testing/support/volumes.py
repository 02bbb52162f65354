import numpy as np
from hypothesis import strategies as st

from temporalbone.imaging.geometry import Volume, affine, apply, rotation
from temporalbone.training.evaluation.metrics import scores

turns = st.tuples(*[st.floats(-180, 180)] * 3).map(rotation)
shifts = st.tuples(*[st.floats(-200, 200)] * 3)
spacings = st.tuples(*[st.floats(0.2, 1.9)] * 3)
geometries = st.builds(
    lambda turn, spacing, mirror, shift: affine(turn * spacing * (mirror, 1, 1), shift),
    turns,
    spacings,
    st.sampled_from([1, -1]),
    shifts,
)


def ramp(index_to_mm, shape=(44, 47, 51)):
    """Every voxel differs from its neighbours, differently along each axis, so a swap or mirror shows."""
    i, j, k = np.indices(shape)
    return Volume((i * 31 + j * 7 + k - 900).astype(np.int16), index_to_mm)


def reordered(volume, order, flips):
    """The same voxels in the same places, stored another way."""
    array, step = volume.array.transpose(order), affine(np.eye(3)[:, list(order)])
    for axis in np.flatnonzero(flips):
        array = np.flip(array, axis)
        flip = np.eye(4)
        flip[axis, axis], flip[axis, 3] = -1, array.shape[axis] - 1
        step = step @ flip
    return Volume(np.ascontiguousarray(array), volume.index_to_mm @ step)


def assert_same_volume(found, wanted, tolerance_mm=1e-3):
    np.testing.assert_array_equal(found.array, wanted.array)
    np.testing.assert_allclose(found.grid.corners_mm, wanted.grid.corners_mm, atol=tolerance_mm)


def centre_mm(labels, label):
    return apply(labels.index_to_mm, np.argwhere(labels.array == label).mean(0))


def least_dice(found, wanted, labels=None):
    return min(s.dice for label, s in scores(found, wanted).items() if labels is None or label in labels)
