"""Where a scan holds data. Its grid may be larger: scanners and converters pad it, each with a value of its own."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import ndimage
from scipy.spatial import ConvexHull, QhullError

from ..imaging.geometry import Array, Grid, Volume, apply, box_corners

DEEPEST_MM = 4.0  # Depths are told up to this. A guess at the most that any check needs.
_LOOK_EVERY_MM = 0.4  # Padding is looked for in voxels up to this far apart. A guess.
_BLANK_SHARE = 0.1  # A slice is blank if it has under this share of the data on both sides of it. A guess.
_POINTS_AT_ONCE = 2**13


@dataclass(frozen=True, eq=False)
class Slab:
    """The space between two parallel planes, which may be one and the same."""

    normal: Array
    low_mm: float
    high_mm: float

    @staticmethod
    def between(grid: Grid, axis: int, first: float, last: float) -> "Slab":
        """The slab from one fractional slice number to another."""
        row = grid.mm_to_index[axis]
        scale = np.linalg.norm(row[:3])
        return Slab(row[:3] / scale, (first - row[3]) / scale, (last - row[3]) / scale)

    def distance_mm(self, points_mm: ArrayLike) -> Array:
        """The distance is negative inside the slab."""
        heights = np.asarray(points_mm) @ self.normal
        return np.maximum(self.low_mm - heights, heights - self.high_mm)

    def meets(self, points_mm: Array, reach_mm: float = 0.0) -> bool:
        """Whether a body made of these points crosses the slab, or comes within reach of it."""
        heights = points_mm @ self.normal
        return bool(heights.min() < self.high_mm + reach_mm and heights.max() > self.low_mm - reach_mm)


@dataclass(frozen=True, eq=False)
class FieldOfView:
    """A convex space, as every scanner's is, less any blank slices."""

    walls: Array
    """Each wall is a row: its outward unit normal, and the offset that makes a point's product with it a distance."""
    blanks: tuple[Slab, ...] = ()

    @staticmethod
    def of(scan: Volume, region_mm: Array) -> "FieldOfView":
        """Padding is looked for only in the box around the region's points."""
        box = scan.grid.box_around(region_mm)
        steps = np.maximum(1, _LOOK_EVERY_MM // scan.grid.spacing_mm).astype(int)
        part = scan.crop(tuple(slice(span.start, span.stop, step) for span, step in zip(box, steps, strict=True)))
        walls = ConvexHull(scan.grid.corners_mm).equations
        if min(part.grid.shape) < 3:
            return FieldOfView(walls)
        varying = _varying(part)
        return FieldOfView(np.vstack([walls, _padding_walls(varying)]), _blanks(varying))

    def depth_mm(self, points_mm: ArrayLike) -> Array:
        """The distance from each point to the nearest wall, but at most `DEEPEST_MM`. It is negative outside."""
        points = np.reshape(points_mm, (-1, 3))
        depths = np.empty(len(points))
        for start in range(0, len(points), _POINTS_AT_ONCE):
            part = points[start : start + _POINTS_AT_ONCE]
            corners = np.c_[box_corners(part.min(0), part.max(0)), np.ones(8)]
            near = self.walls[(corners @ self.walls.T).max(0) > -DEEPEST_MM]
            depths[start : start + len(part)] = -(near[:, :3] @ part.T + near[:, 3:]).max(0, initial=-DEEPEST_MM)
        return depths.reshape(np.shape(points_mm)[:-1])

    def contains(self, points_mm: ArrayLike) -> Array:
        return np.all([self.depth_mm(points_mm) >= 0, *(slab.distance_mm(points_mm) > 0 for slab in self.blanks)], 0)


def _varying(part: Volume) -> Volume:
    """The voxels that differ from the next along two axes or more. Noise makes data so, and padding never is."""
    values = np.nan_to_num(part.array) if part.array.dtype.kind == "f" else part.array
    here = values[:-1, :-1, :-1]
    a, b, c = (here != there for there in (values[1:, :-1, :-1], values[:-1, 1:, :-1], values[:-1, :-1, 1:]))
    return part.having((a & b) | (c & (a | b)))


def _padding_walls(varying: Volume) -> Array:
    """The faces of the convex hull of the data, other than those of its box."""
    mask = varying.array
    i, j = np.nonzero(mask.any(2))
    first = mask.argmax(2)[i, j]
    last = mask.shape[2] - 1 - mask[..., ::-1].argmax(2)[i, j]
    try:
        faces = ConvexHull(np.vstack([np.c_[i, j, first], np.c_[i, j, last]])).equations
    except (QhullError, ValueError):  # No data, or a flat sheet of it.
        return np.empty((0, 4))
    faces = np.unique(faces.round(6), axis=0)
    faces[:, 3] -= 0.5 * np.abs(faces[:, :3]).sum(1)  # From the voxels' centres out to their corners.
    corners = apply(varying.grid.mm_to_index, varying.grid.corners_mm)
    cuts_a_voxel_off = (corners @ faces[:, :3].T + faces[:, 3]).max(0) > 1 - 1e-3
    walls = faces[cuts_a_voxel_off] @ varying.grid.mm_to_index
    return walls / np.linalg.norm(walls[:, :3], axis=1, keepdims=True)


def _blanks(varying: Volume) -> tuple[Slab, ...]:
    slabs = []
    for axis in range(3):
        counts = np.count_nonzero(varying.array, axis=tuple({0, 1, 2} - {axis}))
        on_both_sides = np.minimum(np.maximum.accumulate(counts), np.maximum.accumulate(counts[::-1])[::-1])
        for (run,) in ndimage.find_objects(ndimage.label(counts < _BLANK_SHARE * on_both_sides)[0]):
            slabs.append(Slab.between(varying.grid, axis, run.start - 0.5, run.stop - 0.5))
    return tuple(slabs)
