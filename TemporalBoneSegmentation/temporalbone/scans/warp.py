"""A scan under a transform that is not linear, such as Slicer makes for uneven slices. It needs no torch."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ..errors import UserError
from ..imaging.geometry import Array, Grid, Volume, affine, apply
from .scan import Scan, check_grid

PointMap = Callable[[Array], Array]  # It takes and returns rows of points.

_TOLERANCE_MM = 0.05  # Under a third of a result's voxel, and over what rounding does to DICOM's positions.
# How densely a transform is sampled. These three are guesses.
_PROBES_A_SIDE = 7
_NODES_A_SIDE = (3, 5, 9, 17, 33, 65)
_SLICES_CHECKED = 16


def as_linear(own: Grid, to_world: PointMap) -> Array | None:
    """The matrix that does the same to a scan's grid, if there is one."""
    points_mm = _lattice_mm(own, _PROBES_A_SIDE).reshape(-1, 3)
    moved_mm = to_world(points_mm)
    fitted = np.linalg.lstsq(np.c_[points_mm, np.ones(len(points_mm))], moved_mm, rcond=None)[0].T
    matrix = affine(fitted[:, :3], fitted[:, 3])
    return matrix if np.linalg.norm(apply(matrix, points_mm) - moved_mm, axis=1).max() < _TOLERANCE_MM else None


def _lattice_mm(grid: Grid, count: int) -> Array:
    """So many rows and columns of points on every slice, from edge to edge."""
    steps = np.subtract(grid.shape[1:], 1) / (count - 1)
    return Grid((grid.shape[0], count, count), grid.index_to_mm @ affine(np.diag([1, *steps]))).points_mm()


@dataclass(frozen=True, eq=False)
class Warp:
    """How to resample a scan. It is quick to make, so the resampling can be left to another process."""

    grid: Grid
    """The grid of the resampled scan."""
    sources: Array
    """For a lattice on each of the grid's slices: the index of the scan's own array that lies there."""
    gaps_mm: Array

    @staticmethod
    def of(own: Grid, to_world: PointMap, from_world: PointMap) -> "Warp":
        probes_mm = _lattice_mm(own, _PROBES_A_SIDE)
        reach = apply(own.mm_to_index, to_world(probes_mm.reshape(-1, 3))).reshape(probes_mm.shape)
        low = np.floor(reach.min((0, 1, 2)) + 0.01)
        high = np.ceil(reach.max((0, 1, 2)) - 0.01)
        grid = Grid(tuple((high - low + 1).astype(int).tolist()), own.index_to_mm @ affine(None, low))
        check_grid(grid)
        lattice_mm = _lattice_mm(grid, _nodes_needed(grid, from_world))
        sources = apply(own.mm_to_index, from_world(lattice_mm.reshape(-1, 3))).reshape(lattice_mm.shape)
        # The slices that the transform spreads apart are still as far apart in truth.
        places = np.sort(reach[:, _PROBES_A_SIDE // 2, _PROBES_A_SIDE // 2, 0] - low[0])
        between = np.clip(np.searchsorted(places, np.arange(grid.shape[0]), "right") - 1, 0, len(places) - 2)
        return Warp(grid, sources, np.diff(places)[between] * own.spacing_mm[0])

    def moved(self, transform: Array) -> "Warp":
        return replace(self, grid=self.grid.moved(transform))

    def resampled(self, values: Array) -> Array:
        from vtkmodules.util import numpy_support
        from vtkmodules.vtkFiltersHybrid import vtkGridTransform
        from vtkmodules.vtkImagingCore import vtkImageReslice

        from ..imaging.surfaces import vtk_image

        indices = Grid(self.grid.shape, np.eye(4))
        count = self.sources.shape[1]
        shifts = np.ascontiguousarray((self.sources - _lattice_mm(indices, count))[..., ::-1])
        field = vtk_image(shifts, components=3)
        field.SetSpacing([*(np.subtract(self.grid.shape[:0:-1], 1) / (count - 1)), 1])
        transform = vtkGridTransform()
        transform.SetDisplacementGridData(field)
        values = np.ascontiguousarray(values)
        reslice = vtkImageReslice()
        reslice.SetInputData(vtk_image(values))
        reslice.SetResliceTransform(transform)
        reslice.SetInterpolationModeToLinear()
        reslice.SetBackgroundLevel(float(values.min()))
        reslice.SetOutputOrigin(0, 0, 0)
        reslice.SetOutputSpacing(1, 1, 1)
        reslice.SetOutputExtent([end for length in self.grid.shape[::-1] for end in (0, length - 1)])
        reslice.Update()
        return np.reshape(numpy_support.vtk_to_numpy(reslice.GetOutput().GetPointData().GetScalars()), self.grid.shape)

    def placed(self, resampled: Array, scan: Scan) -> Scan:
        return replace(scan, volume=Volume(resampled, self.grid.index_to_mm), gaps_mm=self.gaps_mm)

    def save(self, path: Path) -> None:
        """The file is for handing over to another process, and is no lasting format."""
        grid = self.grid
        np.savez(path, shape=grid.shape, index_to_mm=grid.index_to_mm, sources=self.sources, gaps_mm=self.gaps_mm)

    @staticmethod
    def load(path: Path) -> "Warp":
        with np.load(path) as data:
            return Warp(Grid(tuple(data["shape"].tolist()), data["index_to_mm"]), data["sources"], data["gaps_mm"])


def _nodes_needed(grid: Grid, from_world: PointMap) -> int:
    """How many nodes a slice's side needs, for straight lines between them to follow the transform."""
    some = grid.crop((slice(None, None, max(1, grid.shape[0] // _SLICES_CHECKED)), slice(None), slice(None)))
    for count in _NODES_A_SIDE:
        finer_mm = _lattice_mm(some, 2 * count - 1)
        true_mm = from_world(finer_mm.reshape(-1, 3)).reshape(finer_mm.shape)
        nodes_mm = true_mm[:, ::2, ::2]
        between_mm = (nodes_mm[:, 1:, 1:] + nodes_mm[:, 1:, :-1] + nodes_mm[:, :-1, 1:] + nodes_mm[:, :-1, :-1]) / 4
        if np.linalg.norm(between_mm - true_mm[:, 1::2, 1::2], axis=-1).max() < _TOLERANCE_MM:
            return count
    raise UserError("The volume's transform bends it too sharply to be followed. Harden the transform first.")
