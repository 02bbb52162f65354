"""A reason to look at a structure, and where to look."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..imaging.geometry import Array, Point


@dataclass(frozen=True)
class Doubt:
    text: str
    place_mm: Point | None = None
    """It lies in the atlas frame. None means that the doubt concerns the whole structure."""
    of_the_scan: bool = False
    """A healthy ear that was scanned in the same way would have it too."""

    @staticmethod
    def at(points_mm: Array, text: str, of_the_scan: bool = False) -> "Doubt":
        x, y, z = middle_of(points_mm).round(2).tolist()
        return Doubt(text, (x, y, z), of_the_scan)

    @staticmethod
    def joined(doubts: Sequence["Doubt"]) -> "Doubt":
        """One doubt with all their texts, at the place of the first that has one."""
        places_mm = (doubt.place_mm for doubt in doubts if doubt.place_mm)
        return Doubt("; ".join(doubt.text for doubt in doubts if doubt.text), next(places_mm, None))


NO_DOUBT = Doubt("")


def middle_of(points_mm: Array) -> Array:
    """One of the points, so that it lies on the structure however that is curved."""
    return np.asarray(points_mm[np.linalg.norm(points_mm - np.median(points_mm, 0), axis=1).argmin()])
