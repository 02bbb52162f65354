"""Holes that are bored through the solid: to drain resin from closed cells, and to open the ends of a channel."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from ...anatomy.doubt import middle_of
from ...imaging.geometry import Array, Grid, Point, Volume, apply, thin
from ...imaging.masks import indices_of, pieces_of, voxels_mm
from ...imaging.resampling import at_points
from ...imaging.tubes import outside_balls_mm, tube
from .fields import OUTSIDE_MM

DRAIN_MM = 1.0  # Both widths are measured on the print, whatever the scale.
MAIN_DRAIN_MM = 2.0
_MAIN_CAVITY_MM3 = 300.0  # A larger cell gets the wider drain.
_SMALLEST_DRAINED_MM3 = 1.5
_TRIES = 4000  # From so many starts on, only some are tried.
_SPREAD_MM = 0.6  # The starts that are tried for a drain lie about this far apart.
_STATIONS = np.linspace(0, 1, 40)[:, None]  # A drain is checked at these shares of its length.


@dataclass(frozen=True, eq=False)
class Drains:
    holes: Array
    """The field of all the drains."""
    count: int


def drains_of(solid: Volume, spared: Volume, scale: float) -> Drains:
    """Bore from each closed cell to the nearest open space, past what is spared. A one-voxel neck drains nothing."""
    grid = solid.grid
    wide = ndimage.binary_erosion(solid.array <= 0, border_value=1)
    spaces, counts = pieces_of(wide, connectivity=1)
    is_open = _open_spaces(spaces)[spaces]
    shore = is_open & ~ndimage.binary_erosion(is_open, border_value=1)
    open_mm = KDTree(voxels_mm(solid.having(shore)), balanced_tree=False)
    index = indices_of(wide & ~is_open)
    cell_of = spaces[*index.T]
    balls = []
    for cell in np.unique(cell_of):
        cell_mm3 = counts[cell - 1] * grid.voxel_mm3
        if cell_mm3 < _SMALLEST_DRAINED_MM3:
            continue
        ends_mm = _shortest_way_mm(thin(apply(grid.index_to_mm, index[cell_of == cell]), _SPREAD_MM), open_mm, spared)
        if ends_mm is not None:
            width_mm = (MAIN_DRAIN_MM if cell_mm3 > _MAIN_CAVITY_MM3 else DRAIN_MM) / scale
            balls.append(tube(ends_mm, max(width_mm / 2, 1.6 * grid.spacing_mm[0])))
    return Drains(holes_of(grid, balls), len(balls))


def _shortest_way_mm(cell_mm: Array, open_mm: KDTree, spared: Volume) -> Array | None:
    gaps_mm, nearest = open_mm.query(cell_mm)
    order = gaps_mm.argsort()
    order = order[:: len(order) // _TRIES + 1]
    starts_mm, ends_mm = cell_mm[order, None], open_mm.data[nearest[order], None]
    clear = (at_points(spared, starts_mm + _STATIONS * (ends_mm - starts_mm)) < 0).all(1)
    return np.vstack([starts_mm[clear][0], ends_mm[clear][0]]) if clear.any() else None


def closed_cells(solid: Array) -> Array:
    """The field of the cells that do not open to the outside."""
    spaces, _ = pieces_of(solid <= 0, connectivity=1)
    return np.where((spaces > 0) & ~_open_spaces(spaces)[spaces], np.float32(-OUTSIDE_MM), np.float32(OUTSIDE_MM))


def _open_spaces(spaces: Array) -> Array:
    """For each number, whether its space reaches a face of the block, other than the one that stands on the base."""
    is_open = np.zeros(int(spaces.max()) + 1, bool)
    for face in (spaces[0], spaces[-1], spaces[:, 0], spaces[:, -1], spaces[:, :, 0]):
        is_open[face] = True
    is_open[0] = False
    return is_open


def mouth_mm(channel_mm: Array, direction: Point, outside_mm: KDTree, width_mm: float) -> Array:
    """The line from where a channel reaches furthest in a direction to the nearest point outside the bone."""
    along_mm = channel_mm @ direction
    start_mm = middle_of(channel_mm[along_mm > along_mm.max() - width_mm])
    return np.array([start_mm, outside_mm.data[outside_mm.query(start_mm)[1]]])


def holes_of(grid: Grid, balls: list[Array]) -> Array:
    return -outside_balls_mm(grid, np.vstack([np.empty((0, 4)), *balls]), -OUTSIDE_MM)
