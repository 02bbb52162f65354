"""The temporal bone and its spaces, as the scan shows them. Findings, pictures, exports and prints all start here."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage
from skimage.segmentation import watershed

from ..imaging.geometry import Array, Bounds, Grid, Volume
from ..imaging.masks import largest_piece_of, surface_mm
from ..imaging.resampling import inside, resample
from ..scans.reduction import HIGHEST_HU
from ..structures import BONE_HU
from .posed_scan import PosedScan

_THIN_BONE_HU = BONE_HU / 2  # A wall that is thinner than a voxel reaches about this. A guess.
_BEYOND_THE_SCAN_HU = np.float32(-1000)
_WIDEST_CELL_MM = 2.0  # This radius is a guess. The ear canal is wider, and stays open.

_EAR_CANAL_SPACING_MM = 0.4
_WIDEST_NECK_MM = 1.6  # This radius is a guess. No air cell that opens into the ear canal has so wide a neck.
_NEAR_THE_AXIS_MM = 2.5  # The ear canal is the passage with the most room this near to its usual axis. A guess.

# These places are model-labelled in the atlas frame.
_JAW_JOINT = Bounds((-30, -26, -33), (12, 0, 0))
_JAW_NECK = Bounds((-20, -26, -33), (3, -9, -17))
_SURELY_SKULL_MM = 3.0  # This much of the top, back and inner side of the joint's box is skull. A guess.


@dataclass(frozen=True, eq=False)
class Bone:
    """Every grid that it is given, and all that it returns, lies in the atlas frame."""

    scan: PosedScan

    def hu_on(self, grid: Grid) -> Volume:
        """Metal is clipped to the densest bone, and beyond the scan there is air."""
        hu = self.scan.hu
        values = resample(hu.having(np.minimum(hu.array, HIGHEST_HU)), grid).array
        return Volume(np.where(inside(hu.grid, grid).numpy(), values, _BEYOND_THE_SCAN_HU), grid.index_to_mm)

    def envelope(self, grid: Grid, left_out: Volume | None = None) -> Volume:
        """The largest block of bone with its cells filled. `left_out` is a mask on the same grid, such as the jaw."""
        hu = self.hu_on(grid)
        bone = (hu.array > _THIN_BONE_HU) & ~(left_out.array if left_out else np.False_)
        return hu.having(largest_piece_of(_enclosed(hu.having(bone), _WIDEST_CELL_MM), connectivity=1))


def _enclosed(bone: Volume, radius_mm: float) -> Array:
    """The bone, with every space that a ball of this radius cannot reach from outside."""
    spacing_mm = bone.grid.spacing_mm
    narrow = ndimage.distance_transform_edt(~bone.array, spacing_mm) < radius_mm
    return np.asarray(ndimage.distance_transform_edt(ndimage.binary_fill_holes(narrow), spacing_mm) > radius_mm)


def jaw_in(hu: Volume) -> Volume:
    """The bone that hangs on the jaw's neck more firmly than on the skull, with a rim. Blur may join the two."""
    box = hu.grid.box_around(_JAW_JOINT.corners_mm)
    joint = hu.crop(box)
    points_mm = joint.grid.points_mm()
    seeds = np.zeros(joint.grid.shape, np.int32)
    seeds[(points_mm > np.subtract(_JAW_JOINT.high_mm, _SURELY_SKULL_MM)).any(-1)] = 1
    seeds[_JAW_NECK.grid(1.0).contains(points_mm)] = 2
    owner = watershed(-joint.array, seeds * (joint.array > BONE_HU), mask=joint.array > _THIN_BONE_HU)
    jaw = np.zeros(hu.grid.shape, bool)
    jaw[box] = ndimage.binary_dilation(owner == 2, iterations=2) & (owner != 1)
    return hu.having(jaw)


def ear_canal_wall_mm(hu: Volume, usual: Bounds) -> Array | None:
    """The wall of the bony ear canal: the widest bone-free passage near its usual place, with the cells cut off."""
    grid = usual.grid(_EAR_CANAL_SPACING_MM)
    free = resample(hu, grid).array < _THIN_BONE_HU
    off_axis_mm = np.linalg.norm((grid.points_mm() - usual.centre_mm)[..., 1:], axis=-1)
    cores, count = ndimage.label(ndimage.distance_transform_edt(free, _EAR_CANAL_SPACING_MM) > _WIDEST_NECK_MM)
    votes = np.bincount(cores[off_axis_mm < _NEAR_THE_AXIS_MM], minlength=count + 1)[1:]
    if not votes.any():
        return None
    from_core_mm = ndimage.distance_transform_edt(cores != votes.argmax() + 1, _EAR_CANAL_SPACING_MM)
    lumen = free & (from_core_mm < _WIDEST_NECK_MM + _EAR_CANAL_SPACING_MM)
    wall = surface_mm(Volume(lumen, grid.index_to_mm))
    to_an_end_mm = np.minimum(wall[:, 0] - usual.low_mm[0], usual.high_mm[0] - wall[:, 0])
    return wall[to_an_end_mm > _EAR_CANAL_SPACING_MM / 4]  # The box's cut faces are no wall.
