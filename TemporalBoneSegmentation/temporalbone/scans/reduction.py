"""Take from a scan only what a step needs, so that memory and time follow the ear and not the scan."""

import numpy as np
import torch
from torch.nn import functional

from ..imaging.geometry import Array, Grid, Volume, affine

AIR_HU = -1000.0  # By the definition of the Hounsfield scale.
LOWEST_HU = -1024  # The bottom of a 12-bit scan.
HIGHEST_HU = 3071  # The top of a 12-bit scan. Only metal, on an extended scale, lies far above it.
_VOXELS_AT_ONCE = 2**23


def some_values(array: Array) -> Array:
    step = max(1, round((array.size / 4e5) ** (1 / 3)))
    values = array[::step, ::step, ::step].astype(np.float32).ravel()
    return values[np.isfinite(values)]


def value_range(scan: Volume) -> tuple[float, float]:
    """Limits that leave out padding and metal, whatever the scan's scale. The numbers are guesses."""
    values = some_values(scan.array)
    if values.size and values.min() < -1100:
        values = values[values > values.min()]
    if not values.size:
        return 0.0, 0.0
    low, high = np.percentile(values, (0.1, 99.9)).tolist()
    return low, high + 0.3 * (high - low)


def reduced(scan: Volume, spacing_mm: float, low: float, high: float = np.inf) -> Volume:
    """Float32 means of as many voxels as fit in the spacing, after clipping. Missing values become `low`."""
    block = np.clip((spacing_mm + 1e-3) // scan.grid.spacing_mm, 1, scan.grid.shape).astype(int)
    step = int(block[0] * max(1, _VOXELS_AT_ONCE // scan.array[: block[0]].size))
    slabs = []
    for start in range(0, len(scan.array) - block[0] + 1, step):
        slab = torch.from_numpy(scan.array[start : start + step].astype(np.float32, order="C"))
        slab = slab.nan_to_num_(low, low, low).clamp_(low, high)
        slabs.append(functional.avg_pool3d(slab[None], block.tolist())[0] if block.max() > 1 else slab)
    return Volume(torch.cat(slabs).numpy(), scan.index_to_mm @ affine(np.diag(block), (block - 1) / 2))


def part_for(scan: Volume, grid: Grid, low: float, high: float = np.inf) -> Volume | None:
    """The reduced part of a scan that covers a grid, or None if they do not meet."""
    part = scan.crop(scan.grid.box_around(grid.corners_mm, 2))
    return reduced(part, float(grid.spacing_mm.min()), low, high) if part.array.size else None


def looks_like_mri(scan: Volume) -> bool:
    """In CT, on any scale, soft tissue makes one narrow peak among the values above air. In MRI it does not."""
    low, high = value_range(scan)
    values = some_values(scan.array)
    body = values[values > low + 0.1 * (high - low)]  # These limits are guesses. They only choose a refusal's words.
    if low < -200 or body.size < 100:
        return False
    return bool(np.histogram(body, 20, (low, high))[0].max() < 0.4 * body.size)


def hu_around(scan: Volume, grid: Grid, gain: float, offset: float, highest_hu: float = np.inf) -> Volume | None:
    """`part_for` in Hounsfield units, which are gain x value + offset. Padding and missing values become air."""
    part = part_for(scan, grid, (LOWEST_HU - offset) / gain, (highest_hu - offset) / gain)
    return part and part.having(part.array * gain + offset)
