"""Join the incus to the stapes along its long and lenticular processes, which many scanners barely resolve."""

import numpy as np

from ...anatomy.doubt import Doubt
from ...imaging.geometry import Array, Volume
from ...imaging.masks import indices_of, pieces_of
from ...imaging.resampling import at_points, resample
from .mending import SURE, UNSEEN, Mended, likeliest_line_mm, with_balls

_LONGEST_GAP_MM = 1.2  # A wider gap stays open: the long process may be eroded, or the joint dislocated. A guess.
_IMPASSABLE = 0.08  # The chain is not joined through a lower probability. A guess.
_STEP_MM = 0.1
_RADIUS_MM = 0.2  # The link is drawn with this radius. A guess.


def joined_to_stapes(incus: Volume, stapes: Volume) -> Mended:
    """Mend the incus. What is inferred is worded for the stapes, since it casts no doubt on the incus's body."""
    stapes = resample(stapes, incus.grid, padding="zeros")
    either = incus.having((incus.array + stapes.array).clip(max=1))
    line_mm = _cheapest_line_mm(either, incus.array > SURE, stapes.array > 0.5)
    if line_mm is None:
        return Mended(incus)
    seen = at_points(either, line_mm)
    faint_mm = line_mm[at_points(incus, line_mm) < SURE]
    if not len(faint_mm) or (seen < 0.5).sum() * _STEP_MM > _LONGEST_GAP_MM:
        return Mended(incus)
    inferred = "its joint with the incus was barely seen and is inferred" if seen.min() < UNSEEN else ""
    return Mended(with_balls(incus, faint_mm, _RADIUS_MM), Doubt(inferred))


def _cheapest_line_mm(either: Volume, incus: Array, stapes: Array) -> Array | None:
    """It starts in the incus's body, since a tip that is seen apart from the body joins nothing."""
    pieces, counts = pieces_of(incus)
    if not len(counts) or not stapes.any():
        return None
    passable = either.array > _IMPASSABLE
    index = indices_of(passable)
    body = np.flatnonzero(pieces[passable] == counts.argmax() + 1)
    start = body[np.linalg.norm(index[body] - index[body].mean(0), axis=1).argmin()]
    return likeliest_line_mm(either, index, start, np.flatnonzero(stapes[passable]), _STEP_MM)
