"""Smooth fields over a patch: displacements, lattices and noise."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import torch
from scipy import ndimage
from torch import Tensor
from torch.nn import functional

from ..imaging.geometry import Array, Grid, Volume, affine, apply
from ..imaging.resampling import along, index_to_unit


def covariance(a_mm: Tensor, b_mm: Tensor) -> Tensor:
    """How alike the shifts of two points are: mostly over 10 mm, and a little over 3 mm."""
    squared = torch.cdist(a_mm, b_mm).square_()
    return (squared / -200).clamp_(min=-40).exp_() + 0.15 * (squared / -18).clamp_(min=-40).exp_()


def shifts_mm(points_mm: Array, anchors_mm: Array, weights: Array) -> Array:
    """Evaluate a warp: the mean of a Gaussian process, which fades away from its anchors."""
    points, anchors, amounts = (torch.tensor(a, dtype=torch.float32) for a in (points_mm, anchors_mm, weights))
    parts = [covariance(part, anchors) @ amounts for part in points.reshape(-1, 3).split(2000)]
    return torch.cat(parts).reshape(points.shape).numpy()


def lattice_mm(grid: Grid, spacing_mm: float) -> Array:
    """Evenly spaced points from the first voxel of a grid to its last."""
    last = np.subtract(grid.shape, 1)
    cells = np.ceil(last * grid.spacing_mm / spacing_mm).astype(int).clip(1)
    return Grid(tuple(cells + 1), grid.index_to_mm @ affine(np.diag(last / cells))).points_mm()


@lru_cache(maxsize=256)
def _linear(old: int, new: int) -> Tensor:
    return (1 - (torch.linspace(0, old - 1, new)[:, None] - torch.arange(old)).abs()).clamp(min=0)


def spread(values: Array, shape: Sequence[int]) -> Tensor:
    """Interpolate values on a lattice (the last three axes) at every voxel."""
    matrices = [_linear(old, new) for old, new in zip(values.shape[-3:], shape, strict=True)]
    return along(torch.from_numpy(np.ascontiguousarray(values, np.float32)), matrices)


def spread_points(points: Array, shape: Sequence[int], transform: Array) -> Tensor:
    """Transform lattice points and interpolate them at every voxel; the coordinates come first."""
    return spread(np.moveaxis(apply(transform, points), -1, 0), shape)


def smooth_noise(grid: Grid, size_mm: float, rng: np.random.Generator) -> Tensor:
    """Noise of about unit variance, in blobs of the given size."""
    counts = np.ceil(grid.spacing_mm * grid.shape / size_mm).astype(int) + 1
    return spread(1.8 * rng.standard_normal(counts), grid.shape)


def waves_mm(points_mm: Array, wavelength_mm: float, rng: np.random.Generator) -> Array:
    """A random smooth displacement of unit variance."""
    phases = points_mm @ rng.normal(0, 3.6 / wavelength_mm, (3, 12)) + rng.uniform(0, 2 * np.pi, 12)
    return np.sin(phases) @ rng.normal(0, 6**-0.5, (12, 3))


def nearest_at(volume: Volume, lattice_mm: Array, grid: Grid) -> Tensor:
    """The volume's nearest voxel to each of the grid's, whose places in the volume's frame the lattice gives."""
    index = spread_points(lattice_mm, grid.shape, affine(None, 0.5) @ volume.grid.mm_to_index).int()
    i, j, k = (part.clamp_(0, n - 1) for part, n in zip(index, volume.array.shape, strict=True))
    flat = (i * volume.array.shape[1] + j) * volume.array.shape[2] + k
    return torch.from_numpy(volume.array.ravel().take(flat.numpy()).astype(np.int16))


def linear_at(volume: Volume, lattice_mm: Array, grid: Grid) -> Tensor:
    part = volume.crop(volume.grid.box_around(lattice_mm.reshape(-1, 3), 1))
    part = part if part.array.size else volume
    where = spread_points(lattice_mm, grid.shape, index_to_unit(part.grid.shape) @ part.grid.mm_to_index)
    values = torch.from_numpy(part.array.astype(np.float32))
    return functional.grid_sample(values[None, None], where.movedim(0, -1)[None], "bilinear", "border", False)[0, 0]


def inside_at(field: Grid, lattice_mm: Array, grid: Grid) -> Tensor:
    return spread_points(lattice_mm, grid.shape, index_to_unit(field.shape) @ field.mm_to_index).abs_().amax(0) <= 1


def indices_at(lattice_mm: Array, shape: Sequence[int], points_mm: Array) -> Array:
    """The voxel indices at which a lattice takes the given positions. Beyond the grid, they are approximate."""
    nodes = np.moveaxis(np.indices(lattice_mm.shape[:3]), 0, -1)
    some = (slice(None, None, 2),) * 3
    known = lattice_mm[some].reshape(-1, 3)
    to_node = np.linalg.lstsq(np.c_[known, np.ones(len(known))], nodes[some].reshape(-1, 3), rcond=None)[0]
    misses = np.moveaxis(nodes - lattice_mm @ to_node[:3] - to_node[3], -1, 0)
    straight = found = points_mm @ to_node[:3] + to_node[3]
    for _ in range(4):
        found = straight + np.transpose([ndimage.map_coordinates(m, found.T, order=1, mode="nearest") for m in misses])
    return found * np.subtract(shape, 1) / np.subtract(lattice_mm.shape[:3], 1)
