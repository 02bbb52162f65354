"""Close the stapes's arch, whose crura are thinner than most scanners resolve, by fitting a stapes to what was seen."""

import numpy as np
from scipy.spatial.distance import cdist

from ...anatomy.doubt import Doubt
from ...atlas.stapes import Stapes
from ...imaging.geometry import Array, Grid, Volume, apply
from ...imaging.masks import indices_of, voxels_mm
from ...imaging.resampling import at_points
from ...imaging.tubes import outside_balls_mm
from .mending import Mended, balls_at, with_balls

# This is the mean stapes of the four source ears, in the atlas frame.
USUAL_STAPES = Stapes(
    footplate_mm=np.array([-1.24, -0.7, -1.31]),
    head_mm=np.array([-3.84, -1.35, -2.74]),
    lengthwise=np.array([0.27, -0.94, 0]),
)
_AROUND_USUAL = Grid.over((-5, -3, -4), (0, 1.5, 0), 0.18)  # This grid holds that stapes.
_FAINT = 0.08  # The stapes is fitted to the voxels of a higher probability. A guess.
_BLURS_MM = np.geomspace(0.5, 0.15, 12)  # Each round of the fit reaches this far for its evidence. A guess.
_STIFFNESS = 0.01  # The usual shape counts this much in the fit, against all the evidence. A guess.
_SNAP_MM = 0.35  # The last, gentle warp is smoothed over this distance. A guess.
_WIDEST_MM = 0.9  # What lies further from the fitted stapes is dropped. A guess.
_CORE_RADIUS_MM = 0.16  # This is the least that stays connected on a grid of up to 0.2 mm.
_ABSENT = 0.15  # A part whose median probability is under this is not drawn. A guess.
_INFERRED = 0.35  # One under this is said to be inferred. A guess.


def with_closed_arch(probability: Volume) -> Mended:
    index = indices_of(probability.array > _FAINT)
    if probability.array.max() < 0.5:
        return Mended(probability)
    parts = USUAL_STAPES.parts()
    usual_mm = np.vstack(list(parts.values()))[:, :3]
    fitted_mm = _fitted_mm(usual_mm, apply(probability.index_to_mm, index), probability.array[tuple(index.T)])
    ends = np.cumsum([len(balls) for balls in parts.values()])
    lines_mm = dict(zip(parts, np.split(fitted_mm, ends[:-1]), strict=True))
    evidence = {name: float(np.median(at_points(probability, line))) for name, line in lines_mm.items()}

    near = outside_balls_mm(probability.grid, balls_at(fitted_mm[::3], _WIDEST_MM)) < 0
    mended = probability.having(probability.array * near)
    present = [name for name in parts if evidence[name] >= _ABSENT]
    for name in present:
        mended = with_balls(mended, lines_mm[name], _CORE_RADIUS_MM)
    inferred = [name for name in present if evidence[name] < _INFERRED]
    return Mended(mended, Doubt("; ".join(f"its {name} was barely seen and is inferred" for name in inferred)))


def _fitted_mm(points_mm: Array, seen_mm: Array, weights: Array) -> Array:
    """Points of the usual stapes, as the affine map and gentle warp move them that fit its body to weighted points."""
    body_mm = voxels_mm(Volume(outside_balls_mm(_AROUND_USUAL, USUAL_STAPES.balls()) < 0, _AROUND_USUAL.index_to_mm))
    basis, of_points = (np.c_[each - body_mm.mean(0), np.ones(len(each))] for each in (body_mm, points_mm))
    shift = np.zeros((4, 3))
    for blur_mm in _BLURS_MM:
        closeness = _closeness(body_mm + basis @ shift, seen_mm, blur_mm)
        owned = closeness / (closeness.sum(0) + 0.01) * (weights / weights.sum())
        pull = owned.sum(1)[:, None]
        wanted_mm = owned @ seen_mm - pull * body_mm
        shift = np.linalg.solve(basis.T @ (pull * basis) + np.diag([_STIFFNESS] * 3 + [1e-6]), basis.T @ wanted_mm)
    neighbours = _closeness(points_mm, body_mm, _SNAP_MM)
    rest_mm = neighbours @ (wanted_mm - pull * (basis @ shift)) / (neighbours @ (pull + 0.03 * pull.mean()) + 1e-12)
    return points_mm + of_points @ shift + rest_mm


def _closeness(a_mm: Array, b_mm: Array, blur_mm: float) -> Array:
    return np.exp(np.maximum(cdist(a_mm, b_mm, "sqeuclidean") / (-2 * blur_mm**2), -30))
