"""Interpolation and smoothing in torch, on whichever device holds the data."""

import math
from collections.abc import Sequence

import numpy as np
import torch
from scipy import ndimage
from torch import Tensor
from torch.nn import functional

from .geometry import Array, Grid, Volume, affine, apply

_VOXELS_AT_ONCE = 2**21


def positions(shape: Sequence[int], transform: Array, device: torch.device | str = "cpu") -> Tensor:
    """The transform applied to every index of an array, with the coordinates on a last axis."""
    matrix = torch.tensor(transform[:3], dtype=torch.float32, device=device)
    i, j, k = (torch.arange(n, device=device)[:, None] * matrix[:, axis] for axis, n in enumerate(shape))
    return (i + matrix[:, 3])[:, None, None] + (j[:, None] + k)


def index_to_unit(shape: Sequence[int]) -> Array:
    """From array indices to the coordinates that `grid_sample` takes, without `align_corners`."""
    counts = np.array(shape[::-1])
    return affine(np.eye(3)[::-1] * 2 / counts[:, None], 1 / counts - 1)


def sample(values: Tensor, index_to_mm: Array, grid: Grid, mode: str = "bilinear", padding: str = "border") -> Tensor:
    """Interpolate (channels, i, j, k) values at the voxels of another grid."""
    to_unit = index_to_unit(values.shape[1:]) @ np.linalg.inv(index_to_mm)
    result = values.new_empty((len(values), *grid.shape))
    # On the CPU, grid_sample spreads only its batch over threads.
    threads = torch.get_num_threads()
    step = max(1, _VOXELS_AT_ONCE // (grid.shape[1] * grid.shape[2]))
    for start in range(0, grid.shape[0], step):
        slab = grid.crop((slice(start, start + step), slice(None), slice(None)))
        count = slab.shape[0]
        each = math.ceil(count / threads)
        where = positions((each * threads, *slab.shape[1:]), to_unit @ slab.index_to_mm, values.device)
        batch = values.expand(threads, *values.shape)
        found = functional.grid_sample(batch, where.unflatten(0, (threads, each)), mode, padding, False)
        result[:, start : start + count] = found.transpose(0, 1).flatten(1, 2)[:, :count]
    return result


def inside(field: Grid, grid: Grid, device: torch.device | str = "cpu") -> Tensor:
    """Which voxels of `grid` lie within `field`."""
    if field.contains(grid.corners_mm).all():
        return torch.ones(grid.shape, dtype=torch.bool, device=device)
    to_unit = index_to_unit(field.shape) @ field.mm_to_index @ grid.index_to_mm
    within = positions(grid.shape, to_unit, device).abs_() <= 1
    return within[..., 0] & within[..., 1] & within[..., 2]


def resample(volume: Volume, grid: Grid, mode: str = "bilinear", padding: str = "border") -> Volume:
    """`sample` for volumes. Nearest-neighbour results keep their type; others are float32."""
    values = torch.from_numpy(np.ascontiguousarray(volume.array, np.float32)).reshape(-1, *volume.grid.shape)
    array = sample(values, volume.index_to_mm, grid, mode, padding).numpy()
    array = array.reshape(*volume.array.shape[:-3], *grid.shape)
    return Volume(array.astype(volume.array.dtype) if mode == "nearest" else array, grid.index_to_mm)


def at_points(volume: Volume, points_mm: Array) -> Array:
    """Linear interpolation at points whose coordinates are on a last axis. The result has the volume's type."""
    index = np.moveaxis(apply(volume.grid.mm_to_index, points_mm), -1, 0)
    return ndimage.map_coordinates(volume.array, index, order=1, mode="nearest")


def at_points_within(volume: Volume, points_mm: Array) -> Array:
    """As `at_points`, with NaN for those that lie outside the volume."""
    return np.where(volume.grid.contains(points_mm), at_points(volume, points_mm), np.nan)


def along(values: Tensor, matrices: Sequence[Tensor]) -> Tensor:
    """Apply one (new length, old length) matrix along each of the last three axes."""
    first, second, third = matrices
    values = second @ (values @ third.T)
    return (first @ values.flatten(-2)).unflatten(-1, values.shape[-2:])


def gaussian_matrix(length: int, sigma: float, step: int = 1) -> Tensor:
    """Gaussian smoothing along one axis, keeping every `step`-th voxel."""
    index = torch.arange(length)
    distance = (index[::step, None] - index) / max(sigma, 1e-3)
    # Cut the tails: they would be denormal numbers, which are very slow to multiply.
    weights = torch.exp(-0.5 * distance.clamp(-5, 5) ** 2) * (distance.abs() < 4.5)
    return weights / weights.sum(1, keepdim=True)


def blurred(values: Tensor, sigmas: Array) -> Tensor:
    """Gaussian smoothing of the last three axes, by so many voxels along each."""
    pairs = zip(values.shape[-3:], sigmas.tolist(), strict=True)
    return along(values, [gaussian_matrix(length, sigma).to(values.device) for length, sigma in pairs])


def smooth(volume: Volume, sigma_mm: float | Array, spacing_mm: float = 0.0) -> Volume:
    """Blur a volume, and drop as many voxels as keeps it at least as fine as `spacing_mm`."""
    grid = volume.grid
    steps = np.maximum(1, spacing_mm // grid.spacing_mm).astype(int).tolist()
    matrices = list(map(gaussian_matrix, grid.shape, (sigma_mm / grid.spacing_mm).tolist(), steps))
    array = along(torch.from_numpy(np.ascontiguousarray(volume.array, np.float32)), matrices).numpy()
    return Volume(array, grid.crop(tuple(slice(None, None, step) for step in steps)).index_to_mm)


def spline_zoom(volume: Volume, spacing_mm: float) -> Volume:
    """Cubic B-spline interpolation along the volume's own axes, to voxels no larger than the spacing."""
    from scipy.interpolate import make_interp_spline

    factors = np.ceil(volume.grid.spacing_mm / spacing_mm - 1e-6).astype(int)
    matrices = [
        make_interp_spline(np.arange(n), np.eye(n), min(3, n - 1))(np.arange((n - 1) * f + 1) / f)
        for n, f in zip(volume.grid.shape, factors, strict=True)
    ]
    values = torch.from_numpy(np.ascontiguousarray(volume.array, np.float32))
    array = along(values, [torch.tensor(matrix.round(7), dtype=torch.float32) for matrix in matrices]).numpy()
    return Volume(array, volume.index_to_mm @ affine(np.diag(1 / factors)))
