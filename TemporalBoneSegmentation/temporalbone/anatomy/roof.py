"""The bone over the superior canal, read on the scan itself."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from ..imaging.geometry import Array, Volume, box_corners
from ..imaging.masks import surface_mm
from ..imaging.resampling import at_points

_AROUND_THE_ARCH_MM = box_corners((-5, -5, -4), (5, 5, 3))  # It surrounds the superior canal's top. A guess.
_RAY_MM = np.arange(0, 10, 0.05)  # The roof is read at these distances from the canal. The furthest is a guess.
_OUTLINE_ERROR_MM = 0.2  # This is one voxel of the fine network.
_LEAST_IN_VIEW_MM = 2.0  # A ray counts only if the scan holds this much of it. A guess.
_FEWEST_RAYS = 10  # With fewer, the top of the arch was not found. A guess.
_SHARE_OF_NOISY_RAYS = 0.02  # This share of the shortest and of the faintest rays is passed over. A guess.
_SHARE_OF_A_PATCH = 0.12  # This share of the rays covers about a square millimetre. A guess.
_FAINT_BONE_HU = 350.0  # A ray that stays under this crosses no bone. A guess.
_LAYER_MM = 1.0  # The last layer of bone has its peak within this of its end. A guess.


@dataclass(frozen=True, eq=False)
class Roof:
    """The bone between the top of the superior canal and the skull's cavity, with any air cells in it."""

    thinnest_mm: Array
    """The two ends of the shortest way through."""
    faintest_hu: float
    """Each way through has a densest point, and this is the faintest of those."""
    faint_patch_hu: float
    """This is the same for the faintest patch, of about a square millimetre."""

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
    # The top is the highest 1.5 mm, where it faces upwards, and at most 3 mm under its usual place. All are guesses.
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
