"""The block that is cut from the scan: its bone without the jaw, and the walls too thin to pass the threshold."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from ...anatomy.bone import Bone, jaw_in
from ...anatomy.ear import Ear
from ...errors import UserError
from ...imaging.geometry import NEIGHBOUR_STEPS, Array, Grid, Volume, apply
from ...imaging.masks import pieces_of, voxels_mm
from ...imaging.resampling import at_points, resample, smooth
from ...structures import BONE_HU, MOSTLY_AIR_HU
from .fields import OUTSIDE_MM, around, crests_mm

SPACING_MM = 0.25
_COARSE_MM = 0.6
_HU_PER_MM = 1500.0  # How steeply the values rise at a bone's edge.
_BLUR_MM = 0.15
_WALL_BLUR_MM = 0.25
# These three were chosen on pictures of the sharp head's right mastoid.
_LEAST_WALL_BEND = 500.0  # It is in HU for each mm².
_FAINTEST_WALL_HU = -750.0
_WALL_VOXELS = 1.3  # A faint wall's peak is sought this far from a voxel.
_FAINTEST_WET_WALL_HU = 300.0  # Away from air, anything fainter may be the noise of soft tissue.
_BESIDE_VOXELS = 7  # A wall is beside air if a cube of this width around it holds some.
_TO_THE_DIP_MM = 0.7
_DIP_HU = 80.0  # A faint wall is this much denser than both its sides, at `_TO_THE_DIP_MM` from its middle.
_MARROW_HU = 100.0  # A space that is denser than this on average is marrow.
_BEYOND_THE_ENVELOPE_MM = 0.6


@dataclass(frozen=True, eq=False)
class Block:
    """The part of the scan that is printed, in the atlas frame."""

    hu: Volume
    depth_mm: Volume
    """The depth below the bone's outer surface, on a coarser grid."""

    @staticmethod
    def of(ear: Ear) -> "Block":
        region = ear.atlas.places.temporal_bone
        to_atlas = ear.scan.patient_to_atlas
        bone = Bone(ear.scan)
        coarse = region.grid(_COARSE_MM)
        jaw = jaw_in(bone.hu_on(coarse))
        envelope = bone.envelope(coarse, left_out=jaw)
        if not envelope.array.any():
            raise UserError("The scan shows no bone around this ear, so there is nothing to print.")
        within = ndimage.distance_transform_edt(envelope.array, _COARSE_MM)
        beyond = ndimage.distance_transform_edt(~envelope.array, _COARSE_MM)
        drawn_mm = [apply(to_atlas, voxels_mm(mask)[::7]) for mask in ear.masks.values()]
        reached_mm = np.vstack([voxels_mm(envelope), *drawn_mm])
        low_mm = np.maximum(reached_mm.min(0) - 2, region.low_mm)
        high_mm = np.minimum(reached_mm.max(0) + 2, region.high_mm)
        grid = Grid.over(low_mm, high_mm, SPACING_MM)
        hu = smooth(bone.hu_on(grid), _BLUR_MM)
        hu.array[resample(jaw, grid).array > 0.5] = 0
        return Block(hu, envelope.having((within - beyond).astype(np.float32)))

    @property
    def grid(self) -> Grid:
        return self.hu.grid

    def within_bone(self) -> Array:
        """The field of the bone with all that it encloses."""
        return resample(self.depth_mm, self.grid).array + _BEYOND_THE_ENVELOPE_MM / 2

    def seen_bone(self) -> Array:
        return ((self.hu.array - BONE_HU) / _HU_PER_MM).clip(OUTSIDE_MM)

    def tissue(self) -> Array:
        """The field of all that is not air."""
        return ((self.hu.array - MOSTLY_AIR_HU) / _HU_PER_MM).clip(OUTSIDE_MM)

    def marrow(self) -> Array:
        """The spaces within the bone that are denser than fluid on the whole."""
        spaces, counts = pieces_of(self.hu.array <= BONE_HU, connectivity=1)
        means_hu = np.bincount(spaces.ravel(), self.hu.array.ravel())[1:] / counts
        is_marrow = (means_hu > _MARROW_HU) & (counts < counts.max())
        return np.where(np.r_[False, is_marrow][spaces], np.float32(-OUTSIDE_MM), np.float32(OUTSIDE_MM))

    def walls(self, thinnest_mm: float, kept_free: Array) -> Array:
        """Each sheet that is denser than both its sides, at that thickness, unless its middle is in `kept_free`."""
        blurred = smooth(self.hu, _WALL_BLUR_MM)
        middles_mm = np.vstack([crests_mm(blurred, _LEAST_WALL_BEND), _faint_crests_mm(blurred)])
        darkest = blurred.having(ndimage.minimum_filter(blurred.array, _BESIDE_VOXELS))
        beside_air = at_points(darkest, middles_mm) < MOSTLY_AIR_HU
        wanted = at_points(blurred, middles_mm) > np.where(beside_air, _FAINTEST_WALL_HU, _FAINTEST_WET_WALL_HU)
        wanted &= at_points(self.depth_mm, middles_mm) > -_BEYOND_THE_ENVELOPE_MM
        wanted &= at_points(self.hu.having(kept_free), middles_mm) < 0
        return around(middles_mm[wanted], self.grid, thinnest_mm / 2)


def _faint_crests_mm(hu: Volume) -> Array:
    """A faint wall is uneven, so its peak is sought further off. An edge would then pass, but dips on one side only."""
    points_mm = crests_mm(hu, _LEAST_WALL_BEND, _WALL_VOXELS)
    points_mm = points_mm[at_points(hu, points_mm) < BONE_HU]
    steps_mm = _TO_THE_DIP_MM * NEIGHBOUR_STEPS / np.linalg.norm(NEIGHBOUR_STEPS, axis=1, keepdims=True)
    sides_hu = np.maximum(at_points(hu, points_mm[:, None] + steps_mm), at_points(hu, points_mm[:, None] - steps_mm))
    return points_mm[sides_hu.min(1) < at_points(hu, points_mm) - _DIP_HU]
