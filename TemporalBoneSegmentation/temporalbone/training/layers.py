"""The two augmentation layers that the paper makes from a micro-CT."""

import numpy as np
from scipy import ndimage

from ..imaging.geometry import Volume
from ..imaging.resampling import smooth


def blurred(hu: Volume) -> Volume:
    """Blur by a Gaussian of 0.45, which the paper gives without a unit and is taken here as millimetres."""
    return smooth(hu, 0.45)


def resampled(hu: Volume) -> Volume:
    """Resample to 1 mm and back, by cubic B-spline."""
    shape = np.array(hu.grid.shape)
    coarse = np.clip(np.round((shape - 1) * hu.grid.spacing_mm) + 1, 2, shape).astype(int)
    array = hu.array.astype(np.float32)
    for axis in range(3):
        down = ndimage.zoom(np.eye(shape[axis]), (coarse[axis] / shape[axis], 1), mode="mirror")
        up = ndimage.zoom(np.eye(coarse[axis]), (shape[axis] / coarse[axis], 1), mode="mirror")
        array = np.moveaxis(np.tensordot((up @ down).round(7).astype(np.float32), array, (1, axis)), 0, axis)
    return hu.having(np.ascontiguousarray(array))
