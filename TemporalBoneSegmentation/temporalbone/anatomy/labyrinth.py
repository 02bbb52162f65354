"""A normal labyrinth fitted to this ear, and what the scan shows where that one has its lumen."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.spatial import KDTree

from ..atlas.labyrinth import LANDMARKS, WALL, LabyrinthModel
from ..imaging.geometry import Array, Volume
from ..imaging.resampling import at_points
from ..structures import AIR_IN_AN_OUTLINE_HU
from .outline import AXES, Outline

NEARBY = np.vstack([np.zeros(3), AXES])  # These are the offsets to a point itself and to its six sides.
_INTO_THE_CAPSULE_MM = 0.9  # The otic capsule is read this far outside the wall. A guess.
_INTO_THE_LUMEN_MM = 0.7  # The fluid is read this far inside the wall. A guess.
_CLEAR_OF_THE_COCHLEA_MM = 6.5  # An electrode disturbs no value this far from the cochlea's centre. A guess.
_METAL_ABOVE_BONE_HU = 250.0  # Metal is this much denser than the ear's densest bone. A guess.
_SATURATED_HU = 3000.0  # Most scans store nothing above 3,071 HU, however dense the metal.
_DENSEST_FLUID_HU = 150.0  # A lumen that reads higher is blurred or ossified, so this stands for its fluid. A guess.
_LEAST_CONTRAST_HU = 200.0  # The otic capsule is taken to be at least this much denser than the fluid. A guess.


@dataclass(frozen=True, eq=False)
class Labyrinth:
    parts_mm: dict[str, Array]
    hu: Volume

    @staticmethod
    def fitted(outline: Outline | None, hu: Volume) -> "Labyrinth":
        """With no outline, it is the mean labyrinth."""
        model = LabyrinthModel.shipped()
        return Labyrinth(model.fitted(outline.surface_mm) if outline else model.mean_mm, hu)

    @property
    def landmarks_mm(self) -> dict[str, Array]:
        return {name: self.parts_mm[name][0] for name in LANDMARKS}

    def contains(self, points_mm: Array) -> Array:
        wall_mm = self.parts_mm[WALL]
        nearest = KDTree(wall_mm).query(points_mm)[1]
        return np.asarray(np.sum((points_mm - wall_mm[nearest]) * LabyrinthModel.shipped().normals[nearest], 1) < 0)

    @cached_property
    def _around_hu(self) -> Array:
        """The values just outside the wall, most of which are the otic capsule's. An electrode is not near them."""
        model = LabyrinthModel.shipped()
        clear = np.linalg.norm(model.mean_mm[WALL] - model.mean_mm["cochlea centre"], axis=1) > _CLEAR_OF_THE_COCHLEA_MM
        return at_points(self.hu, (self.parts_mm[WALL] + _INTO_THE_CAPSULE_MM * model.normals)[clear])

    # The percentiles in the next three properties are guesses.
    @cached_property
    def metal_hu(self) -> float:
        """The value above which nothing in this ear is bone, for all its noise and the scanner's sharpening."""
        above_hu = float(np.percentile(self._around_hu, 98)) + _METAL_ABOVE_BONE_HU
        seldom_saturated = np.percentile(self._around_hu, 90) < _SATURATED_HU
        return min(above_hu, _SATURATED_HU) if seldom_saturated else above_hu

    @cached_property
    def capsule_hu(self) -> float:
        return float(np.percentile(self._around_hu, 75))

    @cached_property
    def fluid_hu(self) -> float:
        """In a drained specimen, the value is that of air."""
        within = at_points(self.hu, self.parts_mm[WALL] - _INTO_THE_LUMEN_MM * LabyrinthModel.shipped().normals)
        return min(float(np.percentile(within, 15)), _DENSEST_FLUID_HU)

    @property
    def is_drained(self) -> bool:
        """A specimen's labyrinth may hold air in place of its fluid."""
        return self.fluid_hu < AIR_IN_AN_OUTLINE_HU

    @property
    def _contrast_hu(self) -> float:
        return max(self.capsule_hu - self.fluid_hu, _LEAST_CONTRAST_HU)

    def density(self, points_mm: Array) -> Array:
        """The scan at each point, from 0 for this ear's fluid to 1 for its otic capsule."""
        return (at_points(self.hu, points_mm) - self.fluid_hu) / self._contrast_hu

    def hu_of(self, density: float) -> float:
        return self.fluid_hu + density * self._contrast_hu

    def density_along(self, line_mm: Array, reach_mm: float) -> Array:
        """For each point of a line, a row of the densities at it and around it."""
        return self.density(line_mm[:, None] + reach_mm * NEARBY)
