"""MONOCHROME1 says only how a scan is shown. Some exporters turn the values over to match, and some do not."""

import numpy as np

from ..imaging.geometry import Array
from .reduction import AIR_HU, some_values

_OFFSET_STEP = 1024  # Every usual intercept, and every usual way of turning values over, shifts by a multiple of it.
_BINS = 40


def with_bone_high(array: Array) -> Array:
    """The values as they are, or turned over so that air is near -1000. Padding is NaN, and stays so."""
    values = some_values(array)
    inner = values[(values > values.min()) & (values < values.max())] if values.size else values
    if not inner.size or not _is_turned_over(inner):
        return array
    shift = _OFFSET_STEP * round((AIR_HU + np.percentile(inner, 99.9)) / _OFFSET_STEP)
    return np.asarray(np.float32(shift - 1) - array)


def _is_turned_over(values: Array) -> bool:
    """Air and soft tissue each have one value, so they crowd at their end of the range. Bone trails off at its end."""
    counts = np.histogram(values, _BINS, tuple(np.percentile(values, (0.1, 99.9))))[0] ** 2.0
    return bool(np.average(np.linspace(0, 1, _BINS), weights=counts) > 0.5)
