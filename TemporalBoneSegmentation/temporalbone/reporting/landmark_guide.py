"""Where each landmark goes, in words and on the atlas. It needs no torch, so that Slicer can draw it."""

from functools import cache

import numpy as np
from PIL import Image, ImageDraw
from scipy import ndimage

from ..atlas.shipped import MICRO_CT, atlas_folder, landmarks_in
from ..imaging.geometry import Volume, apply
from ..imaging.itk import read_volume

WORDS = {
    "cochlea centre": "The middle of the basal turn's ring, at the base of the modiolus.",
    "cochlear apex": "The tip of the cochlea, furthest from the internal auditory canal.",
    "round window": "The middle of the membrane, where the basal turn meets its niche.",
    "oval window": "The middle of the opening from the vestibule to the middle ear.",
    "vestibule": "The middle of the vestibule.",
    "geniculate ganglion": "The facial nerve's first bend, above the front of the cochlea.",
    "stylomastoid foramen": "Where the facial nerve leaves the bone, beneath the mastoid.",
    "top of malleus head": "The highest point of the malleus, in the attic.",
    "top of superior canal": "The highest point of the superior semicircular canal, under the arcuate eminence.",
    "stapes footplate": "The middle of the footplate, between the two crura.",
}

_PIXELS = 180
_WIDTH_MM = 24
_GAP_PIXELS = 4
_RING_PIXELS = 7
_WINDOW_HU = (-1000, 2200)
_MARK = (255, 70, 200)
# Each has the directions down and right in the picture, in the atlas frame. Lateral is to the right, as for a left ear.
_PLANES = {"Axial": ((0, 1, 0), (-1, 0, 0)), "Coronal": ((0, 0, -1), (-1, 0, 0))}


@cache
def _micro_ct() -> Volume:
    return read_volume(atlas_folder() / MICRO_CT)


def landmark_picture(name: str) -> Image.Image:
    image = _micro_ct()
    point_mm = landmarks_in(atlas_folder())[name]
    steps_mm = np.linspace(-_WIDTH_MM / 2, _WIDTH_MM / 2, _PIXELS)
    picture = Image.new("RGB", (2 * _PIXELS + _GAP_PIXELS, _PIXELS), "white")
    for n, (title, (down, right)) in enumerate(_PLANES.items()):
        points_mm = point_mm + steps_mm[:, None, None] * down + steps_mm[:, None] * right
        index = np.moveaxis(apply(image.grid.mm_to_index, points_mm), -1, 0)
        hu = ndimage.map_coordinates(image.array, index, float, order=1, cval=_WINDOW_HU[0])
        tile = Image.fromarray(np.interp(hu, _WINDOW_HU, (0, 255)).astype(np.uint8)).convert("RGB")
        pen = ImageDraw.Draw(tile)
        pen.ellipse([_PIXELS / 2 - _RING_PIXELS] * 2 + [_PIXELS / 2 + _RING_PIXELS] * 2, outline=_MARK, width=2)
        pen.text((4, 2), f"{title}, left ear", "white", font_size=12, stroke_width=2, stroke_fill="black")
        picture.paste(tile, (n * (_PIXELS + _GAP_PIXELS), 0))
    return picture
