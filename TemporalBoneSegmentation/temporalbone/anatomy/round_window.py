"""Find the round window on the image: the patch of the labyrinth's wall, near its usual place, with no bone outside."""

import numpy as np

from ..atlas.labyrinth import WALL, LabyrinthModel
from ..imaging.geometry import Array
from .labyrinth import Labyrinth

_SPREAD_MM = 0.7  # The window strays from its usual place with this standard deviation. A guess.
_REACH_MM = 2.0  # It is sought no further away than this. A guess.
_OUTSIDE_MM = np.arange(0.2, 0.81, 0.2)  # Bone is looked for at these distances outside the wall. A guess.
_OPEN_DENSITY = 0.5  # Under this density, from fluid at 0 to the otic capsule at 1, the wall is open. A guess.
_LEAST_OPENING = 0.1  # If less of the wall near the usual place is open, the window is not seen. A guess.


def round_window_mm(labyrinth: Labyrinth) -> Array | None:
    """The window's centre, or None if bone or metal covers the place."""
    usual_mm = labyrinth.landmarks_mm["round window"]
    near = np.linalg.norm(labyrinth.parts_mm[WALL] - usual_mm, axis=1) < _REACH_MM
    wall_mm, normals = labyrinth.parts_mm[WALL][near], LabyrinthModel.shipped().normals[near]
    density = labyrinth.density(wall_mm[:, None] + _OUTSIDE_MM[:, None] * normals[:, None]).max(1)
    nearness = np.exp(-0.5 * (np.linalg.norm(wall_mm - usual_mm, axis=1) / _SPREAD_MM) ** 2)
    weights = nearness * (1 - density / _OPEN_DENSITY).clip(0, 1)
    if weights.sum() <= _LEAST_OPENING * nearness.sum():
        return None
    # A mean of points on a curved wall lies inside it, so the usual place is moved by the difference of two means.
    return np.asarray(usual_mm + weights @ wall_mm / weights.sum() - nearness @ wall_mm / nearness.sum())
