"""Search the straight paths from the mastoid's cortex, through the facial recess, to the round window."""

import numpy as np
from scipy.spatial import KDTree

from ...anatomy.cortex import LONGEST_PATH_MM
from ...imaging.geometry import Array, thin
from ...structures import CHORDA_TYMPANI, FACIAL_NERVE
from .clearance import DRILL_MM, MARGINS, Obstacles

USUAL_DEPTH_MM = 28.0  # A path that meets no cortex is given this length. A guess.
# The recess goes on above the place where the chorda leaves the bone, up to the incus's buttress. How far is a guess.
_ABOVE_THE_CHORDA_MM = np.arange(0, 2.1, 0.25)
_ACROSS_THE_RECESS = np.linspace(0.1, 0.9, 17)  # Paths are tried at these shares of the way from chorda to nerve.
_LEVEL_MM = 0.25
_MASTOID_SEGMENT_Y_MM = 2.0  # In the atlas frame, the nerve behind this borders the recess. A guess.
_SEARCH_SPACING_MM = 0.25
_WITHIN_REACH_MM = 5.0  # What lies further from every path is left out of the search. A guess.
_FINER_STEPS_MM = (0.1, 0.04)


def best_direction(obstacles: Obstacles) -> Array | None:
    """The direction whose tightest margin is the widest. It points outwards from the target, in the atlas frame."""
    aims_mm = _recess_mm(obstacles.surfaces_mm[FACIAL_NERVE], obstacles.surfaces_mm[CHORDA_TYMPANI])
    if not len(aims_mm):
        return None
    offsets_mm = [thin(each, _SEARCH_SPACING_MM) - obstacles.target_mm for each in obstacles.surfaces_mm.values()]
    points_mm = np.vstack(offsets_mm).astype(np.float32)
    margins_mm = np.array([MARGINS[each].needed_mm for each in obstacles.surfaces_mm], np.float32)
    needed_mm = np.repeat(margins_mm, [len(each) for each in offsets_mm])

    def best_of(aims_mm: Array) -> Array:
        directions = _unit(aims_mm - obstacles.target_mm)
        near = _near_any(points_mm, directions)
        return np.asarray(aims_mm[_spare_mm(points_mm[near], needed_mm[near], directions).argmax()])

    aim_mm = best_of(aims_mm)
    for step_mm in _FINER_STEPS_MM:
        aim_mm = best_of(aim_mm + step_mm * (np.indices((5, 5, 5)).reshape(3, -1).T - 2))
    return _unit(aim_mm - obstacles.target_mm)


def _recess_mm(nerve_mm: Array, chorda_mm: Array) -> Array:
    """Points between the chorda and the nerve, level by level."""
    nerve_mm = nerve_mm[nerve_mm[:, 1] > _MASTOID_SEGMENT_Y_MM]
    if not len(nerve_mm):
        return np.empty((0, 3))
    levels = np.floor(chorda_mm[:, 2] / _LEVEL_MM)
    line_mm = np.array([chorda_mm[levels == level].mean(0) for level in np.unique(levels)])
    line_mm = np.vstack([line_mm, line_mm[-1] + np.outer(_ABOVE_THE_CHORDA_MM, (0, 0, 1))])
    beside_mm = nerve_mm[KDTree(nerve_mm * (1, 1, 5)).query(line_mm * (1, 1, 5))[1]]
    return np.asarray(line_mm + _ACROSS_THE_RECESS[:, None, None] * (beside_mm - line_mm)).reshape(-1, 3)


def _unit(vectors: Array) -> Array:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=-1, keepdims=True))


def _near_any(offsets_mm: Array, directions: Array) -> Array:
    """The indices of the points that some path may come within reach of, and the nearest ones in any case."""
    ranges_mm = np.linalg.norm(offsets_mm, axis=1)
    bearings = offsets_mm / ranges_mm[:, None].clip(1e-6)
    # The paths lie in a cone around any one of them. That rules out most points, for which a search is slowest.
    middle = directions[len(directions) // 2]
    spread = np.linalg.norm(directions - middle, axis=1).max()
    from_middle_mm = np.linalg.norm(bearings - middle, axis=1) * ranges_mm
    maybe = np.flatnonzero(from_middle_mm - spread * ranges_mm <= max(_WITHIN_REACH_MM, from_middle_mm.min()))
    apart_mm = KDTree(directions).query(bearings[maybe])[0] * ranges_mm[maybe]
    return maybe[apart_mm <= max(_WITHIN_REACH_MM, apart_mm.min())]


def _spare_mm(offsets_mm: Array, needed_mm: Array, directions: Array) -> Array:
    """For each direction, the least by which a clearance passes what it needs."""
    squares = np.square(offsets_mm).sum(1)
    spare = []
    for direction in directions.astype(np.float32):
        along = offsets_mm @ direction
        reached = along.clip(0, LONGEST_PATH_MM)
        spare.append((np.sqrt((squares - reached * (2 * along - reached)).clip(0)) - needed_mm).min())
    return np.array(spare) - DRILL_MM / 2
