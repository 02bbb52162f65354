"""How thick a scan's slices really are, judged from the image. Thick ones are often saved on a fine grid."""

import numpy as np
from scipy.special import erfinv

from ..imaging.geometry import NEIGHBOUR_STEPS, Array, Volume, apply
from .field import DEEPEST_MM, FieldOfView
from .reduction import HIGHEST_HU

# The rise across an edge within a short step is set against that within a long one. These six are guesses.
_SHORT_MM = 0.45
_LONGEST_SHORT_MM = 1.6
_LONG_MM = 4.0
_STEEPEST_PERCENTILE = 99.5
_SAMPLES = 12000
_FEWEST_SAMPLES = 1000

_BLUR_PER_THICKNESS = 0.65  # Measured on real CT: 0.40 mm for slices of 0.625 mm, and 0.82 mm for 1.25.
# A soft kernel alone makes slices look thicker than they are, by up to this factor and this much more. Two guesses.
_KERNEL_FACTOR = 1.3
_KERNEL_MM = 0.45
# Slices add a blur of 0.29 of their thickness across themselves, and 0.5 once interpolated. This lies between.
_EXTRA_BLUR_PER_THICKNESS = 0.4


def hidden_thickness_mm(hu: Volume, field: FieldOfView, radius_mm: float, stated_mm: float) -> float:
    """How thick the slices look within a ball about the origin, if that is well over what is stated. Otherwise 0."""
    blurs = blurs_mm(hu, field, radius_mm) or [0.0]
    surely_mm = max(max(blurs) / _BLUR_PER_THICKNESS, repeated_slices_mm(hu))
    if surely_mm <= _KERNEL_FACTOR * stated_mm + _KERNEL_MM:
        return 0.0
    return round(max(surely_mm, (max(blurs) ** 2 - min(blurs) ** 2) ** 0.5 / _EXTRA_BLUR_PER_THICKNESS), 1)


def blurs_mm(hu: Volume, field: FieldOfView, radius_mm: float) -> list[float]:
    """The standard deviation of the blur in each direction in which it can be measured.

    Bone has sharp edges that face every way. Across the steepest of them, the share of the whole rise that lies
    within one short step tells the blur, whatever the contrast.
    """
    cube = np.random.default_rng(0).uniform(-radius_mm, radius_mm, (2 * _SAMPLES, 3))
    places_mm = cube[np.linalg.norm(cube, axis=1) < radius_mm]
    places_mm = places_mm[field.depth_mm(places_mm) >= DEEPEST_MM]
    if len(places_mm) < _FEWEST_SAMPLES:
        return []
    index = np.rint(apply(hu.grid.mm_to_index, places_mm)).astype(int)
    blurs = []
    for direction in NEIGHBOUR_STEPS:
        step_mm = np.linalg.norm(hu.index_to_mm[:3, :3] @ direction)
        if step_mm <= _LONGEST_SHORT_MM:
            short, long = (int(np.ceil(length_mm / step_mm)) for length_mm in (_SHORT_MM, _LONG_MM))
            share = _rise(hu, index, short * direction) / (_rise(hu, index, long * direction) + 1e-6)
            blurs.append(float(short * step_mm / (8**0.5 * erfinv(np.clip(share, 0.05, 0.999)))))
    return blurs


def _rise(hu: Volume, index: Array, lag: Array) -> float:
    before, after = (
        hu.array[tuple(np.clip(index + shift, 0, np.subtract(hu.grid.shape, 1)).T)].clip(max=HIGHEST_HU)
        for shift in (-(lag // 2), lag - lag // 2)
    )
    return float(np.percentile(np.abs(after - before), _STEEPEST_PERCENTILE))


def repeated_slices_mm(hu: Volume) -> float:
    """The distance between slices that differ, along the axis where it is greatest."""
    distances = []
    for axis, spacing_mm in enumerate(hu.grid.spacing_mm):
        slices = np.moveaxis(hu.array, axis, 0)[:, ::3, ::3]
        new = np.flatnonzero((slices[1:] != slices[:-1]).any((1, 2)))
        distances.append(spacing_mm * (np.median(np.diff(new)) if len(new) > 2 else 1))
    return float(max(distances))
