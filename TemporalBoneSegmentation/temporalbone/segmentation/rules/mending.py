"""What the rules of anatomy share. Each mends one structure's probabilities, and says what it added."""

from dataclasses import dataclass

import numpy as np

from ...anatomy.doubt import NO_DOUBT, Doubt
from ...imaging.geometry import Array, Volume, apply
from ...imaging.paths import Paths
from ...imaging.tubes import evenly_spaced, outside_balls_mm

# All of these limits are guesses.
CLEAR_AIR_HU = -550.0  # Under this, a voxel is air even beside a thin nerve.
SOLID_BONE_HU = 1400.0  # A canal, however narrow or blurred, darkens its voxels below this.
SURE = 0.7  # Over this probability, a structure needs no mending.
UNSEEN = 0.25  # What is drawn at a lower probability was not seen, and is said to be inferred.
NO_NERVE = 0.002  # Where a nerve is less likely than this, there is no canal to follow.
CENTRING_BLUR_MM = 0.3  # This blur draws a traced line to the middle of its structure.
_COST_PER_MM = 0.05  # Even a certain voxel costs this, so that the shortest of equally likely ways is taken.


@dataclass(frozen=True, eq=False)
class Mended:
    probability: Volume
    inferred: Doubt = NO_DOUBT
    """What was drawn against the evidence, and where."""


def cost_per_mm(probabilities: Array) -> Array:
    return _COST_PER_MM - np.log(probabilities.clip(max=1))


def balls_at(centres_mm: Array, radius_mm: float) -> Array:
    return np.c_[centres_mm, np.full(len(centres_mm), radius_mm)]


def with_balls(probability: Volume, centres_mm: Array, radius_mm: float) -> Volume:
    """Raise the probability so that it passes one half at the balls' surface, over a slope two voxels wide."""
    voxel_mm = float(probability.grid.spacing_mm.max())
    outside_mm = outside_balls_mm(probability.grid, balls_at(centres_mm, radius_mm), voxel_mm)
    return probability.having(np.maximum(probability.array, (0.5 - outside_mm / (2 * voxel_mm)).clip(0, 1)))


def likeliest_line_mm(probability: Volume, index: Array, start: int, ends: Array, step_mm: float) -> Array | None:
    """The line runs through the voxels of `index`, from row `start` to the easiest of the rows `ends` to reach."""
    paths = Paths.through(index, cost_per_mm(probability.array[tuple(index.T)]), probability.grid.spacing_mm, start)
    if not 0 < paths.costs[ends].min(initial=np.inf) < np.inf:
        return None
    route = paths.to(int(ends[paths.costs[ends].argmin()]))
    return evenly_spaced(apply(probability.index_to_mm, index[route]), step_mm)
