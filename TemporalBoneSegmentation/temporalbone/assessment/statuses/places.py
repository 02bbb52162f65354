"""Words for where on a structure a doubt lies."""

import numpy as np

from ...anatomy.doubt import middle_of
from ...atlas.atlas import Atlas
from ...imaging.geometry import Array

_NEAR_MM = 3.5  # A doubt this near to a landmark is placed by it. A guess.
_PARTS = (("lateral", "medial"), ("front", "back"), ("lower", "upper"))  # They name the ends of the atlas's axes.


def where(points_mm: Array, structure_mm: Array, atlas: Atlas) -> str:
    """Name the place by a landmark, if one is near the middle of the points, or else by the part of the structure."""
    middle_mm = middle_of(points_mm)
    gap_mm, name = min((np.linalg.norm(point - middle_mm), name) for name, point in atlas.landmarks_mm.items())
    if gap_mm < _NEAR_MM:
        return f"near the {name}"
    offset_mm = middle_mm - structure_mm.mean(0)
    axis = np.abs(offset_mm).argmax()
    return f"in its {_PARTS[axis][int(offset_mm[axis] > 0)]} part"
