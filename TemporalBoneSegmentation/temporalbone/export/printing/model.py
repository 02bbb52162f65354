"""From an ear to the solids that are printed: the coloured parts, and the same in one material."""

from dataclasses import dataclass

import numpy as np
from manifold3d import Manifold, OpType
from scipy.spatial import KDTree

from ...anatomy.ear import Ear
from ...imaging.geometry import Array, Volume, affine, apply
from ...imaging.masks import nearest_pair_mm, voxels_mm
from ...imaging.own_segment import OwnSegment
from ...structures import BONE_COLOUR, OSSICLES, Structure
from ..meshes import Part, surface
from ..names import BONE_NAME, own_stems
from ..processes import Process
from ..solids import mesh_of, simplified, without_specks
from .base import base_of, pillars_of
from .fields import on
from .materials import Body, Materials
from .middle_ear import struts_mm
from .one_material import in_one_material, is_joined_on

ADDED_COLOURS = {"base": (0.55, 0.58, 0.62), "struts": (0.1, 0.75, 0.3), "eardrum": (0.75, 0.9, 0.85)}
MOST_TRIANGLES = 600_000
_FINEST_WALL_MM = 0.4  # The grid holds no thinner wall, however much the ear is enlarged.
_THINNEST_STRUT_MM = 0.6  # It is measured on the print, whatever the scale.
_SPECK_MM3 = 0.2  # A smaller piece is dropped, and a smaller hollow is filled.
_SUNK_MM = 1.5  # How deep the bone's inner end stands in the base.
_IN_CONTACT_MM = 0.15
_FEWEST_CONTACTS = 20  # A piece with fewer vertices in contact with the bone gets a strut.
_SMALL_TOLERANCE_MM = 0.04
_BONE_TOLERANCE_MM = 0.08
_SPARE_TRIANGLES = 15_000  # These are kept for the seams that joining makes.


@dataclass(frozen=True, eq=False)
class PrintModel:
    parts: list[Part]
    """Where two overlap, the later one counts."""
    whole: Part
    to_the_bed: Array
    """It leads from the parts' frame, LPS enlarged by the scale, to one in which the base lies flat and z is up."""
    materials: Materials
    bone: Body
    struts_mm: list[tuple[str, Array]]
    """Each strut's name, and its ends in the atlas frame."""
    strut_mm: float
    pillars: int


def print_model(ear: Ear, process: Process, scale: float) -> PrintModel:
    materials = Materials.of(ear, max(process.thinnest_mm / scale, _FINEST_WALL_MM), scale)
    bone = materials.bone_between_the_parts(process.drains)
    solids = {each: _solid(field) for each, field in materials.parts.items()}
    solids = {each: solid for each, solid in solids.items() if not solid.is_empty()}
    drum = _solid(materials.drum) if materials.drum else Manifold()
    bone_solid = _solid(bone.field)
    strut_mm = max(materials.thinnest_mm, _THINNEST_STRUT_MM / scale)
    ends_mm = _struts_mm(solids, _points_mm(max(bone_solid.decompose(), key=Manifold.volume)), drum)
    struts = Manifold.batch_boolean([_rod(ends, strut_mm) for _, ends in ends_mm], OpType.Add)

    to_patient = affine(scale * np.eye(3)) @ ear.atlas_to_patient
    everything = bone.field.having(on(materials.grid, bone.field, *materials.parts.values()))
    to_the_bed, deck_radius_mm = _stance(everything, bone.field, to_patient, scale)
    pillars = pillars_of(everything.moved(to_the_bed @ to_patient), deck_radius_mm, materials.thinnest_mm * scale)
    words = f"{ear.side.upper()}\n{scale:.3g}:1"
    base = Manifold.batch_boolean([base_of(deck_radius_mm, words), *pillars], OpType.Add)
    base = base.transform(np.linalg.inv(to_the_bed @ to_patient)[:3])

    def part(name: str, stem: str, colour: tuple[float, ...], solid: Manifold) -> Part:
        return Part(name, stem, colour, mesh_of(solid.transform(to_patient[:3])))

    solids = {each: solid.simplify(_SMALL_TOLERANCE_MM) for each, solid in solids.items()}
    added = {"base": base, "struts": struts, "eardrum": drum.simplify(_SMALL_TOLERANCE_MM)}
    used = sum(solid.num_tri() for solid in (*added.values(), *solids.values()))
    stems = own_stems(ear, also_taken=tuple(added))
    parts = [part(name, name, ADDED_COLOURS[name], solid) for name, solid in added.items() if not solid.is_empty()]
    parts.append(part(BONE_NAME, BONE_NAME, BONE_COLOUR, _simplified_to_fit(bone_solid, used)))
    for each in sorted(solids, key=lambda each: -solids[each].volume()):
        stem = stems[each] if isinstance(each, OwnSegment) else each.id
        parts.append(part(each.name, stem, each.colour, solids[each]))

    joined = [base, struts, *(solid for each, solid in solids.items() if is_joined_on(each))]
    body = _solid(in_one_material(materials, process.drains).field)
    body = _simplified_to_fit(body, sum(each.num_tri() for each in joined))
    whole = _in_one_piece(Manifold.batch_boolean([body, *joined], OpType.Add), process.drains)
    one_material = part("one material", "one_material", BONE_COLOUR, whole)
    return PrintModel(parts, one_material, to_the_bed, materials, bone, ends_mm, strut_mm, len(pillars))


