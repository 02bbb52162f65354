"""The section that best shows a structure, a place or a measurement."""

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image, ImageDraw

from ..anatomy.ear import Ear
from ..anatomy.slices import PIXELS, Captioned, normal_of, ringed, slice_of, with_departures, with_line, write
from ..imaging.geometry import Array, apply
from ..imaging.masks import indices_of
from ..imaging.sections import NORMALS, Section, without
from ..structures import Structure
from .solid import PAPER, solid_picture

_RING_MM = 2.0
_NARROWEST_MM = 15.0
_LAYER_MM = 0.6
_TILE = 300
_OWN_PLANES = {"cochlear": "cochlear view", "modiolar": "through the modiolus", "Pöschl": "Pöschl's plane"}


def structure_slice(ear: Ear, structure: Structure, plane: str) -> Captioned:
    """The slice runs through the structure's fullest section."""
    mask = ear.masks[structure]
    points = apply(mask.index_to_mm, indices_of(mask.array)[:: mask.array.size // 10**5 + 1])
    layers = np.floor(points @ NORMALS[plane] / _LAYER_MM)
    levels, counts = np.unique(layers, return_counts=True)
    section = Section.across(NORMALS[plane], points[layers == levels[counts.argmax()]].mean(0), structure.picture_mm)
    return f"{structure.name.capitalize()}, {plane}", slice_of(ear, section)


def place_slice(ear: Ear, place_mm: ArrayLike, plane: str, width_mm: float) -> Captioned:
    section = Section.across(normal_of(ear, plane), place_mm, width_mm)
    picture = with_departures(slice_of(ear, section), section, ear)
    return _OWN_PLANES.get(plane, plane), ringed(picture, _RING_MM * PIXELS / width_mm)


def measurement_slice(ear: Ear, points_mm: Array, plane: str | None) -> Captioned:
    """A line lies in its section, which is tilted from the plane to hold it. A curve is projected onto its own."""
    middle_mm = (points_mm.min(0) + points_mm.max(0)) / 2
    if len(points_mm) > 2:
        middle_mm = points_mm.mean(0)
        normal = np.linalg.svd(points_mm - middle_mm, full_matrices=False)[2][2]
        name = "projected onto the nearest plane"
    else:
        line_mm = points_mm[-1] - points_mm[0]
        plane = plane or min(NORMALS, key=lambda name: abs(line_mm @ NORMALS[name]))
        normal = without(normal_of(ear, plane), line_mm)
        name = _OWN_PLANES.get(plane, f"near {plane}")
    reach_mm = np.linalg.norm(points_mm - middle_mm, axis=1).max()
    section = Section.across(normal, middle_mm, max(_NARROWEST_MM, 2 * reach_mm + 6))
    return name, with_line(slice_of(ear, section), section, points_mm)


def overview(ear: Ear, title: str) -> Image.Image:
    """The 3D view with a key, beside a slice of each structure."""
    sheet = Image.new("RGB", (6 * _TILE, 3 * _TILE), PAPER)
    sheet.paste(solid_picture(ear, 3 * _TILE))
    pen = ImageDraw.Draw(sheet)
    views = [(structure, plane) for structure in ear.masks for plane in structure.picture_planes]
    for n, (caption, picture) in enumerate(structure_slice(ear, *view) for view in views[:9]):
        x, y = (3 + n % 3) * _TILE, n // 3 * _TILE
        sheet.paste(picture.resize((_TILE - 2, _TILE - 2), Image.Resampling.LANCZOS), (x + 2, y + 1))
        write(pen, (x + _TILE - 8, y + _TILE - 8), caption, 15, "rd")
    write(pen, (16, 12), title, 26)
    for n, structure in enumerate(ear.fingerprints):
        x, y = 16 + n // 2 * 200, 3 * _TILE - 64 + n % 2 * 28
        pen.rectangle((x, y + 3, x + 17, y + 20), tuple(round(255 * c) for c in structure.colour))
        write(pen, (x + 26, y), structure.name, 20)
    return sheet
