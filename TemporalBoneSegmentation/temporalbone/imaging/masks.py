"""A mask's voxels, surface and pieces, and the least distance between two sets of points."""

from collections.abc import Iterable
from typing import Literal

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from ..structures import BY_LABEL, Structure
from .geometry import Array, Volume, apply, cell_keys
from .runs import Runs

_NEIGHBOURS: dict[int, Literal[6, 18, 26]] = {1: 6, 2: 18, 3: 26}  # So many differ along up to that many axes.
_CELL_MM = 0.5
_CELL_DIAGONAL_MM = _CELL_MM * 3**0.5


def surface_mm(mask: Volume) -> Array:
    """The centres of the voxel faces that bound a mask."""
    padded = np.pad(mask.array, 1)
    faces = [indices_of(np.diff(padded, axis=axis)) - 1 + np.eye(3)[axis] / 2 for axis in range(3)]
    return apply(mask.index_to_mm, np.vstack(faces))


def indices_of(mask: Array) -> Array:
    """As `numpy.argwhere`, but several times faster on a large, mostly empty mask."""
    return np.transpose(np.unravel_index(np.flatnonzero(mask.astype(bool, copy=False)), mask.shape))


def tree_for_far_points(points_mm: Array) -> KDTree:
    """Asked about points that lie well away from a surface, it is four times as fast as scipy's default."""
    return KDTree(points_mm, leafsize=64, balanced_tree=False, compact_nodes=False)


def nearest_pair_mm(a: Array, b: Array) -> Array:
    """The point of `a` and the point of `b` that are closest together."""
    # A search among one point from each cell rules out most cells, and bounds the distance for the rest.
    (few_a, cell_of_a), (few_b, cell_of_b) = _by_cell(a), _by_cell(b)
    gaps_a, gaps_b = tree_for_far_points(few_b).query(few_a)[0], tree_for_far_points(few_a).query(few_b)[0]
    bound_mm = gaps_a.min() + 1e-6
    a = a[(gaps_a < bound_mm + 2 * _CELL_DIAGONAL_MM)[cell_of_a]]
    b = b[(gaps_b < bound_mm + 2 * _CELL_DIAGONAL_MM)[cell_of_b]]
    gaps, nearest = tree_for_far_points(b).query(a, distance_upper_bound=bound_mm)
    return np.array([a[gaps.argmin()], b[nearest[gaps.argmin()]]])


def _by_cell(points_mm: Array) -> tuple[Array, Array]:
    """One point from each cell of a lattice, and which of those stands for each point."""
    _, first, cell_of = np.unique(cell_keys(points_mm, _CELL_MM), return_index=True, return_inverse=True)
    return points_mm[first], cell_of


def voxels_mm(mask: Volume) -> Array:
    """The centre of each voxel of a mask."""
    return apply(mask.index_to_mm, indices_of(mask.array))


def pieces_of(mask: Array, connectivity: int = 3) -> tuple[Array, Array]:
    """Number the pieces from 1; by default they may touch at a corner. Returns the numbers and their voxel counts."""
    import cc3d  # Slicer's own process lacks it, and uses the rest of this file.

    pieces, count = cc3d.connected_components(
        np.ascontiguousarray(mask), connectivity=_NEIGHBOURS[connectivity], return_N=True
    )
    return pieces, np.bincount(pieces[mask], minlength=count + 1)[1:]


def largest_piece_of(mask: Array, connectivity: int = 3) -> Array:
    pieces, counts = pieces_of(mask, connectivity)
    return np.asarray(pieces == counts.argmax() + 1) if len(counts) else mask


def split_labels(labels: Volume) -> dict[int, Volume]:
    """The mask of each label that occurs, cropped to its box."""
    parts = {label: labels.crop(box) for label, box in Runs.of(labels.array).boxes().items()}
    return {label: part.having(part.array == label) for label, part in parts.items()}


def masks_of(labels: Volume) -> dict[Structure, Volume]:
    """The mask of each structure that is drawn, cropped to its box."""
    return {BY_LABEL[label]: mask for label, mask in split_labels(labels).items()}


def among(values: Array, wanted: Iterable[int]) -> Array:
    """As `numpy.isin`, but many times faster on a large array of bytes, for a few wanted values."""
    mask = np.zeros(values.shape, bool)
    for value in wanted:
        mask |= values == int(value)
    return mask


def only_labels(labels: Volume, kept: list[int]) -> Volume:
    table = np.zeros(256, np.uint8)
    table[kept] = kept
    return labels.having(table[labels.array])


def loops_of(mask: Array) -> int:
    """The number of closed rings, as in a teapot's handle. Enclosed bubbles do not count."""
    from skimage.measure import euler_number  # Training from prepared arrays must not need it.

    solid = ndimage.binary_fill_holes(mask)
    return len(pieces_of(solid)[1]) - int(euler_number(solid, connectivity=3))
