"""Trace the chorda tympani as one line. Where the network saw little, its usual course leads the way."""

import numpy as np
from scipy.spatial import KDTree

from ...anatomy.doubt import Doubt
from ...atlas.chorda import BRANCH_DEVIATION_MM, BRANCH_MEAN_MM, EXIT_MM, course_mm
from ...imaging.geometry import Array, Bounds, Volume, apply, length_mm
from ...imaging.masks import indices_of
from ...imaging.paths import Paths
from ...imaging.resampling import at_points, resample
from ...imaging.tubes import evenly_spaced, outside_balls_mm
from .mending import CLEAR_AIR_HU, NO_NERVE, UNSEEN, Mended, balls_at, with_balls

# These two are model-labelled on the source ears, in the atlas frame.
_REGION = Bounds((-13.0, -3.0, -19.0), (-1.0, 11.0, -2.0))
_EXIT_REACH_MM = 2.5  # The chorda leaves the bone within this of its usual place.

_SPACING_MM = 0.2
_RADIUS_MM = 0.25  # Its diameter is 0.44 mm in 10.1155/2012/418650.
_AT_THE_NERVE_MM = 0.3  # A line that comes this near to the facial nerve has joined it. A guess.
_USUAL_COURSE_PROBABILITY = 0.04  # The usual course adds this to the network's probability. A guess.
_USUAL_COURSE_SPREAD_MM = 1.0  # The chorda strays from it with this standard deviation. A guess.
_FAINTEST_SEEN = 0.1  # No chorda is drawn unless the network gives it this somewhere. A guess.
_COST_PER_MM_OF_AIR = 3.0  # It keeps the line out of air cells. A guess.
_REWARD_PER_MM_OF_DESCENT = 3.5  # It draws the line down, across stretches that are faint. A guess.
# Its upper end is drawn forwards, towards the eardrum, and upwards, so that the median simulated chorda ends at its
# true height.
_REWARD_PER_MM_AT_THE_TOP = np.array([0, -2.0, 1.0])
_SHORTEST_MM = 3.0  # A shorter line is not drawn. A guess.
_LONGEST_UNREMARKED_MM = 2.5  # If more than this was not seen, the chorda is flagged. A guess.
_CURVE_DEGREE = 5  # The line is smoothed to a polynomial of this degree. A guess.


def traced_chorda(probability: Volume, hu: Volume, nerve_mm: Array) -> Mended | None:
    """All is in the atlas frame, and `nerve_mm` is the facial nerve's surface. None means that no chorda was seen."""
    seen = resample(probability, _REGION.grid(_SPACING_MM), padding="zeros")
    nerve_mm = nerve_mm[nerve_mm[:, 2] < _REGION.high_mm[2]]
    if seen.array.max() < _FAINTEST_SEEN or not len(nerve_mm):
        return None
    route_mm = _cheapest_route_mm(seen, hu, nerve_mm)
    if route_mm is None or length_mm(route_mm) < _SHORTEST_MM:
        return None
    line_mm = _smoothed_mm(route_mm, at_points(seen, route_mm))
    drawn = with_balls(seen.having(np.zeros_like(seen.array)), line_mm, _RADIUS_MM)
    return Mended(drawn, Doubt(_what_was_inferred(at_points(seen, route_mm) < UNSEEN, length_mm(line_mm))))


def _cheapest_route_mm(seen: Volume, hu: Volume, nerve_mm: Array) -> Array | None:
    """The route runs from the nerve, or the skull's base, up to the middle ear.

    Both ends are chosen together with the way between them, so that a speck near the exit cannot draw it aside.
    """
    branch_mm = nerve_mm[np.abs(nerve_mm[:, 2] - nerve_mm[:, 2].min() - BRANCH_MEAN_MM).argsort()[:100]].mean(0)
    off_course_mm = outside_balls_mm(seen.grid, balls_at(course_mm(branch_mm), 0.0), 3 * _USUAL_COURSE_SPREAD_MM)
    likelihood = seen.array + _USUAL_COURSE_PROBABILITY * np.exp(-0.5 * (off_course_mm / _USUAL_COURSE_SPREAD_MM) ** 2)
    index = indices_of(likelihood > NO_NERVE)
    points_mm = apply(seen.index_to_mm, index)
    z_mm = points_mm[:, 2]
    in_air = at_points(hu, points_mm) < CLEAR_AIR_HU
    cost = -np.log(likelihood[tuple(index.T)].clip(max=0.95)) + _COST_PER_MM_OF_AIR * in_air
    from_exit_mm = np.linalg.norm(points_mm - EXIT_MM, axis=1)
    top_costs = 0.5 * (from_exit_mm / _USUAL_COURSE_SPREAD_MM) ** 2 - points_mm @ _REWARD_PER_MM_AT_THE_TOP
    top_costs[from_exit_mm > _EXIT_REACH_MM] = np.inf
    at_the_nerve = np.isfinite(KDTree(nerve_mm).query(points_mm, distance_upper_bound=_AT_THE_NERVE_MM)[0])

    downwards = Paths.from_best_start(index, cost, seen.grid.spacing_mm, top_costs)
    above_foramen_mm = z_mm - nerve_mm[:, 2].min()
    too_high = 0.5 * ((above_foramen_mm - BRANCH_MEAN_MM).clip(0) / BRANCH_DEVIATION_MM) ** 2
    total_costs = downwards.costs + _REWARD_PER_MM_OF_DESCENT * z_mm + too_high
    total_costs[~(at_the_nerve | (above_foramen_mm < 0))] = np.inf
    if np.isinf(total_costs.min()):
        return None
    route = downwards.to(int(total_costs.argmin()))
    joins = np.flatnonzero(at_the_nerve[route] & (above_foramen_mm[route] < BRANCH_MEAN_MM + BRANCH_DEVIATION_MM))
    return evenly_spaced(points_mm[route[: joins[0] + 1 if len(joins) else None][::-1]], _SPACING_MM)


def _smoothed_mm(route_mm: Array, seen: Array) -> Array:
    """A gentle curve that keeps closest to what was seen, and to both ends."""
    along = np.linspace(-1, 1, len(route_mm))
    weights = np.sqrt(seen + _USUAL_COURSE_PROBABILITY)
    weights[[0, -1]] = 2
    powers = np.polynomial.legendre.legvander(along, _CURVE_DEGREE)
    fitted = powers @ np.linalg.lstsq(powers * weights[:, None], route_mm * weights[:, None], rcond=None)[0]
    return evenly_spaced(fitted, _RADIUS_MM / 2)


def _what_was_inferred(unseen: Array, line_mm: float) -> str:
    if unseen.mean() > 0.5:
        return f"its course is inferred more than seen: {unseen.mean():.0%} of its {line_mm:.0f} mm"
    if unseen.mean() * line_mm > _LONGEST_UNREMARKED_MM:
        return f"{unseen.mean() * line_mm:.1f} mm of its course was not seen and is inferred"
    return ""
