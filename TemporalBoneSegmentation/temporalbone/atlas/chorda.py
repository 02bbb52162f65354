"""The usual course of the chorda tympani through the bone, in the atlas frame."""

import numpy as np
from numpy.typing import ArrayLike

from ..imaging.geometry import Array
from ..imaging.tubes import bezier

# Where it leaves the nerve, above the stylomastoid foramen (10.1007/s00276-012-0941-z).
BRANCH_MEAN_MM = 3.2
BRANCH_DEVIATION_MM = 1.8

# Model-labelled on the source ears.
EXIT_MM = np.array([-7.0, 0.9, -4.3])
BOWS_MM = np.array([(-1.7, 0, 0), (-1.7, 0, 0)])  # How far each of its two bends is drawn aside.
# Where the bends lie, as shares of the way from the branch to the exit on each axis.
_BENDS = np.array([(0.9, 0.2, 0.35), (1.15, 0.45, 0.85)])


def course_mm(branch_mm: Array, exit_mm: Array = EXIT_MM, bows_mm: ArrayLike = BOWS_MM) -> Array:
    """The chorda bows outwards, climbs beside the nerve, and then turns forwards."""
    return bezier([branch_mm, *(branch_mm + _BENDS * (exit_mm - branch_mm) + bows_mm), exit_mm], 40)
