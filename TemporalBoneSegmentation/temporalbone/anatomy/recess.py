"""The facial recess: the gap between the facial nerve and the chorda tympani, through which an implant goes in."""

import numpy as np

from ..imaging.geometry import Array
from ..imaging.masks import nearest_pair_mm

_LEVEL_MM = 0.3  # The chorda's points this near to the level count as on it. A guess.
_BELOW_ITS_END_MM = 0.5  # The level keeps this far under the chorda's upper end. A guess.
_FURTHEST_BELOW_THE_WINDOW_MM = 3.5  # A chorda that ends lower gives no width. A guess.


def recess_width_mm(nerve_mm: Array, chorda_mm: Array, window_mm: Array) -> Array | None:
    """The gap's two ends, at the round window's level or, if the chorda leaves the bone below that, just before."""
    level_mm = min(window_mm[2], chorda_mm[:, 2].max() - _BELOW_ITS_END_MM)
    at_the_level = chorda_mm[np.abs(chorda_mm[:, 2] - level_mm) < _LEVEL_MM]
    if level_mm < window_mm[2] - _FURTHEST_BELOW_THE_WINDOW_MM or not len(at_the_level):
        return None
    return nearest_pair_mm(nerve_mm, at_the_level)
