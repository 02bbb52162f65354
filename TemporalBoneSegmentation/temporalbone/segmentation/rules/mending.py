"""What the rules of anatomy share. Each mends one structure's probabilities, and says what it added."""

from dataclasses import dataclass

import numpy as np

from ...anatomy.doubt import NO_DOUBT, Doubt
from ...imaging.geometry import Array, Volume, apply
from ...imaging.paths import Paths
from ...imaging.tubes import evenly_spaced, outside_balls_mm

CLEAR_AIR_HU = -550.0
SOLID_BONE_HU = 1400.0
"""A canal, however narrow or blurred, darkens its voxels below this."""
_COST_PER_MM = 0.05
"""Of going where a structure is certain, so that the shortest of equally likely ways is taken."""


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


def likeliest_line_mm(probability: Volume, index: Array, start: int, ends: Array, step_mm: float) -> Array | None:
    """Through the voxels of `index`, from one of its rows to the easiest to reach of some others, if any can be."""
    cost_per_mm = _COST_PER_MM - np.log(probability.array[tuple(index.T)].clip(max=1))
    paths = Paths.through(index, cost_per_mm, probability.grid.spacing_mm, start)
    if not 0 < paths.costs[ends].min(initial=np.inf) < np.inf:
        return None
    route = paths.to(int(ends[paths.costs[ends].argmin()]))
    return evenly_spaced(apply(probability.index_to_mm, index[route]), step_mm)
