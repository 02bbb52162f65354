"""What is measured on the scan itself: the ear canal's wall, and the bone over the superior canal."""

import numpy as np
from scipy import ndimage

from ..imaging.geometry import Array, Bounds, Volume, apply, box_corners
from ..imaging.masks import surface_mm
from ..imaging.resampling import inside, resample

BONE_HU = 500.0
_CANAL_SPACING_MM = 0.4
_WIDER_THAN_A_CELL_MM = 1.6
"""No air cell that opens into the ear canal has a neck of this radius."""
_NEAR_THE_AXIS_MM = 2.5
_AROUND_THE_ARCH_MM = box_corners((-5, -5, -4), (5, 5, 3))
"""About the atlas's top of the superior canal."""
_RAY_MM = np.arange(0, 8, 0.05)


def ear_canal_wall_mm(hu: Volume, usual: Bounds) -> Array | None:
    """The wall of the bony ear canal: the widest bone-free passage near its usual place, with the cells cut off."""
    grid = usual.grid(_CANAL_SPACING_MM)
    if not inside(hu.grid, grid).all():
        return None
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


def superior_canal_cover_mm(inner_ear: Volume, hu: Volume, top_mm: Array) -> Array | None:
    """The two ends of the shortest run of bone on rays that leave the top of the superior canal at right angles."""
    arch = inner_ear.crop(inner_ear.grid.box_around(top_mm + _AROUND_THE_ARCH_MM))
    if not arch.array.any():
        return None
    arch = arch.padded(3)
    points = surface_mm(arch)
    points = points[points[:, 2] > max(points[:, 2].max() - 1.5, top_mm[2] - 3)]
    index = apply(arch.grid.mm_to_index, points).T
    slopes = np.gradient(ndimage.gaussian_filter(arch.array.astype(np.float32), 0.35 / arch.grid.spacing_mm))
    normals = (
        -np.transpose([ndimage.map_coordinates(s, index, order=1) for s in slopes]) @ arch.grid.mm_to_index[:3, :3]
    )
    normals /= np.linalg.norm(normals, axis=1, keepdims=True) + 1e-9
    rays = (points[:, None] + _RAY_MM[:, None] * normals[:, None])[normals[:, 2] > 0.5]
    rays = rays[hu.grid.contains(rays[:, 40])]
    if len(rays) < 10:
        return None
    values = ndimage.map_coordinates(
        hu.array, np.moveaxis(apply(hu.grid.mm_to_index, rays), -1, 0), order=1, mode="nearest"
    )
    ends = np.array([_end_of_bone(profile) for profile in values])
    ray = np.argsort(ends)[len(ends) // 50]  # Nearly the least: one ray in fifty may be noise.
    return rays[ray, [0, ends[ray]]]


def _end_of_bone(profile_hu: Array) -> int:
    """Where the first layer of bone falls to half its height. 0 if none starts within 1 mm."""
    if profile_hu[_RAY_MM <= 1].max() < BONE_HU:
        return 0
    highest = np.maximum.accumulate(profile_hu)
    ended = np.flatnonzero((highest >= BONE_HU) & (profile_hu < highest / 2))
    return int(ended[0]) if len(ended) else len(profile_hu) - 1
