"""Join the incus to the stapes across its lenticular process, which is thinner than most scanners resolve."""

import numpy as np

from ..doubt import Doubt
from ..imaging.geometry import Volume, length_mm
from ..imaging.masks import nearest_pair_mm, voxels_mm
from ..imaging.resampling import at_points
from .mending import Mended, with_balls

_TOUCHING_MM = 0.3
_LONGEST_PROCESS_MM = 1.2
"""A wider gap is left open: the long process may be eroded, or the joint dislocated."""
_ABSENT = 0.08
_INFERRED = 0.25
"""Of the least probability across the gap: under the first it stays open, and under the second the user is told."""
_RADIUS_MM = 0.2


def joined_to_stapes(incus: Volume, stapes: Volume) -> Mended:
    """The incus. What is inferred is worded for the stapes, since it casts no doubt on the incus's body."""
    incus_mm, stapes_mm = (voxels_mm(each.having(each.array > 0.5)) for each in (incus, stapes))
    if not len(incus_mm) or not len(stapes_mm):
        return Mended(incus)
    ends_mm = nearest_pair_mm(stapes_mm, incus_mm)
    line_mm = np.linspace(ends_mm[0], ends_mm[1], 13)
    evidence = (at_points(incus, line_mm) + at_points(stapes, line_mm)).min()
    if not _TOUCHING_MM < length_mm(ends_mm) <= _LONGEST_PROCESS_MM or evidence < _ABSENT:
        return Mended(incus)
    inferred = "its joint with the incus was barely seen and is inferred" if evidence < _INFERRED else ""
    return Mended(with_balls(incus, line_mm[2:], _RADIUS_MM), Doubt(inferred))
