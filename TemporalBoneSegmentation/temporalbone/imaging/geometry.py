"""Grids, volumes and transforms.

Points are rows of (x, y, z) in millimetres, with axes towards Left, Posterior and Superior (LPS).
Transforms are 4 x 4 matrices. An index is in array order, so `array[i, j, k]` lies at `index_to_mm @ (i, j, k, 1)`.
"""

from dataclasses import dataclass
from itertools import permutations, product
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.spatial.transform import Rotation

Array = NDArray[Any]

Point = tuple[float, float, float]

MIRROR: Array = np.diag([-1.0, 1.0, 1.0, 1.0])
RAS_TO_LPS: Array = np.diag([-1.0, -1.0, 1.0, 1.0])  # Slicer and NIfTI use RAS. The flip is its own inverse.
# The steps to one of each opposite pair of a voxel's 26 neighbours.
NEIGHBOUR_STEPS = np.array([step for step in product((-1, 0, 1), repeat=3) if step > (0, 0, 0)])


def apply(transform: Array, points: ArrayLike) -> Array:
    return np.asarray(points, float) @ transform[:3, :3].T + transform[:3, 3]


def affine(linear: ArrayLike | None = None, shift: ArrayLike = 0.0) -> Array:
    transform = np.eye(4)
    transform[:3, :3] = np.eye(3) if linear is None else linear
    transform[:3, 3] = shift
    return transform


def rotation(vector_degrees: ArrayLike) -> Array:
    """The 3 x 3 rotation about a vector, by its length."""
    return Rotation.from_rotvec(np.array(vector_degrees, float), degrees=True).as_matrix()


def fit_rigid(source: Array, target: Array) -> Array:
    """The rotation and shift, never a mirror, that brings paired points closest."""
    turn = Rotation.align_vectors(target - target.mean(0), source - source.mean(0))[0].as_matrix()
    return affine(turn, target.mean(0) - turn @ source.mean(0))


def length_mm(line_mm: ArrayLike) -> float:
    return float(np.linalg.norm(np.diff(line_mm, axis=0), axis=1).sum())


def cell_keys(points: Array, spacing_mm: float) -> Array:
    """A number for the cell of a lattice that each point lies in."""
    return np.floor(points / spacing_mm).astype(np.int64) @ (2**40, 2**20, 1)


def thin(points: Array, spacing_mm: float) -> Array:
    """One of the points from each cell of a lattice."""
    return points[np.unique(cell_keys(points, spacing_mm), return_index=True)[1]]


def box_corners(low: ArrayLike, high: ArrayLike) -> Array:
    return np.array(list(product(*zip(np.asarray(low), np.asarray(high), strict=True))), float)


@dataclass(frozen=True, eq=False)
class Grid:
    shape: tuple[int, ...]
    index_to_mm: Array

    @staticmethod
    def over(low_mm: ArrayLike, high_mm: ArrayLike, spacing_mm: float, multiple: int = 1) -> "Grid":
        """A grid centred on a box and covering it, whose array axes are z, y, x."""
        low, high = np.asarray(low_mm, float), np.asarray(high_mm, float)
        counts = np.ceil((high - low) / spacing_mm / multiple - 1e-6).astype(int) * multiple
        origin = (low + high - (counts - 1) * spacing_mm) / 2
        return Grid(tuple(counts[::-1].tolist()), affine(np.eye(3)[::-1] * spacing_mm, origin))

    @property
    def mm_to_index(self) -> Array:
        return np.linalg.inv(self.index_to_mm)

    @property
    def spacing_mm(self) -> Array:
        return np.linalg.norm(self.index_to_mm[:3, :3], axis=0)

    @property
    def voxel_mm3(self) -> float:
        return float(abs(np.linalg.det(self.index_to_mm)))

    @property
    def corners_mm(self) -> Array:
        """The corners of the space that the voxels fill."""
        return apply(self.index_to_mm, box_corners(np.full(3, -0.5), np.subtract(self.shape, 0.5)))

    @property
    def directions(self) -> Array:
        """The unit vector along each array axis, as columns."""
        return self.index_to_mm[:3, :3] / self.spacing_mm

    @property
    def xyz_order(self) -> tuple[int, ...]:
        """The array axes that run most nearly along x, y and z, either way."""
        return max(permutations(range(3)), key=lambda order: np.abs(self.directions[:, order]).trace())

    def points_mm(self) -> Array:
        """The position of every voxel, with the coordinates on a last axis."""
        return apply(self.index_to_mm, np.moveaxis(np.indices(self.shape), 0, -1))

    def contains(self, points_mm: ArrayLike) -> Array:
        index = apply(self.mm_to_index, points_mm)
        return np.asarray(((index >= -0.5) & (index <= np.subtract(self.shape, 0.5))).all(-1))

    def moved(self, transform: Array) -> "Grid":
        return Grid(self.shape, transform @ self.index_to_mm)

    def box_around(self, points_mm: ArrayLike, margin: ArrayLike = 0) -> tuple[slice, ...]:
        """The voxels that enclose the points, plus a margin in voxels. Empty if the points miss the grid."""
        index = apply(self.mm_to_index, points_mm)
        low = np.clip(np.floor(index.min(0) - np.asarray(margin)), 0, self.shape).astype(int)
        high = np.clip(np.ceil(index.max(0) + np.asarray(margin)) + 1, 0, self.shape).astype(int)
        return tuple(map(slice, low.tolist(), high.tolist()))

    def crop(self, box: tuple[slice, ...]) -> "Grid":
        spans = [range(n)[part] for n, part in zip(self.shape, box, strict=True)]
        step = affine(np.diag([span.step for span in spans]), [span.start for span in spans])
        return Grid(tuple(map(len, spans)), self.index_to_mm @ step)


@dataclass(frozen=True, eq=False)
class Volume:
    """An array with its geometry. Any axes before the last three are channels."""

    array: Array
    index_to_mm: Array

    @property
    def grid(self) -> Grid:
        return Grid(self.array.shape[-3:], self.index_to_mm)

    def moved(self, transform: Array) -> "Volume":
        return Volume(self.array, transform @ self.index_to_mm)

    def crop(self, box: tuple[slice, ...]) -> "Volume":
        return Volume(self.array[..., box[0], box[1], box[2]], self.grid.crop(box).index_to_mm)

    def padded(self, voxels: ArrayLike) -> "Volume":
        """The volume with zeros added on every side."""
        rim = np.broadcast_to(voxels, 3)
        return Volume(np.pad(self.array, np.transpose([rim, rim])), self.index_to_mm @ affine(None, -rim))

    def having(self, array: Array) -> "Volume":
        return Volume(array, self.index_to_mm)


@dataclass(frozen=True)
class Bounds:
    """A box along the axes of its frame."""

    low_mm: Point
    high_mm: Point

    @property
    def centre_mm(self) -> Array:
        return np.add(self.low_mm, self.high_mm) / 2

    @property
    def corners_mm(self) -> Array:
        return box_corners(self.low_mm, self.high_mm)

    def grid(self, spacing_mm: float) -> Grid:
        return Grid.over(self.low_mm, self.high_mm, spacing_mm)

    def lattice_mm(self, counts: tuple[int, int, int]) -> Array:
        """Evenly spaced points from face to face, so many along x, y and z."""
        return np.array(list(product(*map(np.linspace, self.low_mm, self.high_mm, counts))))
