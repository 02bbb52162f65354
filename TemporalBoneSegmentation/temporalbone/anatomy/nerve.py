"""The facial nerve's centre line."""

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree
from skimage.graph import route_through_array

from ..imaging.geometry import Array, Point, Volume, apply
from ..imaging.masks import indices_of
from ..imaging.tubes import evenly_spaced

_SMOOTHING_MM = 0.6  # It evens out the voxels' steps, which would add to the nerve's length. A guess.
_TIP_MM = 0.4  # The line ends in the middle of this much of the nerve's end. A guess.


def centre_line_mm(nerve: Volume, fundus_mm: Point) -> Array:
    """Points about 0.5 mm apart, from the canal's fundus to the stylomastoid foramen, in the atlas frame."""
    spacing = nerve.grid.spacing_mm
    index = indices_of(nerve.array)
    points = apply(nerve.index_to_mm, index)
    ends = [_end(points, index, -np.linalg.norm(points - fundus_mm, axis=1)), _end(points, index, -points[:, 2])]
    depth_mm = np.zeros(nerve.array.shape)
    surface = indices_of(ndimage.binary_dilation(np.pad(nerve.array, 1)) & ~np.pad(nerve.array, 1)) - 1
    depth_mm[tuple(index.T)] = KDTree(surface * spacing).query(index * spacing)[0]
    # The deepest voxels are cheapest. The line crosses a gap in the nerve only if it must.
    route, _ = route_through_array(1 / (depth_mm + 0.02) ** 2, *ends)
    line = apply(nerve.index_to_mm, route)
    smooth = ndimage.gaussian_filter1d(line, _SMOOTHING_MM / spacing.mean(), axis=0, mode="nearest")
    return evenly_spaced(np.vstack([line[0], smooth, line[-1]]), 0.5)


def _end(points_mm: Array, index: Array, measure_mm: Array) -> tuple[int, ...]:
    """The voxel in the middle of the end where the measure is greatest."""
    tip = measure_mm > measure_mm.max() - _TIP_MM
    # The distances are rounded, so that a tie between two voxels falls the same way in a fresh ear and a reopened one.
    off_centre_mm = np.linalg.norm(points_mm[tip] - points_mm[tip].mean(0), axis=1).round(4)
    return tuple(index[tip][off_centre_mm.argmin()])
