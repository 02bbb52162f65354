"""What is measured on the scan itself: the ear canal's wall, and the bone over the superior canal."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from ..imaging.geometry import Array, Bounds, Volume, box_corners
from ..imaging.masks import surface_mm
from ..imaging.resampling import at_points, resample
from ..structures import BONE_HU

_CANAL_SPACING_MM = 0.4
_WIDER_THAN_A_CELL_MM = 1.6
"""No air cell that opens into the ear canal has a neck of this radius."""
_NEAR_THE_AXIS_MM = 2.5
_AROUND_THE_ARCH_MM = box_corners((-5, -5, -4), (5, 5, 3))
"""About the atlas's top of the superior canal."""
_RAY_MM = np.arange(0, 10, 0.05)
_OUTLINE_ERROR_MM = 0.2
"""One voxel of the network."""
_LEAST_IN_VIEW_MM = 2.0
_FEWEST_RAYS = 10
_SHARE_OF_NOISY_RAYS = 0.02
_SHARE_OF_A_PATCH = 0.12
_FAINT_BONE_HU = 350.0
_LAYER_MM = 1.0


def ear_canal_wall_mm(hu: Volume, usual: Bounds) -> Array | None:
    """The wall of the bony ear canal: the widest bone-free passage near its usual place, with the cells cut off."""
    grid = usual.grid(_CANAL_SPACING_MM)
    free = resample(hu, grid).array < BONE_HU / 2
    off_axis_mm = np.linalg.norm((grid.points_mm() - usual.centre_mm)[..., 1:], axis=-1)
    cores, count = ndimage.label(ndimage.distance_transform_edt(free, _CANAL_SPACING_MM) > _WIDER_THAN_A_CELL_MM)
    votes = np.bincount(cores[off_axis_mm < _NEAR_THE_AXIS_MM], minlength=count + 1)[1:]
    if not votes.any():
        return None
    from_core_mm = ndimage.distance_transform_edt(cores != votes.argmax() + 1, _CANAL_SPACING_MM)
    lumen = free & (from_core_mm < _WIDER_THAN_A_CELL_MM + _CANAL_SPACING_MM)
    wall = surface_mm(Volume(lumen, grid.index_to_mm))
    to_an_end_mm = np.minimum(wall[:, 0] - usual.low_mm[0], usual.high_mm[0] - wall[:, 0])
    return wall[to_an_end_mm > _CANAL_SPACING_MM / 4]  # The box's cut faces are no wall.


@dataclass(frozen=True, eq=False)
class Roof:
    """The bone between the top of the superior canal and the skull's cavity, with any air cells in it."""

    thinnest_mm: Array
    """The two ends of the shortest way through."""
    faintest_hu: float
    """Of the densest point on each way through, the least."""
    faint_patch_hu: float
    """The same for the faintest patch, of about a square millimetre."""

    @staticmethod
    def over(inner_ear: Volume, hu: Volume, top_mm: Array, leeway_mm: float = _OUTLINE_ERROR_MM) -> "Roof | None":
        """What lies within the leeway of the outline may be the canal's own blurred edge, and is no roof."""
        rays_mm = _rays_mm(inner_ear, top_mm)
        rays_mm = rays_mm[hu.grid.contains(rays_mm[:, np.searchsorted(_RAY_MM, _LEAST_IN_VIEW_MM)])]
        if len(rays_mm) < _FEWEST_RAYS:
            return None
        values = at_points(hu, rays_mm)
        ends = np.array([_end_of_bone(profile) for profile in values])
        ray = np.argsort(ends)[int(len(ends) * _SHARE_OF_NOISY_RAYS)]
        densest_hu = values[:, leeway_mm <= _RAY_MM].max(1)
        faintest_hu, patch_hu = np.quantile(densest_hu, (_SHARE_OF_NOISY_RAYS, _SHARE_OF_A_PATCH)).tolist()
        return Roof(rays_mm[ray, [0, ends[ray]]], faintest_hu, patch_hu)


def _rays_mm(inner_ear: Volume, top_mm: Array) -> Array:
    """Points along rays that leave the top of the superior canal at right angles."""
    arch = inner_ear.crop(inner_ear.grid.box_around(top_mm + _AROUND_THE_ARCH_MM))
    if not arch.array.any():
        return np.empty((0, len(_RAY_MM), 3))
    arch = arch.padded(3)
    points = surface_mm(arch)
    points = points[points[:, 2] > max(points[:, 2].max() - 1.5, top_mm[2] - 3)]
    slopes = np.gradient(ndimage.gaussian_filter(arch.array.astype(np.float32), 0.35 / arch.grid.spacing_mm))
    normals = -np.transpose([at_points(arch.having(slope), points) for slope in slopes]) @ arch.grid.mm_to_index[:3, :3]
    normals /= np.linalg.norm(normals, axis=1, keepdims=True) + 1e-9
    upwards = normals[:, 2] > 0.5
    return points[upwards, None] + _RAY_MM[:, None] * normals[upwards, None]


def _end_of_bone(profile_hu: Array) -> int:
    """Where the last layer of bone falls to half its height. 0 if there is none."""
    bone = np.flatnonzero(profile_hu > _FAINT_BONE_HU)
    if not len(bone):
        return 0
    last_layer = bone[bone > bone[-1] - np.searchsorted(_RAY_MM, _LAYER_MM)]
    return int(np.flatnonzero(profile_hu > profile_hu[last_layer].max() / 2)[-1])
