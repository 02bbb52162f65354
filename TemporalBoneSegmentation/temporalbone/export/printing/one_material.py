"""The print in one material, in which the nerve and vessels are open channels."""

import numpy as np
from scipy.spatial import KDTree

from ...imaging.geometry import Array, Volume, length_mm
from ...imaging.masks import nearest_pair_mm, voxels_mm
from ...imaging.own_segment import OwnSegment
from ...imaging.tubes import tube
from ...structures import (
    CAROTID,
    FACIAL_NERVE,
    INNER_EAR,
    INTERNAL_AUDITORY_CANAL,
    JUGULAR_BULB,
    OSSICLES,
    SIGMOID_SINUS,
    Structure,
)
from .fields import grown, largest_piece, on
from .materials import Body, Materials, part_of
from .openings import holes_of, mouth_mm

CHANNEL_MM = 1.2  # The least width of an open channel, as it is printed. It takes a wire of 1 mm.
_OUTSIDE_THE_BONE_MM = 2.0
_DOWN, _BACK, _INWARDS = (0, 0, -1), (0, 1, 0), (1, 0, 0)
# The channels, and the ends at which each opens.
_MOUTHS = {
    FACIAL_NERVE: (_DOWN,),
    INTERNAL_AUDITORY_CANAL: (_INWARDS,),
    SIGMOID_SINUS: (_BACK,),
    JUGULAR_BULB: (_DOWN,),
    CAROTID: (_DOWN, _INWARDS),
}
_JUNCTIONS = ((FACIAL_NERVE, INTERNAL_AUDITORY_CANAL), (SIGMOID_SINUS, JUGULAR_BULB))
_WIDEST_JUNCTION_MM = 3.0


def is_joined_on(part: Structure | OwnSegment) -> bool:
    """Such a part may hang on a strut, so it is added as a mesh, with the struts."""
    return part in OSSICLES or isinstance(part, OwnSegment)


def in_one_material(materials: Materials, drained: bool) -> Body:
    """The body, less what is joined on later. The labyrinth is hollow, and the nerve and vessels are channels."""
    width_mm = max(materials.thinnest_mm, CHANNEL_MM / materials.scale)
    channels = [each for each in _MOUTHS if each in materials.parts]
    hollows = {each: part_of(materials.masks[each], materials.grid, width_mm) for each in channels}
    hollows |= {each: field for each, field in materials.parts.items() if each is INNER_EAR}
    filled = [field for each, field in materials.parts.items() if each not in hollows and not is_joined_on(each)]
    solid = on(materials.grid, materials.bone, *filled, *filter(None, [materials.drum]))
    for field in hollows.values():
        np.maximum(solid, grown(field, materials.grid, materials.thinnest_mm), out=solid)
    empty = np.maximum(on(materials.grid, *hollows.values()), _bores(materials, materials.bone.having(solid)))
    return materials.finished(largest_piece(np.minimum(solid, -empty)), None, drained)


def _bores(materials: Materials, solid: Volume) -> Array:
    """The field of the bores, which open each channel's ends, and join two that run into one another."""
    width_mm = max(0.8, CHANNEL_MM / materials.scale)
    channels = {each: materials.parts[each] for each in _MOUTHS if each in materials.parts}
    inside_mm = {each: voxels_mm(field.having(field.array > 0)) for each, field in channels.items()}
    outside_mm = _outside_mm(materials, solid)
    lines_mm = [mouth_mm(inside_mm[each], way, outside_mm, width_mm) for each in inside_mm for way in _MOUTHS[each]]
    links_mm = [nearest_pair_mm(inside_mm[a], inside_mm[b]) for a, b in _JUNCTIONS if {a, b} <= inside_mm.keys()]
    lines_mm += [link for link in links_mm if length_mm(link) < _WIDEST_JUNCTION_MM]
    return holes_of(materials.grid, [tube(line, width_mm / 2) for line in lines_mm])


def _outside_mm(materials: Materials, solid: Volume) -> KDTree:
    """Points that lie clear of the bone, the walls and the base."""
    depth = materials.block.depth_mm
    clear = (depth.array < -_OUTSIDE_THE_BONE_MM) & (on(depth.grid, solid) < 0)
    points_mm = voxels_mm(depth.having(clear))
    return KDTree(points_mm[points_mm[:, 0] < materials.grid.corners_mm[:, 0].max() - 2 * _OUTSIDE_THE_BONE_MM])
