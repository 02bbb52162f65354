"""Where the vessels' outlines end: the carotid at two planes, and the jugular bulb at its bony wall."""

import numpy as np
from scipy import ndimage

from ...imaging.geometry import Array, Volume
from ...structures import BONE_HU, MOSTLY_AIR_HU
from .mending import Mended

# Plain CT does not show where the artery goes outside its canal, so the network's own ends are arbitrary. The lower
# plane lies where the canal opened in three real ears, 14 to 16 mm under the labyrinth's centre. The other crosses the
# horizontal part, at the mean of where the four source ears' labels end.
_LOWEST_Z_MM = -16.0
_ALONG_THE_HORIZONTAL_PART = np.array([0.75, -0.66, 0.0])
_FURTHEST_MM = 26.0
_FADE_MM = 0.5  # The probability falls from all to nothing within this on each side, so that the cut face is flat.

WALL_REACH_VOXELS = 7  # The bulb's wall is sought this far, which is 3.5 mm on the wide network's grid. A guess.
_FILLED = 0.9


def carotid_between_its_ends(probability: Volume) -> Mended:
    points_mm = probability.grid.points_mm()
    inside_mm = np.minimum(points_mm[..., 2] - _LOWEST_Z_MM, _FURTHEST_MM - points_mm @ _ALONG_THE_HORIZONTAL_PART)
    most = (0.5 + inside_mm / (2 * _FADE_MM)).clip(0, 1)
    return Mended(probability.having(np.minimum(probability.array, most.astype(np.float32))))


def bulb_to_its_wall(probability: Volume, hu: Volume) -> Mended:
    """On the side of the facial nerve, all soft tissue up to the bone is vein.

    Medially, cranial nerves share the foramen. The grid's last axis runs from lateral to medial.
    """
    soft = (hu.array > MOSTLY_AIR_HU) & (hu.array < BONE_HU)
    from_the_bulb = _steps_through(soft, probability.array > 0.5, towards=-1)
    from_the_wall = _steps_through(soft, hu.array >= BONE_HU, towards=1)
    between = ndimage.binary_opening(from_the_bulb + from_the_wall <= WALL_REACH_VOXELS, np.ones((2, 2, 1)))
    filled = ndimage.gaussian_filter((between | (probability.array > 0.5)) * np.float32(_FILLED), 0.6)
    return Mended(probability.having(np.where(between, np.maximum(probability.array, filled), probability.array)))


def _steps_through(passable: Array, start: Array, towards: int) -> Array:
    """How many steps along the last axis each passable voxel lies from a start. It is infinite beyond the reach."""
    steps = np.full(start.shape, np.inf)
    front = start
    for step in range(1, WALL_REACH_VOXELS):
        front = ndimage.shift(front, (0, 0, towards), order=0) & passable & ~start
        steps[front] = step
    return steps
