"""Faults of scanning and saving, as edits to a simulated scan. Its first array axis runs across the slices."""

import numpy as np
from scipy import ndimage

from temporalbone.imaging.geometry import Array, Volume, apply
from temporalbone.imaging.masks import voxels_mm
from temporalbone.structures import FACIAL_NERVE, INNER_EAR

_PADDINGS = (-3024, -2000, -1024, 0)


def _some_slice_through(label: int, scan: Volume, truth: Volume, rng: np.random.Generator, shares=(0.2, 0.8)) -> int:
    slices = apply(scan.grid.mm_to_index, voxels_mm(truth.having(truth.array == label)))[:, 0]
    return round(np.quantile(slices, rng.uniform(*shares)))


def _slices_in(thickness_mm: float, scan: Volume) -> int:
    return max(1, round(thickness_mm / scan.grid.spacing_mm[0]))


def padded_below(scan: Volume, truth: Volume, rng: np.random.Generator) -> Array:
    values = scan.array.copy()
    values[: _some_slice_through(FACIAL_NERVE.label, scan, truth, rng, (0.1, 0.4))] = rng.choice(_PADDINGS)
    return values


def round_field(scan: Volume, truth: Volume, rng: np.random.Generator) -> Array:
    """The edge of the field passes 9 to 16 mm from the labyrinth's middle."""
    centre = apply(scan.grid.mm_to_index, voxels_mm(truth.having(truth.array == INNER_EAR.label)).mean(0))
    radius_mm = rng.uniform(25, 90)
    angle = rng.uniform(0, 2 * np.pi)
    axis_mm = (radius_mm - rng.uniform(9, 16)) * np.array([np.cos(angle), np.sin(angle)])
    offsets_mm = (np.moveaxis(np.indices(scan.grid.shape[1:]), 0, -1) - centre[1:]) * scan.grid.spacing_mm[1:]
    return np.where(np.linalg.norm(offsets_mm - axis_mm, axis=-1) < radius_mm, scan.array, rng.choice(_PADDINGS))


def thick_slices_resampled(scan: Volume, truth: Volume, rng: np.random.Generator) -> Array:
    """Slices of 2 to 4 mm, put on the fine grid by nearest, linear or cubic interpolation."""
    count = _slices_in(rng.uniform(2, 4), scan)
    thick = ndimage.uniform_filter1d(scan.array.astype(np.float32), count, axis=0)[count // 2 :: count]
    where = (np.arange(len(scan.array)) - count // 2) / count
    order = rng.choice([0, 1, 3])
    weights = [ndimage.map_coordinates(row, [where], order=order, mode="nearest") for row in np.eye(len(thick))]
    return np.tensordot(np.transpose(weights), thick, 1)


def thick_slices_overlapping(scan: Volume, truth: Volume, rng: np.random.Generator) -> Array:
    return ndimage.uniform_filter1d(scan.array.astype(np.float32), _slices_in(rng.uniform(2.5, 4), scan), axis=0)


def step(scan: Volume, truth: Volume, rng: np.random.Generator) -> Array:
    """The patient moves by 1 to 2.5 mm between two slices."""
    first = _some_slice_through(INNER_EAR.label, scan, truth, rng)
    angle = rng.uniform(0, 2 * np.pi)
    shift = rng.uniform(1, 2.5) * np.array([0, np.cos(angle), np.sin(angle)]) / scan.grid.spacing_mm
    values = scan.array.copy()
    values[first:] = ndimage.shift(values[first:], shift.round(), order=0, mode="nearest")
    return values


def lost_slices(scan: Volume, truth: Volume, rng: np.random.Generator) -> Array:
    """1.5 to 3 mm of slices are gone, and the rest have closed up."""
    first = _some_slice_through(INNER_EAR.label, scan, truth, rng)
    return np.delete(scan.array, np.s_[first : first + _slices_in(rng.uniform(1.5, 3), scan)], axis=0)


def blank_slices(scan: Volume, truth: Volume, rng: np.random.Generator) -> Array:
    first = _some_slice_through(INNER_EAR.label, scan, truth, rng)
    values = scan.array.copy()
    values[first : first + _slices_in(rng.uniform(0.5, 2), scan)] = rng.choice(_PADDINGS)
    return values


def clipped(scan: Volume, truth: Volume, rng: np.random.Generator) -> Array:
    return scan.array.clip(-1000, rng.uniform(500, 1400))


def noisy(scan: Volume, truth: Volume, rng: np.random.Generator) -> Array:
    in_field = scan.array != scan.array[0, 0, 0]
    return scan.array + in_field * rng.normal(0, rng.uniform(250, 500), scan.array.shape)


FAULTS = {
    fault.__name__.replace("_", " "): fault
    for fault in (
        padded_below,
        round_field,
        thick_slices_resampled,
        thick_slices_overlapping,
        step,
        lost_slices,
        blank_slices,
        clipped,
        noisy,
    )
}
