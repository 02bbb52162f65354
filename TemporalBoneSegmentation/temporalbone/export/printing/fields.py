"""Shapes as fields: near its surface, a field is the depth in mm, which is negative outside."""

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree
from scipy.special import ndtri

from ...imaging.geometry import Array, Grid, Volume, apply
from ...imaging.masks import indices_of, pieces_of
from ...imaging.resampling import at_points, resample, smooth
from ..meshes import surface

OUTSIDE_MM = -0.4  # A field need not fall below this.
_CREST_VOXELS = 0.7  # A plane passes this near to the centres of a sheet of voxels that has no holes.
_LEAST_BEND = 0.08
_LEAST_SHARE = 0.25  # The middle of a thin part lies where the mask fills at least this share of a voxel.


def thickened(mask: Volume, grid: Grid, thinnest_mm: float) -> Volume:
    """The mask's field, with a ball of that diameter about the middle of every part that is thinner."""
    share = resample(mask, grid, padding="zeros")
    step_blur_mm = 0.7 * max(grid.spacing_mm.max(), mask.grid.spacing_mm.max())  # It hides the steps of the voxels.
    field = step_blur_mm * ndtri(smooth(share, step_blur_mm).array.clip(0.001, 0.999))
    blur_mm = max(thinnest_mm / 3, 0.8 * grid.spacing_mm.max())
    middles_mm = crests_mm(smooth(share, blur_mm), _LEAST_BEND / blur_mm**2)
    balls = around(middles_mm[at_points(share, middles_mm) > _LEAST_SHARE], grid, thinnest_mm / 2)
    return Volume(np.maximum(field, balls), grid.index_to_mm)


def crests_mm(volume: Volume, least_bend: float, within_voxels: float = _CREST_VOXELS) -> Array:
    """The middles of bright sheets and rods: where the values peak, and bend down by so much for each mm²."""
    spacing_mm = volume.grid.spacing_mm[0]
    bend = -ndimage.laplace(volume.array) / spacing_mm**2
    index = indices_of(bend[1:-1, 1:-1, 1:-1] > least_bend) + 1
    rises = [volume.array[*(index + step).T] - volume.array[*(index - step).T] for step in np.eye(3, dtype=int)]
    to_the_peak = np.transpose(rises) / (2 * spacing_mm**2 * bend[*index.T][:, None])
    near = np.linalg.norm(to_the_peak, axis=1) < within_voxels
    return apply(volume.index_to_mm, (index + to_the_peak)[near])


def around(points_mm: Array, grid: Grid, radius_mm: float) -> Array:
    """The field of all that lies within the radius of some points."""
    field = np.full(grid.shape, OUTSIDE_MM, np.float32)
    if not len(points_mm):
        return field
    reach_mm = radius_mm + grid.spacing_mm[0]
    voxels = int(np.ceil(reach_mm / grid.spacing_mm[0] - 0.5))
    box = grid.box_around(points_mm, voxels)
    part = grid.crop(box)
    near = np.zeros(part.shape, bool)
    near[*apply(part.mm_to_index, points_mm).round().astype(int).clip(0, np.subtract(part.shape, 1)).T] = True
    index = indices_of(ndimage.maximum_filter(near, 2 * voxels + 1))
    tree = KDTree(points_mm, balanced_tree=False)
    gaps_mm = tree.query(apply(part.index_to_mm, index), distance_upper_bound=reach_mm, workers=-1)[0]
    field[box][*index.T] = np.maximum(radius_mm - gaps_mm, OUTSIDE_MM)
    return field


def grown(field: Volume, grid: Grid, by_mm: float) -> Array:
    """The field on another grid, with a layer added all round."""
    return np.maximum(around(surface(field).vertices, grid, by_mm), on(grid, field))


def on(grid: Grid, *fields: Volume) -> Array:
    """The shapes together, on another grid."""
    joined = np.full(grid.shape, OUTSIDE_MM, np.float32)
    for field in fields:
        box = grid.box_around(field.grid.corners_mm)
        if joined[box].size:
            above = resample(field.having(field.array - OUTSIDE_MM), grid.crop(box), padding="zeros").array
            np.maximum(joined[box], above + OUTSIDE_MM, out=joined[box])
    return joined


def largest_piece(field: Array) -> Array:
    pieces, counts = pieces_of(field > 0, connectivity=1)
    return np.where((pieces > 0) & (pieces != counts.argmax() + 1), OUTSIDE_MM, field) if len(counts) else field


def volume_mm3(field: Array, grid: Grid) -> float:
    return np.count_nonzero(field > 0) * grid.voxel_mm3
