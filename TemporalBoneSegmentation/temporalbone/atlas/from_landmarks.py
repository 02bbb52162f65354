"""Pose an ear, and tell its side, from landmarks that the user placed."""

from itertools import combinations

import numpy as np

from ..errors import UserError
from ..imaging.geometry import MIRROR, Array, Volume, apply, fit_rigid
from ..scans.reduction import value_range
from .atlas import Atlas
from .finder import LEAST_FIT, SIDE_MARGIN
from .pose import Pose
from .registration import FINE, Registration

# Landmarks may miss the atlas's by this much, plus this share of their spread. Both are guesses, set above a
# measurement: those of ten specimens missed by 0.5 mm at most.
_PLACING_ERROR_MM = 0.6
_SHAPE_VARIATION = 0.15
_CLEARLY_CLOSER_MM = 0.4  # A fit that is closer by this much is a better one. A guess.


def pose_from_landmarks(scan: Volume, landmarks_mm: dict[str, Array], atlas: Atlas) -> Pose:
    placed = np.array(list(landmarks_mm.values()))
    wanted = np.array([atlas.landmarks_mm[name] for name in landmarks_mm])
    if scan.grid.contains(placed).mean() < 0.5:
        raise UserError(
            "The landmarks lie outside the scan. Check that they were placed on it, and their coordinate system."
        )
    off_line_mm = min(np.linalg.svd(points - points.mean(0), compute_uv=False)[1] for points in (placed, wanted))
    if off_line_mm < 0.7:  # A guess.
        raise UserError(
            "The landmarks lie on one line, so they do not fix the ear's pose. Add one well away from the others."
        )

    starts = _starts(wanted, placed)
    best_gap, mirror_gap = (_gap_mm(start, wanted, placed) for start in starts)
    registration = Registration(scan, value_range(scan), atlas.template)
    best, mirror = (_refined(start, wanted, placed, registration) for start in starts)
    if swapped := _swapped_pair(wanted, placed, max(best.fit, mirror.fit), registration):
        first, second = (list(landmarks_mm)[n] for n in swapped)
        raise UserError(f"The landmarks '{first}' and '{second}' seem to be swapped or misplaced. Check their names.")
    if best_gap > _PLACING_ERROR_MM + _SHAPE_VARIATION * np.sqrt(wanted.var(0).sum()):
        raise UserError(
            f"The landmarks miss the shape of an ear by {best_gap:.1f} mm. Check that none is swapped or misplaced."
        )

    points_decide = len(placed) > 3 and mirror_gap > 1.3 * best_gap + 0.2  # The margin is a guess.
    if best.fit - mirror.fit >= SIDE_MARGIN or (points_decide and mirror.fit - best.fit < SIDE_MARGIN):
        return best
    if points_decide:
        raise UserError(
            f"The landmarks are those of a {best.side} ear, but the image fits a {mirror.side} one. Check their names."
        )
    if mirror.fit - best.fit >= SIDE_MARGIN:
        return mirror
    raise UserError(
        "The landmarks and the image fit a left and a right ear alike. Add a landmark off the plane of the others."
    )


def _starts(wanted: Array, placed: Array) -> list[Array]:
    """The pose as a right ear and as a left one, the closer first."""
    starts = [fit_rigid(apply(flip, wanted), placed) @ flip for flip in (np.eye(4), MIRROR)]
    return sorted(starts, key=lambda start: _gap_mm(start, wanted, placed))


def _swapped_pair(wanted: Array, placed: Array, fit: float, registration: Registration) -> tuple[int, int] | None:
    """Two landmarks that, with their names exchanged, fit the atlas's or the image much better.

    Such a swap mirrors the figure that the landmarks make, and so gives the wrong side.
    """
    gap_mm = _gap_mm(_starts(wanted, placed)[0], wanted, placed)
    for a, b in combinations(range(len(placed)), 2):
        other = placed.copy()
        other[[a, b]] = placed[[b, a]]
        for start in _starts(wanted, other):
            other_gap_mm = _gap_mm(start, wanted, other)
            if other_gap_mm < gap_mm - _CLEARLY_CLOSER_MM:
                return a, b
            image_decides = other_gap_mm < gap_mm + _CLEARLY_CLOSER_MM and fit < LEAST_FIT
            if image_decides and _refined(start, wanted, other, registration).fit > LEAST_FIT + SIDE_MARGIN:
                return a, b
    return None


def _gap_mm(atlas_to_patient: Array, wanted: Array, placed: Array) -> float:
    return float(np.sqrt(np.square(apply(atlas_to_patient, wanted) - placed).sum(1).mean()))


def _refined(start: Array, wanted: Array, placed: Array, registration: Registration) -> Pose:
    """The registered pose, unless it fits no better or has drifted from the landmarks."""
    before = registration.judge(Pose(start, 0.0))
    after = registration.judge(registration.refine(registration.refine(before, FINE), FINE))
    stayed = _gap_mm(after.atlas_to_patient, wanted, placed) < _gap_mm(start, wanted, placed) + 2.0  # A guess.
    return after if stayed and after.fit > before.fit else before
