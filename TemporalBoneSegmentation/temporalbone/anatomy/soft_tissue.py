"""Soft tissue that no outline accounts for, such as a stray vessel, a cholesteatoma or fluid."""

import numpy as np
from scipy import ndimage

from ..imaging.geometry import Array, Grid, apply
from ..imaging.masks import indices_of
from ..imaging.resampling import resample, smooth
from .ear import Ear

# Where air meets bone, blur gives the values of soft tissue too, but only in thin layers. On the path through a real,
# well-aerated mastoid, the widest ball of such values had a radius of 0.56 mm, and in the simulated sample 0.83 mm.
LEAST_RADIUS_MM = 1.0
_SOFT_HU = (-150.0, 300.0)  # This runs from fat to a vein with contrast in it, with room for noise. A guess.
_SPACING_MM = 0.25
_AGAINST_NOISE_MM = 0.2  # The scan is first blurred by this much. A guess.


def unlabelled_soft_tissue_mm(ear: Ear, around_mm: Array, reach_mm: float) -> Array:
    """The centres of the balls of `LEAST_RADIUS_MM` that it fills, out to `reach_mm` from the box around the points."""
    room_mm = reach_mm + LEAST_RADIUS_MM + _SPACING_MM
    grid = Grid.over(around_mm.min(0) - room_mm, around_mm.max(0) + room_mm, _SPACING_MM)
    hu = smooth(resample(ear.scan.hu, grid), _AGAINST_NOISE_MM).array
    labels = ear.labels.moved(ear.scan.patient_to_atlas)
    labels = resample(labels.crop(labels.grid.box_around(grid.corners_mm, 1)), grid, "nearest", "zeros")
    soft = (hu > _SOFT_HU[0]) & (hu < _SOFT_HU[1]) & (labels.array == 0)
    depth_mm = ndimage.distance_transform_edt(np.pad(soft, 1), _SPACING_MM)[1:-1, 1:-1, 1:-1]
    return apply(grid.index_to_mm, indices_of(depth_mm > LEAST_RADIUS_MM))
