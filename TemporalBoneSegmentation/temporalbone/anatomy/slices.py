"""A section of the scan with the structures' outlines, and marks on it."""

from functools import cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image, ImageDraw, ImageFont
from scipy import ndimage
from skimage.measure import find_contours

from ..imaging.geometry import Array, apply
from ..imaging.resampling import at_points
from ..imaging.sections import NORMALS, Section, without
from ..structures import BY_LABEL
from .ear import Ear
from .outline import Outline

Captioned = tuple[str, Image.Image]

PIXELS = 480
WINDOW_HU = (-1000, 2400)
MARK = (255, 70, 200)
_SAMPLES = 160
_BAR_MM = 5


def normal_of(ear: Ear, plane: str) -> Array:
    """A plane's normal in patient space. The plane is one of the patient's three, or one that follows the ear."""
    planes = ear.atlas.places.planes
    if plane in NORMALS:
        return np.array(NORMALS[plane])
    normal = without((0, 0, 1), planes["cochlear"].normal) if plane == "modiolar" else planes[plane].normal
    return np.asarray(ear.atlas_to_patient[:3, :3] @ normal)


def slice_of(ear: Ear, section: Section) -> Image.Image:
    """The section in a bone window, with the outlines, a letter at three edges and a scale bar."""
    points_mm = section.grid(_SAMPLES).points_mm()[0]
    hu = ear.scan.hu_in_patient
    in_view = ear.atlas.places.temporal_bone.grid(1.0).moved(ear.atlas_to_patient).contains(points_mm)
    grey = np.interp(at_points(hu, points_mm), WINDOW_HU, (0, 255)) * (in_view & hu.grid.contains(points_mm))
    picture = Image.fromarray(grey.astype(np.uint8)).resize((PIXELS, PIXELS), Image.Resampling.BICUBIC).convert("RGB")
    pen = ImageDraw.Draw(picture)
    index = np.moveaxis(apply(ear.labels.grid.mm_to_index, points_mm).round(), -1, 0)
    labels = ndimage.map_coordinates(ear.labels.array, index, order=0)
    blur = 0.55 * ear.labels.grid.spacing_mm.min() * _SAMPLES / section.width_mm
    for label in np.unique(labels[labels > 0]).tolist():
        colour = tuple(round(255 * (0.35 + 0.65 * value)) for value in BY_LABEL[label].colour)
        for line in _outlines(labels == label, blur):
            pen.line(line.ravel().tolist(), colour, 2)
    annotate(picture, section)
    return picture


def _outlines(mask: Array, blur: float) -> list[Array]:
    """The lines around a mask of a section's samples, in pixels."""
    lines = find_contours(ndimage.gaussian_filter(mask.astype(float), max(blur, 0.6)), 0.45)
    return [(line[:, ::-1] + 0.5) * PIXELS / _SAMPLES - 0.5 for line in lines]


def with_departures(picture: Image.Image, section: Section, ear: Ear) -> Image.Image:
    """Their outlines are dotted, so that none is taken for a structure's."""
    if not ear.departures:
        return picture
    points_mm = apply(ear.scan.patient_to_atlas, section.grid(_SAMPLES).points_mm()[0])
    inside = Outline(ear.departure_mask).contains(points_mm)
    pen = ImageDraw.Draw(picture)
    for line in _outlines(inside, 0.55 * ear.departure_mask.grid.spacing_mm[0] * _SAMPLES / section.width_mm):
        for x, y in line[::3]:
            pen.ellipse([x - 1.5, y - 1.5, x + 1.5, y + 1.5], MARK)
    return picture


def annotate(picture: Image.Image, section: Section) -> None:
    pen = ImageDraw.Draw(picture)
    left_right_top = ((14, PIXELS / 2), (PIXELS - 14, PIXELS / 2), (PIXELS / 2, 16))
    for letter, place in zip(section.letters, left_right_top, strict=True):
        write(pen, place, letter, anchor="mm")
    pen.line([(14, PIXELS - 14), (14 + round(_BAR_MM * PIXELS / section.width_mm), PIXELS - 14)], "white", 3)
    write(pen, (14, PIXELS - 46), f"{_BAR_MM} mm")


def ringed(picture: Image.Image, radius: float) -> Image.Image:
    """Draw a ring around the picture's middle."""
    ImageDraw.Draw(picture).ellipse([PIXELS / 2 - radius] * 2 + [PIXELS / 2 + radius] * 2, outline=MARK, width=3)
    return picture


def with_line(picture: Image.Image, section: Section, points_mm: ArrayLike) -> Image.Image:
    """Draw a line on the picture, with a bar across each end."""
    line: Array = section.pixels_of(points_mm, PIXELS)
    pen = ImageDraw.Draw(picture)
    pen.line(line.ravel().tolist(), MARK, 3, "curve")
    for end, inwards in ((line[0], line[1] - line[0]), (line[-1], line[-2] - line[-1])):
        across = 9 * inwards[::-1] * (1, -1) / np.linalg.norm(inwards) if inwards.any() else np.array([9, 0])
        pen.line([*(end - across), *(end + across)], MARK, 3)
    return picture


def write(pen: ImageDraw.ImageDraw, place: tuple[float, float], text: str, size: int = 24, anchor: str = "la") -> None:
    pen.text(place, text, "white", _font(size), anchor, stroke_width=1, stroke_fill="black")


@cache
def _font(size: int) -> Any:
    return ImageFont.load_default(size)
