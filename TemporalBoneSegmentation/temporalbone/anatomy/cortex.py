"""Where a straight path leaves the mastoid. It needs no torch, so that Slicer can keep a dragged entry there."""

from collections.abc import Callable

import numpy as np

from ..imaging.geometry import Array
from ..structures import BONE_HU

LONGEST_PATH_MM = 45.0  # The cortex lies no further than this from the round window. A guess.
_SHALLOWEST_CORTEX_MM = 15.0  # Bone that is nearer to the round window is no cortex. A guess.


def cortex_depth_mm(hu_at: Callable[[Array], Array], target_mm: Array, direction: Array) -> float | None:
    """Where the path leaves the last bone. None if there is none, as in a mastoid that has been drilled.

    `hu_at` gives the scan's values at points, and NaN outside it.
    """
    depths_mm = np.arange(_SHALLOWEST_CORTEX_MM, LONGEST_PATH_MM, 0.1)
    in_bone = hu_at(target_mm + depths_mm[:, None] * direction) > BONE_HU
    return float(depths_mm[in_bone][-1]) if in_bone.any() else None
