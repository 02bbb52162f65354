"""The base: a foot for a bone holder's three screws, a deck under the bone, and pillars. All in printed mm, z up."""

import numpy as np
from manifold3d import CrossSection, Manifold, OpType
from PIL import Image, ImageDraw, ImageFont
from scipy import ndimage
from skimage.measure import find_contours

from ...imaging.geometry import Volume, apply

FOOT_ACROSS_MM = 50.0
FOOT_HEIGHT_MM = 16.0
_DECK_MM = 3.0  # The deck is this thick.
_SIDES = 6
_PILLAR_MM = 6.0  # A pillar is this wide.
_PILLAR_RING = (0.4, 0.88)  # Pillars stand between these shares of the deck's radius.
_PILLARS_APART = 0.7  # They stand at least this share of the deck's radius apart.
_MOST_PILLARS = 3
_SHORTEST_PILLAR_MM = 3.0
_LETTER_MM = 7.0
_ENGRAVING_MM = 1.0  # The letters are cut this deep.
_PIXELS_PER_MM = 12


def base_of(deck_radius_mm: float, words: str) -> Manifold:
    """The top lies at z = 0. It widens at 45°, so it needs no support. Every other face of the foot has the words."""
    foot_radius_mm = FOOT_ACROSS_MM / 2
    deck_radius_mm = max(deck_radius_mm, foot_radius_mm)
    foot_top_mm = -_DECK_MM - (deck_radius_mm - foot_radius_mm) / np.cos(np.pi / _SIDES)
    foot = _prism(foot_radius_mm, foot_top_mm - FOOT_HEIGHT_MM, foot_top_mm + 0.5)
    deck = Manifold.batch_hull([_prism(deck_radius_mm, -_DECK_MM, 0), _prism(foot_radius_mm - 0.1, foot_top_mm, -1)])
    letters = _letters(words).extrude(2 * _ENGRAVING_MM).rotate((90, 0, 0))
    letters = letters.translate((0, _ENGRAVING_MM - foot_radius_mm, foot_top_mm - FOOT_HEIGHT_MM / 2))
    return Manifold.batch_boolean([foot + deck, *(letters.rotate((0, 0, a)) for a in (0, 120, 240))], OpType.Subtract)


def _prism(radius_mm: float, low_mm: float, high_mm: float) -> Manifold:
    to_a_corner_mm = radius_mm / np.cos(np.pi / _SIDES)
    return Manifold.cylinder(high_mm - low_mm, to_a_corner_mm, quality=_SIDES).translate((0, 0, low_mm))


def _letters(words: str) -> CrossSection:
    """The outlines of the words, centred on the origin."""
    size = round(FOOT_ACROSS_MM * _PIXELS_PER_MM)
    picture = Image.new("L", (size, size))
    font = ImageFont.load_default(_LETTER_MM * _PIXELS_PER_MM)
    ImageDraw.Draw(picture).text((size / 2, size / 2), words, 255, font, "mm", 0, "center", stroke_width=2)
    outlines = find_contours(np.asarray(picture)[::-1].T, 127.3)
    return CrossSection.even_odd([(each[:-1] - size / 2) / _PIXELS_PER_MM for each in outlines]).simplify(0.04)


def pillars_of(solid: Volume, deck_radius_mm: float, sunk_mm: float) -> list[Manifold]:
    """Pillars up to the flattest places under the solid that lie well apart. The solid's last axis runs downwards."""
    filled = solid.array[:, :, ::-1] > 0
    first = np.where(filled.any(2), filled.argmax(2), np.nan)
    index = np.stack([*np.indices(first.shape), filled.shape[2] - 1 - first], -1)
    heights_mm = np.nan_to_num(apply(solid.index_to_mm, index)[..., 2], nan=1e6)
    x_mm, y_mm, _ = np.moveaxis(apply(solid.index_to_mm, np.nan_to_num(index)), -1, 0)
    width = int(_PILLAR_MM / solid.grid.spacing_mm[0])
    lowest_mm = ndimage.minimum_filter(heights_mm, width)
    highest_mm = ndimage.maximum_filter(heights_mm, width, mode="constant", cval=1e6)
    share = np.hypot(x_mm, y_mm) / deck_radius_mm
    in_ring = (share > _PILLAR_RING[0]) & (share < _PILLAR_RING[1])
    allowed = in_ring & (lowest_mm > _SHORTEST_PILLAR_MM) & (highest_mm < 1e6)
    pillars: list[Manifold] = []
    while allowed.any() and len(pillars) < _MOST_PILLARS:
        at = np.where(allowed, highest_mm - lowest_mm, np.inf).argmin()
        allowed &= np.hypot(x_mm - x_mm.flat[at], y_mm - y_mm.flat[at]) > _PILLARS_APART * deck_radius_mm
        pillar = Manifold.cylinder(heights_mm.flat[at] + sunk_mm + 1, _PILLAR_MM / 2, quality=24)
        pillars.append(pillar.translate((x_mm.flat[at], y_mm.flat[at], -1)))
    return pillars
