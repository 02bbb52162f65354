"""Close a semicircular canal where it is so thin that its probabilities dip. An absent or ossified one stays open."""

import numpy as np

from ...anatomy.doubt import Doubt
from ...atlas.labyrinth import CANALS, LabyrinthModel
from ...imaging.geometry import Array, Volume, apply
from ...imaging.masks import indices_of, loops_of, split_labels, surface_mm
from ...imaging.resampling import at_points, smooth
from ...imaging.tubes import outside_balls_mm
from .mending import CENTRING_BLUR_MM, SOLID_BONE_HU, SURE, UNSEEN, Mended, balls_at, likeliest_line_mm, with_balls

_IMPASSABLE = 0.1  # No canal is closed through a lower probability. A guess.
_CORRIDOR_MM = 1.5  # It is sought this far from its normal course. A guess.
_STEP_MM = 0.15
_RADIUS_MM = 0.25  # The missing stretch is drawn with this radius. A guess.
_LONGEST_UNREMARKED_MM = 1.5  # A longer stretch that was not seen is flagged. A guess.


def with_canals_closed(probability: Volume, hu: Volume) -> Mended:
    """Both volumes are in the atlas frame."""
    sure = split_labels(probability.having((probability.array > SURE).view(np.uint8))).get(1)
    if sure is None or loops_of(sure.array) >= len(CANALS):
        return Mended(probability)
    normal = LabyrinthModel.shipped().fitted(surface_mm(sure))
    centred = smooth(probability, CENTRING_BLUR_MM)
    mended = probability
    doubts = []
    for name in CANALS:
        line_mm = _cheapest_line_mm(probability, centred, normal[name])
        if line_mm is None:
            continue
        seen = at_points(probability, line_mm)
        if seen.min() > SURE or (at_points(hu, line_mm[seen < 0.5]) > SOLID_BONE_HU).any():
            continue
        mended = with_balls(mended, line_mm[seen < SURE], _RADIUS_MM)
        if (unseen_mm := (seen < UNSEEN).sum() * _STEP_MM) > _LONGEST_UNREMARKED_MM:
            text = f"{unseen_mm:.1f} mm of its {name} canal was barely seen and is inferred"
            doubts.append(Doubt.at(line_mm[seen < UNSEEN], text))
    return Mended(mended, Doubt.joined(doubts))


def _cheapest_line_mm(probability: Volume, centred: Volume, usual_mm: Array) -> Array | None:
    """The line follows a canal's usual course, from what is sure at one end to what is sure at the other."""
    corridor = outside_balls_mm(probability.grid, balls_at(usual_mm, _CORRIDOR_MM)) < 0
    index = indices_of(corridor & (probability.array > _IMPASSABLE))
    values = probability.array[tuple(index.T)]
    if not (values > SURE).any():
        return None
    points_mm = apply(probability.index_to_mm, index)
    start, end = (
        int(np.where(values > SURE, np.linalg.norm(points_mm - point, axis=1), np.inf).argmin())
        for point in usual_mm[[0, -1]]
    )
    return likeliest_line_mm(centred, index, start, np.array([end]), _STEP_MM)
