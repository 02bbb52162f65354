"""A departure from the healthy ear lowers each structure that it touches."""

from collections.abc import Iterator

import numpy as np

from ...anatomy.content import Content
from ...anatomy.departure_network import GRID
from ...anatomy.doubt import Doubt
from ...anatomy.ear import Ear
from ...anatomy.labyrinth import NEARBY
from ...imaging.resampling import at_points
from ...structures import CAROTID, FACIAL_NERVE, INNER_EAR, INTERNAL_AUDITORY_CANAL, VESTIBULAR_AQUEDUCT, Structure

_TOUCHING_MM = 0.45  # That is the next voxel of the map.
_LEAST_CONTACT_MM3 = 1.0  # A few voxels touch by the map's own coarseness. A guess.
# Dense bone walls these in, so fluid in the spaces beside them moves no outline.
_WALLED_IN = (INNER_EAR, INTERNAL_AUDITORY_CANAL, VESTIBULAR_AQUEDUCT)
_CHANNELS = (FACIAL_NERVE, CAROTID, INTERNAL_AUDITORY_CANAL)
_USUAL_SHARE = 0.3  # A channel's usual place is where the atlas's probability has this share of its peak. A guess.


def touched(structure: Structure, ear: Ear) -> Iterator[Doubt]:
    outline = ear.outlines[structure]
    corners_mm = outline.mask.grid.corners_mm
    for departure in ear.departures:
        points_mm = departure.points_mm
        near = ((points_mm > corners_mm.min(0) - _TOUCHING_MM) & (points_mm < corners_mm.max(0) + _TOUCHING_MM)).all(1)
        if structure in _WALLED_IN:
            near &= departure.classes != Content.FILLED_SPACE
        near[near] = outline.contains(points_mm[near, None] + _TOUCHING_MM * NEARBY).any(1)
        if near.sum() * GRID.voxel_mm3 > _LEAST_CONTACT_MM3:
            yield Doubt.at(points_mm[near], f"it touches {departure.part(near).what}")
            return


def walled_up(structure: Structure, ear: Ear) -> Iterator[Doubt]:
    """With bone in its usual place, a channel runs elsewhere, and the network may have drawn only its usual part."""
    new_bone_mm = [each.points_mm[each.classes == Content.NEW_BONE] for each in ear.departures]
    if structure not in _CHANNELS or not any(map(len, new_bone_mm)):
        return
    points_mm = np.vstack(new_bone_mm)
    usual = ear.atlas.probabilities[structure]
    in_its_place = at_points(usual, points_mm) > _USUAL_SHARE * usual.array.max()
    if in_its_place.sum() * GRID.voxel_mm3 > _LEAST_CONTACT_MM3:
        yield Doubt.at(points_mm[in_its_place], "bone lies in its usual place, so it may run elsewhere")
