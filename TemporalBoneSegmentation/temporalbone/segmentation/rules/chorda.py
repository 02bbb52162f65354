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
from .mending import CLEAR_AIR_HU, Mended, with_balls

# Model-labelled on the source ears, in the atlas frame.
_REGION = Bounds((-13.0, -3.0, -19.0), (-1.0, 11.0, -2.0))
_EXIT_REACH_MM = 2.5

_SPACING_MM = 0.2
_RADIUS_MM = 0.25
_AT_THE_NERVE_MM = 0.3
_USUAL_COURSE_PROBABILITY = 0.04
_USUAL_COURSE_SPREAD_MM = 1.0
_IMPASSABLE = 0.002
_FAINTEST_SEEN = 0.1
_COST_PER_MM_OF_AIR = 3.0
_REWARD_PER_MM_OF_DESCENT = 3.5
_REWARD_PER_MM_AT_THE_TOP = np.array([0, -2.0, 1.0])
"""Forwards, towards the eardrum, and upwards. The median simulated chorda then ends at its true height."""
_SHORTEST_MM = 3.0
_SEEN = 0.25
_LONGEST_UNSEEN_MM = 2.5
_CURVE_DEGREE = 5


def traced_chorda(probability: Volume, hu: Volume, nerve_mm: Array) -> Mended | None:
    """All in the atlas frame. `nerve_mm` is the facial nerve's surface. None if nothing of it was seen."""
    seen = resample(probability, _REGION.grid(_SPACING_MM), padding="zeros")
    nerve_mm = nerve_mm[nerve_mm[:, 2] < _REGION.high_mm[2]]
    if seen.array.max() < _FAINTEST_SEEN or not len(nerve_mm):
        return None
    route_mm = _cheapest_route_mm(seen, hu, nerve_mm)
    if route_mm is None or length_mm(route_mm) < _SHORTEST_MM:
        return None
    line_mm = _smoothed_mm(route_mm, at_points(seen, route_mm))
    drawn = with_balls(seen.having(np.zeros_like(seen.array)), line_mm, _RADIUS_MM)
    return Mended(drawn, Doubt(_what_was_inferred(at_points(seen, route_mm) < _SEEN, length_mm(line_mm))))


def _usual_course_mm(nerve_mm: Array) -> Array:
    branch_mm = nerve_mm[np.abs(nerve_mm[:, 2] - nerve_mm[:, 2].min() - BRANCH_MEAN_MM).argsort()[:100]].mean(0)
    return course_mm(branch_mm)


def _cheapest_route_mm(seen: Volume, hu: Volume, nerve_mm: Array) -> Array | None:
    """From the nerve, or the skull's base, up to the middle ear.

    Both ends are chosen together with the way between them, so that a speck near the exit cannot draw it aside.
    """
    usual_mm = _usual_course_mm(nerve_mm)
    off_course_mm = outside_balls_mm(seen.grid, np.c_[usual_mm, np.zeros(len(usual_mm))], 3 * _USUAL_COURSE_SPREAD_MM)
    likelihood = seen.array + _USUAL_COURSE_PROBABILITY * np.exp(-0.5 * (off_course_mm / _USUAL_COURSE_SPREAD_MM) ** 2)
    index = indices_of(likelihood > _IMPASSABLE)
    points_mm = apply(seen.index_to_mm, index)
    z_mm = points_mm[:, 2]
    cost = -np.log(likelihood[tuple(index.T)].clip(max=0.95)) + _COST_PER_MM_OF_AIR * (
        at_points(hu, points_mm) < CLEAR_AIR_HU
    )
    from_exit_mm = np.linalg.norm(points_mm - EXIT_MM, axis=1)
    as_the_top = 0.5 * (from_exit_mm / _USUAL_COURSE_SPREAD_MM) ** 2 - points_mm @ _REWARD_PER_MM_AT_THE_TOP
    as_the_top[from_exit_mm > _EXIT_REACH_MM] = np.inf
    at_the_nerve = np.isfinite(KDTree(nerve_mm).query(points_mm, distance_upper_bound=_AT_THE_NERVE_MM)[0])

    downwards = Paths.from_best_start(index, cost, seen.grid.spacing_mm, as_the_top)
    above_foramen_mm = z_mm - nerve_mm[:, 2].min()
    too_high = 0.5 * ((above_foramen_mm - BRANCH_MEAN_MM).clip(0) / BRANCH_DEVIATION_MM) ** 2
    worth = downwards.costs + _REWARD_PER_MM_OF_DESCENT * z_mm + too_high
    worth[~(at_the_nerve | (above_foramen_mm < 0))] = np.inf
    if np.isinf(worth.min()):
        return None
    route = downwards.to(int(worth.argmin()))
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
    if unseen.mean() * line_mm > _LONGEST_UNSEEN_MM:
        return f"{unseen.mean() * line_mm:.1f} mm of its course was not seen and is inferred"
    return ""
