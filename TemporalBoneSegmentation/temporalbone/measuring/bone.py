"""What is measured on the scan itself: the ear canal's wall, and the bone over the superior canal."""

import numpy as np
from scipy import ndimage

from ..geometry import Array, Grid, Volume, apply, box_corners
from ..resampling import inside, resample
from .surfaces import surface_mm

BONE_HU = 500.0
_CANAL_AXIS_MM = (-1.5, -8.5)
"""The usual y and z of the bony ear canal, which runs along x."""
_RAY_MM = np.arange(0, 8, 0.05)


def ear_canal_wall_mm(hu: Volume) -> Array | None:
    """The wall of the bony ear canal: the widest bone-free passage near its usual place, with the cells cut off."""
    y, z = _CANAL_AXIS_MM
    grid = Grid.over((-19, y - 8, z - 8), (-11, y + 8, z + 8), 0.4)
    if not inside(hu.grid, grid).all():
        return None
    free, points = resample(hu, grid).array < BONE_HU / 2, grid.points_mm()
    off_axis = np.hypot(points[..., 1] - y, points[..., 2] - z)
    cores, count = ndimage.label(ndimage.distance_transform_edt(free, 0.4) > 1.6)
    votes = np.bincount(cores[off_axis < 2.5], minlength=count + 1)[1:]
    if not votes.any():
        return None
    lumen = free & (ndimage.distance_transform_edt(cores != votes.argmax() + 1, 0.4) < 2.0)
    wall = surface_mm(Volume(lumen, grid.index_to_mm))
    return wall[np.abs(wall[:, 0] + 15) < 3.9]


def superior_canal_cover_mm(inner_ear: Volume, hu: Volume, top_mm: Array) -> Array | None:
    """The two ends of the shortest run of bone on rays that leave the top of the superior canal at right angles."""
    arch = inner_ear.crop(
        inner_ear.grid.box_around([top_mm + offset for offset in box_corners((-5, -5, -4), (5, 5, 3))])
    )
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
