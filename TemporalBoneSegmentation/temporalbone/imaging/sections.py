"""Square sections through the patient, turned as radiologists hold them."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from .geometry import Array, Grid, affine, apply

NORMALS = {"axial": (0.0, 0.0, 1.0), "coronal": (0.0, 1.0, 0.0), "sagittal": (1.0, 0.0, 0.0)}
_LETTERS = ("RL", "AP", "IS")
NEARLY_AXIAL = 0.75  # A plane whose normal has more of the upward axis than this is held like an axial one.
_NEARLY_SAGITTAL = 0.95


@dataclass(frozen=True, eq=False)
class Section:
    centre_mm: Array
    axes: Array
    """Its columns are the direction of view, then down and right in the picture."""
    width_mm: float

    @staticmethod
    def across(normal: ArrayLike, centre_mm: ArrayLike, width_mm: float) -> "Section":
        """The head's top or else the face is up, and the patient's left or else the back is on the right."""
        normal = _unit(normal)
        down = _unit(without((0, 1, 0) if abs(normal[2]) > NEARLY_AXIAL else (0, 0, -1), normal))
        right = np.cross(down, normal)
        right *= np.sign(right[1] if abs(normal[0]) > _NEARLY_SAGITTAL else right[0]) or 1
        return Section(np.asarray(centre_mm, float), np.transpose([normal, down, right]), width_mm)

    def grid(self, pixels: int) -> Grid:
        shape = (1, pixels, pixels)
        steps = self.axes * self.width_mm / pixels
        return Grid(shape, affine(steps, self.centre_mm - steps @ np.subtract(shape, 1) / 2))

    def pixels_of(self, points_mm: ArrayLike, pixels: int) -> Array:
        """The pixel (x, y) at which each point appears, seen along the direction of view."""
        return apply(self.grid(pixels).mm_to_index, points_mm)[..., [2, 1]]

    @property
    def letters(self) -> str:
        """The letters of the directions at the left, right and top edges."""
        _, down, right = self.axes.T
        ways = (-right, right, -down)
        return "".join(_LETTERS[np.abs(way).argmax()][int(way[np.abs(way).argmax()] > 0)] for way in ways)


def without(vector: ArrayLike, direction: ArrayLike) -> Array:
    """The part of a vector that is at right angles to a direction."""
    return np.asarray(vector - _unit(direction) * np.dot(vector, _unit(direction)))


def _unit(vector: ArrayLike) -> Array:
    return np.asarray(np.divide(vector, max(float(np.linalg.norm(np.asarray(vector))), 1e-9)))
