"""What a scan is worth at one ear, whatever is drawn on it: its field, its true resolution, its steps and clipping."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import ndimage

from ..atlas.atlas import Atlas
from ..atlas.calibration import Calibration, calibrate
from ..atlas.pose import Pose
from ..imaging.geometry import Array, Bounds, Volume, apply, box_corners
from ..imaging.masks import voxels_mm
from ..scans.field import DEEPEST_MM, FieldOfView, Slab
from ..scans.noise import noise_hu
from ..scans.reduction import HIGHEST_HU, hu_around
from ..scans.resolution import hidden_thickness_mm
from ..scans.scan import Scan
from ..scans.steps import steps_in
from ..structures import Structure
from .contents import Contents
from .departure_network import GRID as CONTENTS_GRID

DENSE_BONE_HU = 1800  # The otic capsule reaches this, so a scan cut off below it has lost contrast. A guess.
POOR_FIT = 0.6  # An ear that correlates less with the atlas is flagged. A guess, at the low end of what ears reach.
# Training has no noisier scan. With this much added to a real ear, its nerve kept a Dice of 0.88 with the clean one.
_HEAVY_NOISE_HU = 200.0
_SOFT_TISSUE_HU = 100.0  # The atlas is within this of water where it has no bone or air.
_FINEST_MM = 0.2  # A scan of half this voxel size or less is averaged down to it. It is the fine network's voxel.
_PETROUS_RADIUS_MM = 15.0  # Blur and clipping are judged this far around the labyrinth. A guess.
# This box is a guess. It holds the labyrinth, the whole nerve, and the mastoid with its many edges.
_STEPS_REGION = Bounds((-22, -14, -20), (14, 18, 12))
_SLICE_SLACK_MM = 0.01  # A header's rounding must not take a scan past a limit. A guess.
_PLATEAU_SHARE = 0.02  # A scan is clipped if this share of its voxels has the highest or the lowest value. A guess.


@dataclass(frozen=True, eq=False)
class PosedScan:
    """The scan is given in patient space. All that is derived from it lies in the atlas frame."""

    source: Scan
    pose: Pose
    atlas: Atlas

    @cached_property
    def calibration(self) -> Calibration:
        return calibrate(self.source.volume, self.pose, self.atlas.template)

    @cached_property
    def patient_to_atlas(self) -> Array:
        return np.linalg.inv(self.pose.atlas_to_patient)

    @cached_property
    def in_atlas(self) -> Volume:
        return self.source.volume.moved(self.patient_to_atlas)

    @cached_property
    def field(self) -> FieldOfView:
        return FieldOfView.of(self.in_atlas, self.atlas.places.temporal_bone.corners_mm)

    @cached_property
    def hu(self) -> Volume:
        """The scan's own voxels around the ear. High values are not clipped, so metal shows."""
        region = self.atlas.places.temporal_bone.grid(_FINEST_MM)
        hu = hu_around(self.in_atlas, region, self.calibration.gain, self.calibration.offset)
        assert hu is not None, "an ear is posed within its scan"
        return hu

    @property
    def hu_in_patient(self) -> Volume:
        return self.hu.moved(self.pose.atlas_to_patient)

    @cached_property
    def contents(self) -> Contents:
        hu = hu_around(self.in_atlas, CONTENTS_GRID, self.calibration.gain, self.calibration.offset, HIGHEST_HU)
        assert hu is not None, "an ear is posed within its scan"
        return Contents.of(hu, self.field)

    @cached_property
    def _petrous_hu(self) -> Volume:
        corners_mm = box_corners(np.full(3, -_PETROUS_RADIUS_MM), np.full(3, _PETROUS_RADIUS_MM))
        return self.hu.crop(self.hu.grid.box_around(corners_mm))

    @cached_property
    def _stated_mm(self) -> Array:
        labyrinth_mm = self.atlas.places.labyrinth.lattice_mm((5, 5, 5))
        return np.median(self.source.voxel_mm(apply(self.pose.atlas_to_patient, labyrinth_mm)), 0)

    @cached_property
    def hidden_thickness_mm(self) -> float:
        """How thick the slices look, if that is well over what the header says. Otherwise 0."""
        return hidden_thickness_mm(self._petrous_hu, self.field, _PETROUS_RADIUS_MM, self._stated_mm[2])

    @cached_property
    def voxel_mm(self) -> Array:
        """The true voxel size at the labyrinth, smallest first."""
        return np.maximum(self._stated_mm, (0, 0, self.hidden_thickness_mm))

    def slices_mm(self, points_mm: Array) -> Array:
        """The true thickness at each point. It varies where slices are unevenly spaced, or some are lost."""
        stated_mm = self.source.voxel_mm(apply(self.pose.atlas_to_patient, points_mm))[:, 2]
        return stated_mm.clip(self.hidden_thickness_mm)

    def usual_slices_mm(self, structure: Structure) -> float:
        """The thickness over most of a structure's usual place."""
        place_mm = self.atlas.usual_place_mm(structure)
        return float(self.voxel_mm[2] if place_mm is None else np.median(self.slices_mm(place_mm)))

    def is_too_coarse_for(self, structure: Structure) -> bool:
        return is_over(self.usual_slices_mm(structure), structure.expected.drawn_to_mm)

    @cached_property
    def steps(self) -> tuple[Slab, ...]:
        return steps_in(self.hu.crop(self.hu.grid.box_around(_STEPS_REGION.corners_mm)), self.field)

    @property
    def breaks(self) -> tuple[Slab, ...]:
        """The image jumps between two slices here, or slices are blank."""
        return (*self.steps, *self.field.blanks)

    @cached_property
    def noise_hu(self) -> float:
        """It is read where the atlas has brain or muscle."""
        coarse = self.atlas.template.crop((slice(None, None, 4),) * 3)
        points_mm = voxels_mm(coarse.having(ndimage.binary_erosion(np.abs(coarse.array) < _SOFT_TISSUE_HU)))
        return noise_hu(self.hu, points_mm[self.field.depth_mm(points_mm) >= DEEPEST_MM])

    @property
    def is_noisy(self) -> bool:
        return self.noise_hu > _HEAVY_NOISE_HU

    @cached_property
    def ceiling_hu(self) -> float:
        """The value at which dense bone is cut off. Infinite if it is not."""
        values = self._petrous_hu.array
        return float(values.max()) if (values > values.max() - 0.5).mean() > _PLATEAU_SHARE else np.inf

    @cached_property
    def floor_hu(self) -> float:
        """The value at which air is cut off. Minus infinity if it is not."""
        values = self._petrous_hu.array
        return float(values.min()) if (values < values.min() + 0.5).mean() > _PLATEAU_SHARE else -np.inf


def is_over(thickness_mm: float, limit_mm: float) -> bool:
    return bool(thickness_mm > limit_mm + _SLICE_SLACK_MM)
