"""Trace the facial nerve through its probabilities, so that it is one piece, of a plausible width, and not in air."""

from collections.abc import Iterator

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from ...anatomy.doubt import Doubt
from ...anatomy.nerve_course import stretches
from ...atlas.atlas import Atlas
from ...imaging.geometry import Array, Volume, apply
from ...imaging.masks import indices_of, voxels_mm
from ...imaging.paths import Paths
from ...imaging.resampling import at_points, smooth
from ...imaging.tubes import evenly_spaced, outside_balls_mm
from ...structures import FACIAL_NERVE
from .mending import (
    CENTRING_BLUR_MM,
    CLEAR_AIR_HU,
    NO_NERVE,
    SOLID_BONE_HU,
    UNSEEN,
    Mended,
    balls_at,
    cost_per_mm,
    with_balls,
)

# All of these limits and weights are guesses.
_COST_PER_MM_OF_AIR = 10.0
_REWARD_PER_MM_OF_DESCENT = 3.0  # The trace goes on across a gap, if what lies beyond is long enough to pay for it.
_NEAR_THE_FUNDUS_MM = 4.0  # A nerve that is not seen this near to the fundus is not traced.
_WIDEST_RADIUS_MM = 2.2  # The nerve is cut back to within this of its line.
_NARROW = 0.6  # Under this blurred probability at its centre line, the nerve is thinner than about 0.9 mm.
_LEAST_RADIUS_MM = 0.5  # There it is widened to this radius.
_LONGEST_UNREMARKED_MM = 0.8  # A longer stretch that was not seen is flagged, or not bridged if it is solid bone.
_ABOUT_AS_LIKELY = 0.35  # A second course of this probability is a rival.
_FURTHEST_RIVAL_MM = 6.0  # It is sought this far from the line.
_SHORTEST_RIVAL_MM = 2.0  # It is flagged if it runs beside the line for longer than this.
_STEP_MM = 0.2
_END_STEPS = 4  # The line starts and ends on the nerve's surface, where it must not be widened.


def traced(probability: Volume, hu: Volume, atlas: Atlas) -> Mended:
    """Both volumes are on one grid of the atlas frame. A nerve that cannot be followed is left as it was seen."""
    likely = probability.array > 0.5
    if not likely.any():
        return Mended(probability)
    dry_specimen = np.median(hu.array[likely]) < CLEAR_AIR_HU
    air = (hu.array < CLEAR_AIR_HU) & ~dry_specimen
    seen = probability.having(probability.array * ~air)
    blurred = smooth(seen, CENTRING_BLUR_MM)
    line_mm = _cheapest_line_mm(seen, blurred, air, atlas)
    if line_mm is None:
        return Mended(seen)

    unseen = at_points(seen, line_mm) < UNSEEN
    if (unseen & (at_points(hu, line_mm) > SOLID_BONE_HU)).sum() * _STEP_MM > _LONGEST_UNREMARKED_MM:
        return Mended(seen)
    course = balls_at(line_mm[::4], _WIDEST_RADIUS_MM)
    along_course = seen.having(seen.array * (outside_balls_mm(seen.grid, course) < 0))
    between_the_ends = line_mm[_END_STEPS:-_END_STEPS]
    narrow_mm = between_the_ends[at_points(blurred, between_the_ends) < _NARROW]
    widened = with_balls(along_course, narrow_mm, _LEAST_RADIUS_MM)
    bridges = stretches(line_mm, unseen, _LONGEST_UNREMARKED_MM, atlas, "was not seen and is inferred")
    doubt = Doubt.joined([*bridges, *_rival(seen, line_mm, atlas)])
    return Mended(widened.having(widened.array * ~air), doubt)


def _cheapest_line_mm(seen: Volume, blurred: Volume, air: Array, atlas: Atlas) -> Array | None:
    """The line runs from the fundus as far down as the evidence leads, which must be near the stylomastoid foramen."""
    index = indices_of(blurred.array > NO_NERVE)
    voxels = tuple(index.T)
    points_mm = apply(seen.index_to_mm, index)
    likely = seen.array[voxels] > 0.5
    from_fundus_mm = np.where(likely, np.linalg.norm(points_mm - atlas.places.fundus_mm, axis=1), np.inf)
    if not likely.any() or from_fundus_mm.min() > _NEAR_THE_FUNDUS_MM:
        return None
    cost = cost_per_mm(blurred.array[voxels]) + _COST_PER_MM_OF_AIR * air[voxels]
    paths = Paths.through(index, cost, seen.grid.spacing_mm, int(from_fundus_mm.argmin()))
    end = int(np.where(likely, paths.costs + _REWARD_PER_MM_OF_DESCENT * points_mm[:, 2], np.inf).argmin())
    foramen = "stylomastoid foramen"
    if points_mm[end, 2] - atlas.landmarks_mm[foramen][2] > FACIAL_NERVE.expected.passes_mm[foramen]:
        return None
    return evenly_spaced(ndimage.gaussian_filter1d(points_mm[paths.to(end)], 2, axis=0, mode="nearest"), _STEP_MM)


def _rival(seen: Volume, line_mm: Array, atlas: Atlas) -> Iterator[Doubt]:
    """A doubt for each stretch where the network saw a second course beside the one that was taken."""
    gaps_mm, beside = KDTree(line_mm).query(voxels_mm(seen.having(seen.array > _ABOUT_AS_LIKELY)))
    apart = (gaps_mm > _WIDEST_RADIUS_MM) & (gaps_mm < _FURTHEST_RIVAL_MM)
    accompanied = ndimage.binary_closing(np.isin(np.arange(len(line_mm)), beside[apart]), iterations=3)
    fault = "has a second course beside it that is about as likely"
    return stretches(line_mm, accompanied, _SHORTEST_RIVAL_MM, atlas, fault)
