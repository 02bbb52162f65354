"""The section that best shows a structure, a place, a measurement, the drill's path or an electrode."""

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image, ImageDraw

from ..ear import Ear
from ..imaging.geometry import Array, Grid, affine, apply
from ..imaging.masks import indices_of, surface_mm
from ..imaging.resampling import resample
from ..structures import BY_NAME, FACIAL_NERVE, Structure
from .sections import NORMALS, Section, without
from .slices import MARK, PIXELS, annotate, ringed, slice_of, with_line, write
from .solid import PAPER, solid_picture

Captioned = tuple[str, Image.Image]
_RECESS_MM = 14
_RING_MM = 2.0
_NARROWEST_MM = 15.0
_LAYER_MM = 0.6
_TILE = 300
_OWN_PLANES = {"cochlear": "cochlear view", "modiolar": "through the modiolus", "Pöschl": "Pöschl's plane"}


def structure_slice(ear: Ear, structure: Structure, plane: str) -> Captioned:
    """Through its fullest section."""
    mask = ear.masks[structure]
    points = apply(mask.index_to_mm, indices_of(mask.array)[:: mask.array.size // 10**5 + 1])
    layers = np.floor(points @ NORMALS[plane] / _LAYER_MM)
    levels, counts = np.unique(layers, return_counts=True)
    section = Section.across(NORMALS[plane], points[layers == levels[counts.argmax()]].mean(0), structure.picture_mm)
    return f"{structure.name.capitalize()}, {plane}", slice_of(ear, section)


def place_slice(ear: Ear, place_mm: ArrayLike, plane: str, width_mm: float) -> Captioned:
    section = Section.across(_normal(ear, plane), place_mm, width_mm)
    return _OWN_PLANES.get(plane, plane), ringed(slice_of(ear, section), _RING_MM * PIXELS / width_mm)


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
        normal = without(_normal(ear, plane), line_mm)
        name = _OWN_PLANES.get(plane, f"near {plane}")
    reach_mm = np.linalg.norm(points_mm - middle_mm, axis=1).max()
    section = Section.across(normal, middle_mm, max(_NARROWEST_MM, 2 * reach_mm + 6))
    return name, with_line(slice_of(ear, section), section, points_mm)


def _normal(ear: Ear, plane: str) -> Array:
    planes = ear.atlas.places.planes
    if plane in NORMALS:
        return np.array(NORMALS[plane])
    normal = without((0, 0, 1), planes["cochlear"].normal) if plane == "modiolar" else planes[plane].normal
    return np.asarray(ear.pose.atlas_to_patient[:3, :3] @ normal)


def path_slices(ear: Ear, entry_mm: Array, target_mm: Array, drill_mm: float) -> list[Captioned]:
    """Along the drill's path, and across it where it is nearest to the facial nerve."""
    depth_mm = float(np.linalg.norm(target_mm - entry_mm))
    inwards = (target_mm - entry_mm) / depth_mm
    down = without((0, 0, -1), inwards)
    down /= np.linalg.norm(down)
    to_the_left = inwards * np.sign(inwards[0])
    width_mm = 1.3 * depth_mm
    axes = np.transpose([-down, np.cross(to_the_left, down), to_the_left])
    along = slice_of(ear, Section((entry_mm + target_mm) / 2, axes, width_mm))
    corner = np.array([depth_mm, drill_mm]) * PIXELS / width_mm / 2
    ImageDraw.Draw(along).rectangle([*(PIXELS / 2 - corner), *(PIXELS / 2 + corner)], outline=MARK, width=2)
    nerve_mm = surface_mm(ear.masks[FACIAL_NERVE]) - entry_mm
    nearest_mm = nerve_mm[np.linalg.norm(np.cross(nerve_mm, inwards), axis=1).argmin()]
    axes = np.transpose([inwards, down, np.cross(down, inwards)])
    across = slice_of(ear, Section(entry_mm + inwards * (nearest_mm @ inwards), axes, _RECESS_MM))
    return [
        ("Along the path", along),
        ("Across it at the facial nerve, as the surgeon looks", ringed(across, drill_mm / 2 * PIXELS / _RECESS_MM)),
    ]


def electrode_picture(ear: Ear, line_mm: Array) -> Captioned:
    """The densest value through the cochlea's height, in a window for metal, with the line that was found."""
    section = Section.across(_normal(ear, "cochlear"), line_mm.mean(0), _RECESS_MM)
    steps = section.axes * (0.2, _RECESS_MM / _TILE, _RECESS_MM / _TILE)
    shape = (25, _TILE, _TILE)
    densest = resample(
        ear.hu, Grid(shape, affine(steps, section.centre_mm - steps @ np.subtract(shape, 1) / 2))
    ).array.max(0)
    picture = Image.fromarray(np.interp(densest, (0, densest.max()), (0, 255)).astype(np.uint8))
    picture = picture.resize((PIXELS, PIXELS), Image.Resampling.BICUBIC).convert("RGB")
    annotate(picture, section)
    return "The electrode, along the modiolus", with_line(picture, section, line_mm)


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
    for n, name in enumerate(ear.structures):
        x, y = 16 + n // 2 * 200, 3 * _TILE - 64 + n % 2 * 28
        pen.rectangle((x, y + 3, x + 17, y + 20), tuple(round(255 * c) for c in BY_NAME[name].colour))
        write(pen, (x + 26, y), name, 20)
    return sheet
