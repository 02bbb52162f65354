"""What the rules of anatomy share. Each mends one structure's probabilities, and says what it added."""

from dataclasses import dataclass

import numpy as np

from ..doubt import NO_DOUBT, Doubt
from ..imaging.geometry import Array, Volume
from ..imaging.tubes import outside_balls_mm

SOLID_BONE_HU = 1400.0
"""A canal, however narrow or blurred, darkens its voxels below this."""


@dataclass(frozen=True, eq=False)
class Mended:
    probability: Volume
    inferred: Doubt = NO_DOUBT
    """What was drawn against the evidence, and where."""


def with_balls(probability: Volume, centres_mm: Array, radius_mm: float) -> Volume:
    """Raised so that it passes one half at the balls' surface, over a slope two voxels wide."""
    voxel_mm = float(probability.grid.spacing_mm.max())
    outside_mm = outside_balls_mm(probability.grid, np.c_[centres_mm, np.full(len(centres_mm), radius_mm)], voxel_mm)
    return probability.having(np.maximum(probability.array, (0.5 - outside_mm / (2 * voxel_mm)).clip(0, 1)))
