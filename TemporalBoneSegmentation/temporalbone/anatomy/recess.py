"""The facial recess: the gap between the facial nerve and the chorda tympani, through which an implant goes in."""

import numpy as np

from ..imaging.geometry import Array
from ..imaging.masks import nearest_pair_mm

_LEVEL_MM = 0.3
_BELOW_ITS_END_MM = 0.5
_FURTHEST_BELOW_THE_WINDOW_MM = 3.5


def recess_width_mm(nerve_mm: Array, chorda_mm: Array, window_mm: Array) -> Array | None:
    """Wall to wall, at the round window's level or, if the chorda leaves the bone below that, just before it does."""
    level_mm = min(window_mm[2], chorda_mm[:, 2].max() - _BELOW_ITS_END_MM)
    at_the_level = chorda_mm[np.abs(chorda_mm[:, 2] - level_mm) < _LEVEL_MM]
    if level_mm < window_mm[2] - _FURTHEST_BELOW_THE_WINDOW_MM or not len(at_the_level):
        return None
    return nearest_pair_mm(nerve_mm, at_the_level)
