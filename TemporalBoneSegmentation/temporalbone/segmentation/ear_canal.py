"""The wall of the bony ear canal, from a model that has learnt the canal but is not asked to draw it."""

from ..imaging.geometry import Array, Bounds, Volume, thin
from ..imaging.masks import largest_piece_of, surface_mm
from .prediction import ProbabilityMap

_SPACING_MM = 1.0


def back_wall_mm(canal: ProbabilityMap, usual: Bounds) -> Array:
    """Points in the atlas frame, on the half that faces the sinus. There are none if no canal was seen."""
    wall_mm = surface_mm(Volume(largest_piece_of(canal.values.cpu().numpy() > 0.5), canal.grid.index_to_mm))
    wall_mm = wall_mm[(wall_mm[:, 0] > usual.low_mm[0]) & (wall_mm[:, 0] < usual.high_mm[0])]
    if not len(wall_mm):
        return wall_mm
    return thin(wall_mm[wall_mm[:, 1] >= wall_mm[:, 1].mean()], _SPACING_MM).round(2)
