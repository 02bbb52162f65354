"""The sheet that goes with a print, and says what in it is not anatomy."""

from collections.abc import Iterator

import numpy as np
from PIL import Image

from ...anatomy.ear import Ear
from ...anatomy.slices import PIXELS, annotate
from ...imaging.geometry import Array, Volume, apply
from ...imaging.resampling import at_points
from ...imaging.sections import NORMALS, Section
from ...imaging.tubes import tube
from ...reporting.templates import filled
from ...structures import BONE_COLOUR, BONE_HU, EAR_CANAL, Structure
from ..formats import Export
from .base import FOOT_ACROSS_MM, FOOT_HEIGHT_MM
from .fields import around, volume_mm3
from .materials import OSSICLE_GAP_MM
from .model import ADDED_COLOURS, PrintModel
from .one_material import CHANNEL_MM
from .openings import DRAIN_MM, MAIN_DRAIN_MM

_ADDED_BONE_COLOUR = (0.8, 0.45, 0.15)
_CLEARLY_NOT_BONE_HU = BONE_HU - 100
# They cut the ossicles, the attic and the mastoid nerve. Each has a plane, a centre in the atlas frame and a width.
_SECTIONS = (("axial", (-8, 4, 0.5), 44), ("coronal", (-7, -4.5, -2), 26), ("sagittal", (-7, 5, -6), 44))


def sheet_of(model: PrintModel, export: Export) -> str:
    materials = model.materials
    added = np.minimum(model.bone.field.array, _CLEARLY_NOT_BONE_HU - materials.block.hu.array)
    key = {"bone that the scan shows": BONE_COLOUR, "added bone": _ADDED_BONE_COLOUR}
    pieces = filled(
        "print.html",
        side=export.ear.side,
        record=export.record,
        process=export.process,
        scale=export.scale,
        model=model,
        thinnest_mm=materials.thinnest_mm,
        added_mm3=volume_mm3(added, materials.grid),
        ossicle_gap_mm=OSSICLE_GAP_MM,
        drains_mm=(DRAIN_MM, MAIN_DRAIN_MM),
        foot_mm=(FOOT_ACROSS_MM, FOOT_HEIGHT_MM),
        channel_mm=CHANNEL_MM,
        sections={each[0]: _section(model, export.ear, *each) for each in _SECTIONS},
        key=key | {name: ADDED_COLOURS[name] for name in ("struts", "eardrum")},
        volumes=_volumes(model),
    )
    return "".join(pieces)


def _volumes(model: PrintModel) -> Iterator[tuple[str, str, str]]:
    for each, mask in model.materials.masks.items():
        printed = "left open" if each is EAR_CANAL else "none"
        if field := model.materials.parts.get(each):
            printed = f"{volume_mm3(field.array, field.grid):.1f}"
        name = each.name if isinstance(each, Structure) else f"{each.name} (your own)"
        yield name, f"{volume_mm3(mask.array, mask.grid):.1f}", printed


def _section(model: PrintModel, ear: Ear, plane: str, centre_mm: tuple[float, ...], width_mm: float) -> Image.Image:
    materials = model.materials
    section = Section.across(NORMALS[plane], apply(ear.atlas_to_patient, centre_mm), width_mm)
    grid = section.grid(PIXELS).moved(ear.scan.patient_to_atlas)
    points_mm = grid.points_mm()[0]

    def within(field: Volume) -> Array:
        return (at_points(field, points_mm) > 0) & field.grid.contains(points_mm)

    colours = np.zeros((PIXELS, PIXELS, 3))
    axes_mm = np.vstack([np.empty((0, 4)), *(tube(ends, 0.1) for _, ends in model.struts_mm)])[:, :3]
    struts = materials.bone.having(around(axes_mm, materials.grid, model.strut_mm / 2))
    colours[within(struts)] = ADDED_COLOURS["struts"]
    if materials.drum:
        colours[within(materials.drum)] = ADDED_COLOURS["eardrum"]
    bone = within(model.bone.field)
    colours[bone] = BONE_COLOUR
    colours[bone & (at_points(materials.block.hu, points_mm) < _CLEARLY_NOT_BONE_HU)] = _ADDED_BONE_COLOUR
    for each, field in materials.parts.items():
        colours[within(field)] = each.colour
    picture = Image.fromarray((255 * colours).astype(np.uint8))
    annotate(picture, section)
    return picture