def _solid(field: Volume) -> Manifold:
    return without_specks(surface(field), _SPECK_MM3, _SPECK_MM3)


def _simplified_to_fit(solid: Manifold, used: int) -> Manifold:
    most_triangles = max(MOST_TRIANGLES - _SPARE_TRIANGLES - used, MOST_TRIANGLES // 4)
    (simpler,) = simplified([solid], most_triangles, _BONE_TOLERANCE_MM)
    return _in_one_piece(simpler, filled=False)


def _in_one_piece(solid: Manifold, filled: bool) -> Manifold:
    """Simplifying may have parted a thin neck, and joining may have shut a pocket off."""
    return without_specks(mesh_of(solid), solid.volume() / 2, np.inf if filled else _SPECK_MM3)


def _points_mm(solid: Manifold) -> Array:
    return np.array(solid.to_mesh64().vert_properties)


def _struts_mm(
    solids: dict[Structure | OwnSegment, Manifold], bone_mm: Array, drum: Manifold
) -> list[tuple[str, Array]]:
    """The struts of the middle ear, and one for any other piece that the bone's main surface does not touch."""
    ossicles_mm = {each: _points_mm(solids[each]) for each in OSSICLES if each in solids}
    struts = list(struts_mm(ossicles_mm, bone_mm, None if drum.is_empty() else _points_mm(drum)))
    bone = KDTree(bone_mm, balanced_tree=False)
    on_bone_mm = np.reshape([ends[0] for _, ends in struts if bone.query(ends[1])[0] == 0], (-1, 3))
    for name, solid in [*((each.name, solid) for each, solid in solids.items()), ("eardrum", drum)]:
        for piece_mm in (_points_mm(piece) for piece in solid.decompose() if piece.volume() > 0):
            contacts = np.isfinite(bone.query(piece_mm, distance_upper_bound=_IN_CONTACT_MM)[0]).sum()
            if contacts < _FEWEST_CONTACTS and not (KDTree(piece_mm).query(on_bone_mm)[0] == 0).any():
                struts.append((f"a separate piece of the {name}", nearest_pair_mm(piece_mm, bone_mm)))
    return struts


def _rod(ends_mm: Array, width_mm: float) -> Manifold:
    return Manifold.batch_hull([Manifold.sphere(width_mm / 2, 16).translate(end) for end in ends_mm])


def _stance(everything: Volume, bone: Volume, to_patient: Array, scale: float) -> tuple[Array, float]:
    """How the block stands, with the mastoid's surface up as in surgery, and the radius of a deck under it."""
    few = (slice(None, None, 2), slice(None, None, 2), slice(None))
    points_mm = voxels_mm(everything.having(everything.array > 0).crop(few))
    low_mm, high_mm = points_mm.min(0), points_mm.max(0)
    centre_mm = (low_mm + high_mm) / 2
    centre_mm[0] = voxels_mm(bone.having(bone.array > 0).crop(few))[:, 0].max() - _SUNK_MM
    up, superior = -to_patient[:3, 0] / scale, to_patient[:3, 2] / scale
    turn = np.array([np.cross(superior, up), superior, up])
    return affine(turn, -turn @ apply(to_patient, centre_mm)), scale * (high_mm - low_mm)[1:].max() / 2
