"""How noisy a scan is at the scale of the ear's small structures."""

import numpy as np

from ..imaging.geometry import Array, Volume
from ..imaging.resampling import at_points

_BALL_MM = 0.35 * np.vstack([np.zeros(3), np.eye(3), -np.eye(3)])  # It is about as wide as the facial nerve's core.
_APART_MM = 1.5  # Noise is independent at this distance along each axis, and shading is still the same.
_FEWEST_POINTS = 100
_MEDIAN_OF_A_DIFFERENCE = 0.954  # The median size of the difference between two standard normal values.


def noise_hu(hu: Volume, soft_tissue_mm: Array) -> float:
    """The standard deviation of a small ball's mean, at points that mostly lie in even tissue. 0 if they are few."""
    if len(soft_tissue_mm) < _FEWEST_POINTS:
        return 0.0
    here, there = (at_points(hu, soft_tissue_mm[:, None] + _BALL_MM + shift).mean(1) for shift in (0, _APART_MM))
    return float(np.median(np.abs(here - there))) / _MEDIAN_OF_A_DIFFERENCE
