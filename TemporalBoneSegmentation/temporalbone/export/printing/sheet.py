"""The sheet that goes with a print, and says what in it is not anatomy."""

from collections.abc import Iterator
from html import escape

import numpy as np
from PIL import Image

from ...ear import Ear
from ...imaging.geometry import Array, Volume, apply
from ...imaging.resampling import at_points
from ...imaging.tubes import tube
from ...reporting.embedding import address_of, swatch_of, table_of
from ...reporting.page import style_sheet
from ...reporting.report import PURPOSE, by_urgency
from ...reporting.sections import NORMALS, Section
from ...reporting.slices import PIXELS, annotate
from ...structures import BONE_COLOUR, BONE_HU, EAR_CANAL, Structure
from ..processes import Process
from .base import FOOT_ACROSS_MM, FOOT_HEIGHT_MM
from .fields import around, volume_mm3
from .matter import OSSICLE_GAP_MM
from .model import ADDED_COLOURS, PrintModel
from .one_material import CHANNEL_MM
from .openings import DRAIN_MM, MAIN_DRAIN_MM

_ADDED_BONE_COLOUR = (0.8, 0.45, 0.15)
_CLEARLY_NOT_BONE_HU = BONE_HU - 100
_SECTIONS = (("axial", (-8, 4, 0.5), 44), ("coronal", (-7, -4.5, -2), 26), ("sagittal", (-7, 5, -6), 44))
"""Through the ossicles, the attic and the mastoid nerve: each one's plane, centre in the atlas frame, and width."""


def sheet_of(model: PrintModel, ear: Ear, process: Process, findings: dict[str, dict[str, object]]) -> str:
    title = f"{ear.pose.side.capitalize()} ear for {process.name}, {model.matter.scale:.3g}:1"
    key = {"bone that the scan shows": BONE_COLOUR, "added bone": _ADDED_BONE_COLOUR}
    key |= {name: ADDED_COLOURS[name] for name in ("struts", "eardrum")}
    doubts = [f"{line.heading} {line.evidence}" for line in by_urgency(findings)[0]] + ear.warnings
    doubts += [
        f"{name}: {each.status}; {each.reason}." for name, each in ear.structures.items() if each.status != "good"
    ]
    return "".join(
        [
            f'<!DOCTYPE html><html lang="en"><meta charset="utf-8"><title>{title}</title>',
            f"<style>{style_sheet()}</style>",
            f'<h1>{title}</h1><p class="name">scan {ear.scan_digest}</p><p><b>{PURPOSE}</b></p>',
            "<h2>What is not anatomy</h2><ul>",
            *(f"<li>{escape(line)}" for line in _additions(model, process)),
            '</ul><div class="flags">',
            *(
                f'<figure><img src="{address_of(_section(model, ear, *each))}" alt="{each[0]}"></figure>'
                for each in _SECTIONS
            ),
            f"</div><p>{' &ensp; '.join(swatch_of(colour) + name for name, colour in key.items())}</p>",
            "<h2>The parts</h2><p>Volumes are the ear's own, before the scale.</p>",
            table_of(("Part", "Drawn, mm³", "Printed, mm³"), _volumes(model)),
            "<h2>What is in doubt</h2><p>A print makes every outline look sure.</p><ul>",
            *(f"<li>{escape(line)}" for line in doubts or ["Nothing is flagged."]),
            "</ul></html>\n",
        ]
    )


def _additions(model: PrintModel, process: Process) -> Iterator[str]:
    matter = model.matter
    thinnest_mm = matter.thinnest_mm
    added_mm3 = volume_mm3(
        np.minimum(model.bone.field.array, _CLEARLY_NOT_BONE_HU - matter.block.hu.array), matter.grid
    )
    yield (
        f"Walls and thin parts are brought up to {thinnest_mm * matter.scale:.2g} mm as printed, which is "
        f"{thinnest_mm:.2g} mm in the ear. The stapes and the chorda tympani are thinner than that in life."
    )
    yield (
        f"{added_mm3:,.0f} mm³ of bone is added: to the walls of the cells and the ear canal, in marrow, "
        "and as a bed for each soft structure. "
        "The bed under the dura, sinus and bulb covers any true dehiscence."
    )
    yield f"The bone is cut back {OSSICLE_GAP_MM:g} mm from the malleus and incus. The jaw and loose bone are left out."
    struts = "; ".join(dict.fromkeys(name for name, _ in model.struts_mm)) or "none"
    yield f"Struts, {model.strut_mm * matter.scale:.2g} mm thick, are placed by rule: {struts}."
    if matter.drum:
        yield "The eardrum is a cap on the end of the ear canal's outline. It is whole, whatever the true one is."
    else:
        yield "There is no eardrum, since the ear canal's inner end is not drawn."
    if process.drains:
        yield (
            f"Drains of {DRAIN_MM:g} or {MAIN_DRAIN_MM:g} mm are bored into closed cells: {model.bone.drains} in all. "
            "A cell that is too small for one, or that none can reach, is filled."
        )
    yield (
        f"The base has a six-sided foot, {FOOT_ACROSS_MM:g} mm across and {FOOT_HEIGHT_MM:g} mm high, "
        f"and {model.pillars} pillars. The block's flat faces are where it was cut, or where the scan ends."
    )
    yield (
        "In one material, the facial nerve, the internal auditory canal and the vessels are channels of "
        f"{CHANNEL_MM:g} mm or more, each with an added wall and a bored mouth at both ends. "
        "The inner ear is a hollow with closed windows."
    )


def _volumes(model: PrintModel) -> Iterator[tuple[str, str, str]]:
    for each, mask in model.matter.masks.items():
        field = model.matter.parts.get(each)
        printed = (
            f"{volume_mm3(field.array, field.grid):.1f}" if field else "left open" if each is EAR_CANAL else "none"
        )
        name = each.name if isinstance(each, Structure) else f"{each.name} (your own)"
        yield name, f"{volume_mm3(mask.array, mask.grid):.1f}", printed


def _section(model: PrintModel, ear: Ear, plane: str, centre_mm: tuple[float, ...], width_mm: float) -> Image.Image:
    matter = model.matter
    section = Section.across(NORMALS[plane], apply(ear.pose.atlas_to_patient, centre_mm), width_mm)
    grid = section.grid(PIXELS).moved(np.linalg.inv(ear.pose.atlas_to_patient))
    points_mm = grid.points_mm()[0]

    def within(field: Volume) -> Array:
        return (at_points(field, points_mm) > 0) & field.grid.contains(points_mm)

    colours = np.zeros((PIXELS, PIXELS, 3))
    axes_mm = np.vstack([np.empty((0, 4)), *(tube(ends, 0.1) for _, ends in model.struts_mm)])[:, :3]
    colours[within(matter.bone.having(around(axes_mm, matter.grid, model.strut_mm / 2)))] = ADDED_COLOURS["struts"]
    if matter.drum:
        colours[within(matter.drum)] = ADDED_COLOURS["eardrum"]
    bone = within(model.bone.field)
    colours[bone] = BONE_COLOUR
    colours[bone & (at_points(matter.block.hu, points_mm) < _CLEARLY_NOT_BONE_HU)] = _ADDED_BONE_COLOUR
    for each, field in matter.parts.items():
        colours[within(field)] = each.colour
    picture = Image.fromarray((255 * colours).astype(np.uint8))
    annotate(picture, section)
    return picture
