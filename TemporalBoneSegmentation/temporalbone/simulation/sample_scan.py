"""A scan of one ear, simulated from the bundled atlas, for the demo and for Slicer's sample data, without torch."""

import numpy as np
import SimpleITK as sitk

from ..atlas.shipped import MICRO_CT
from ..imaging.geometry import MIRROR, Array, Grid, Volume, affine, rotation
from ..imaging.itk import from_itk, read_volume, to_itk
from ..structures import Side
from ..support.files import bundled


def sample_pose(side: Side) -> Array:
    """Where the atlas lies in the sample scan."""
    right = affine(rotation((7, -4, 5)), (-36, 4, 2))
    return right if side == "right" else MIRROR @ right


def sample_scan(side: Side) -> Volume:
    """A temporal bone CT of 0.35 x 0.35 x 0.6 mm voxels."""
    micro_ct = from_itk(sitk.BinShrink(to_itk(read_volume(bundled("models", "atlas", MICRO_CT))), (2, 2, 2)))
    blurred = sitk.SmoothingRecursiveGaussian(to_itk(micro_ct.moved(sample_pose(side))), (0.17, 0.17, 0.25))
    shape = (80, 180, 164)
    axes = np.diag((0.6, 0.35, 0.35))[::-1]
    centre = (sample_pose(side) @ (-4.5, 8, -4, 1))[:3]
    grid = Grid(shape, affine(axes, centre - axes @ np.subtract(shape, 1) / 2))
    empty = to_itk(Volume(np.zeros(shape, np.float32), grid.index_to_mm))
    hu = sitk.GetArrayFromImage(sitk.Resample(blurred, empty, useNearestNeighborExtrapolator=True))
    noise = np.random.default_rng(0).normal(0, 45, shape)
    return Volume((hu + noise).clip(-1024).astype(np.int16), grid.index_to_mm)
