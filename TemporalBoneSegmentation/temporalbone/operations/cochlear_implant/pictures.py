"""Sections along and across the drill's path, and through an electrode."""

import numpy as np
from PIL import Image, ImageDraw

from ...anatomy.ear import Ear
from ...anatomy.slices import MARK, PIXELS, Captioned, annotate, normal_of, ringed, slice_of, with_line
from ...imaging.geometry import Array, Grid, affine
from ...imaging.masks import surface_mm
from ...imaging.resampling import resample
from ...imaging.sections import Section, without
from ...structures import FACIAL_NERVE

_RECESS_MM = 14
_SAMPLES = 300


def path_slices(ear: Ear, entry_mm: Array, target_mm: Array, drill_mm: float) -> list[Captioned]:
    """One slice runs along the drill's path, and one across it where it is nearest to the facial nerve."""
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
    section = Section.across(normal_of(ear, "cochlear"), line_mm.mean(0), _RECESS_MM)
    steps = section.axes * (0.2, _RECESS_MM / _SAMPLES, _RECESS_MM / _SAMPLES)
    shape = (25, _SAMPLES, _SAMPLES)
    slab = Grid(shape, affine(steps, section.centre_mm - steps @ np.subtract(shape, 1) / 2))
    densest = resample(ear.scan.hu_in_patient, slab).array.max(0)
    picture = Image.fromarray(np.interp(densest, (0, densest.max()), (0, 255)).astype(np.uint8))
    picture = picture.resize((PIXELS, PIXELS), Image.Resampling.BICUBIC).convert("RGB")
    annotate(picture, section)
    return "The electrode, along the modiolus", with_line(picture, section, line_mm)
