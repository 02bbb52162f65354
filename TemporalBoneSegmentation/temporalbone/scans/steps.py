"""Where the image jumps from one slice to the next, because the patient moved or slices were lost."""

import numpy as np
from scipy import ndimage

from ..imaging.geometry import Array, Volume
from .field import FieldOfView, Slab

# How the slices are prepared, and how much of them must be in view. These six are guesses.
_SMOOTHING_MM = 0.6
_PIXEL_MM = 0.7
_BONE_WINDOW_HU = (-1000, 2500)
_NOISE_HU = 30.0
_CLEAR_OF_PADDING_MM = 2.0
_LEAST_AREA_MM2 = 200.0

# Set between what was measured: unbroken real scans reach 0.95, interpolated ones 1, and a step of 1.5 mm between
# slices of 0.6 mm gives 1.2.
_LEAST_JUMP = 1.05
_LEAST_JUMP_IN_A_HALF = 0.93  # Each half of the slice must change this much too. A guess.


def steps_in(hu: Volume, field: FieldOfView) -> tuple[Slab, ...]:
    return tuple(
        Slab.between(hu.grid, axis, before + 0.5, before + 0.5)
        for axis in _slice_axes(hu.grid.spacing_mm)
        for before in np.flatnonzero(_jumps(hu, axis, field) > _LEAST_JUMP) + 1
    )


def _slice_axes(spacing_mm: Array) -> list[int]:
    """Pixels are square, whichever order a file keeps its axes in."""
    return [axis for axis in range(3) if np.ptp(np.log(np.delete(spacing_mm, axis))) < 0.02] or [0, 1, 2]


def _jumps(hu: Volume, axis: int, field: FieldOfView) -> Array:
    """For each pair of slices but the first and last: how much its edges change, against the pairs on either side.

    A plate of bone that lies flat changes one pair a great deal, but only in its own place. A step moves every edge.
    """
    in_plane = np.arange(3) != axis
    spacing_mm = hu.grid.spacing_mm
    smooth = ndimage.gaussian_filter(hu.array.clip(*_BONE_WINDOW_HU), in_plane * _SMOOTHING_MM / spacing_mm, truncate=2)
    strides = np.maximum(1, in_plane * _PIXEL_MM // spacing_mm).astype(int)
    sparse = hu.having(smooth).crop(tuple(slice(None, None, stride) for stride in strides))
    if min(sparse.grid.shape) < 4:
        return np.empty(0)
    usable = np.moveaxis(field.depth_mm(sparse.grid.points_mm()), axis, 0) > _CLEAR_OF_PADDING_MM
    usable = usable[:-3] & usable[3:]
    slices = np.moveaxis(sparse.array, axis, 0)
    edges = usable * np.hypot(*np.gradient(slices[1:-2] + slices[2:-1], axis=(1, 2)))
    changes = np.abs(np.diff(slices, axis=0)) + _NOISE_HU
    ratios = np.log(changes[1:-1] / np.maximum(changes[:-2], changes[2:]))
    enough = usable.sum((1, 2)) * sparse.grid.spacing_mm[in_plane].prod() > _LEAST_AREA_MM2
    rows, columns = (count // 2 for count in edges.shape[1:])
    parts = (np.s_[:], np.s_[:, :rows], np.s_[:, rows:], np.s_[:, :, :columns], np.s_[:, :, columns:])
    whole, *halves = (np.exp((ratios * edges)[part].sum((1, 2)) / (edges[part].sum((1, 2)) + 1)) for part in parts)
    return whole * enough * (np.min(halves, 0) > _LEAST_JUMP_IN_A_HALF)
