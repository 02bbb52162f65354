"""A scan as read, and the limits on what is read."""

import hashlib
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..errors import UserError
from ..imaging.geometry import Array, Grid, Volume, apply

MOST_VOXELS = 2**31  # 1024 x 1024 x 2048. This and the limits below are guesses.
COARSEST_MM = 2.0  # A voxel may be larger than this on one axis only.
_LARGEST_FIELD_MM3 = 570 * 570 * 2000  # A whole body.
_SMALLEST_FIELD_MM = 8.0  # About the width of a cochlea.
_THICKEST_SLICE_MM = 20.0  # A stated thickness over this counts as none.


@dataclass(frozen=True, eq=False)
class Scan:
    volume: Volume
    oriented: bool = True
    """Whether the file says which way the patient lies."""
    series: str | None = None
    """The ID of the DICOM series, as `--series` takes it."""
    gaps_mm: Array | None = None
    """For a stack that was evened out: the true distance between the slices around each of its own."""
    thickness_mm: float = 0.0
    """A slice's thickness, if the header states it. Slices that overlap are thicker than the gap between them."""

    @cached_property
    def digest(self) -> str:
        """Tells scans apart. It is taken of the slices' sums, which is quick and the same in every file format."""
        sums = np.sort(self.volume.array.sum((1, 2), np.float64).round())
        return hashlib.sha256((sums + 0.0).astype("<f8").tobytes()).hexdigest()[:8]

    def voxel_mm(self, points_mm: Array) -> Array:
        """The voxel size at each point, smallest first, as far as the header tells it."""
        grid = self.volume.grid
        sizes = np.tile(grid.spacing_mm, (len(points_mm), 1))
        if self.gaps_mm is not None:
            slices = np.rint(apply(grid.mm_to_index, points_mm)[:, 0]).astype(int)
            sizes[:, 0] = self.gaps_mm[slices.clip(0, grid.shape[0] - 1)]
        sizes.sort()
        sizes[:, 2] = sizes[:, 2].clip(self.thickness_mm)
        return sizes


def check_grid(grid: Grid) -> None:
    """Refuse, from the header alone, what cannot be segmented."""
    if min(grid.shape) < 3:
        raise UserError("The file holds a flat image, not a 3D scan. Give the whole series.")
    if np.prod(grid.shape, dtype=float) > MOST_VOXELS:
        size = " x ".join(map(str, grid.shape[::-1]))
        raise UserError(
            f"The scan has {size} voxels, over the limit of 1024 x 1024 x 2048 in all. Crop it to the head or ear."
        )
    if not np.isfinite(grid.index_to_mm).all() or grid.voxel_mm3 <= 0.3 * grid.spacing_mm.prod():
        raise UserError("The scan's header gives no usable voxel size or axes. Export the scan again.")
    if np.sort(grid.spacing_mm)[1] > COARSEST_MM + 1e-3:
        raise UserError(
            f"The scan is too coarse: its voxels are {size_text(grid.spacing_mm[::-1])}, "
            f"over {COARSEST_MM:g} mm on two axes. Use a thin-slice reconstruction, ideally 0.7 mm or finer."
        )
    field = np.ptp(grid.corners_mm, axis=0)
    if field.max() < _SMALLEST_FIELD_MM or field.max() > 2500 or field.prod() > _LARGEST_FIELD_MM3:
        raise UserError(
            f"The scan's field of view is {size_text(field)}, outside the limits of 8 mm and 570 x 570 x 2000 mm. "
            "Check that its voxel size is in millimetres, or crop it to the head."
        )


def stated_thickness_mm(value: object) -> float:
    """DICOM's SliceThickness as a number, or 0 if it is empty or none that a slice could have."""
    try:
        thickness_mm = float(str(value))
    except ValueError:
        return 0.0
    return thickness_mm if 0 < thickness_mm <= _THICKEST_SLICE_MM else 0.0


def size_text(sizes_mm: Array) -> str:
    return " x ".join(f"{size:.4g}" if size > 10 else f"{size:.2g}" for size in sizes_mm) + " mm"
