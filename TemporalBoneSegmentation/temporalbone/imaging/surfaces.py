"""Surfaces for Slicer's 3D view. The child process makes them, since a large one would hold the window for seconds."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from vtkmodules.util import numpy_support
from vtkmodules.vtkCommonCore import vtkPoints
from vtkmodules.vtkCommonDataModel import vtkCellArray, vtkImageData, vtkPolyData
from vtkmodules.vtkFiltersCore import vtkTriangleMeshPointNormals, vtkWindowedSincPolyDataFilter
from vtkmodules.vtkFiltersGeneral import vtkDiscreteFlyingEdges3D

from .geometry import RAS_TO_LPS, Array, Volume, apply


@dataclass(frozen=True, eq=False)
class Surface:
    vertices_ras_mm: Array
    faces: Array
    normals: Array

    @staticmethod
    def of_mesh(vertices_lps_mm: Array, faces: Array) -> "Surface":
        vertices_ras_mm = apply(RAS_TO_LPS, vertices_lps_mm).astype(np.float32)
        normals = vtkTriangleMeshPointNormals()
        normals.SetInputData(_poly_data(vertices_ras_mm, faces))
        normals.Update()
        found = normals.GetOutput().GetPointData().GetNormals()
        return Surface(vertices_ras_mm, faces, numpy_support.vtk_to_numpy(found) if found else vertices_ras_mm[:0])

    @staticmethod
    def of_mask(mask: Volume, smoothing: float) -> "Surface":
        """The filters and settings are those of Slicer's own conversion, so a segment looks the same after an edit."""
        mask = mask.padded(1)
        contour = vtkDiscreteFlyingEdges3D()
        contour.SetInputData(vtk_image(mask.array.view(np.uint8)))
        contour.SetValue(0, 1)
        contour.ComputeNormalsOff()
        contour.ComputeScalarsOff()
        smoother = vtkWindowedSincPolyDataFilter()
        smoother.SetInputConnection(contour.GetOutputPort())
        smoother.SetNumberOfIterations(int(20 + 40 * smoothing))
        smoother.SetPassBand(10 ** (-4 * smoothing))
        smoother.BoundarySmoothingOff()
        smoother.NonManifoldSmoothingOn()
        smoother.NormalizeCoordinatesOn()
        smoother.Update()
        indices = numpy_support.vtk_to_numpy(smoother.GetOutput().GetPoints().GetData())[:, ::-1]
        faces = numpy_support.vtk_to_numpy(smoother.GetOutput().GetPolys().GetConnectivityArray()).reshape(-1, 3)
        is_mirrored = np.linalg.det(mask.index_to_mm) > 0  # VTK's axes are the array's, in reverse order.
        return Surface.of_mesh(apply(mask.index_to_mm, indices), faces[:, ::-1] if is_mirrored else faces)

    def poly_data(self) -> vtkPolyData:
        surface = _poly_data(self.vertices_ras_mm, self.faces)
        surface.GetPointData().SetNormals(numpy_support.numpy_to_vtk(self.normals, deep=True))
        return surface


def vtk_image(array: Array, components: int = 1) -> vtkImageData:
    """VTK's axes are the array's first three, in reverse order."""
    image = vtkImageData()
    image.SetDimensions(array.shape[2::-1])
    image.GetPointData().SetScalars(numpy_support.numpy_to_vtk(array.reshape(-1, components)))
    return image


def _poly_data(vertices: Array, faces: Array) -> vtkPolyData:
    points = vtkPoints()
    points.SetData(numpy_support.numpy_to_vtk(vertices, deep=True))
    triangles = vtkCellArray()
    triangles.SetData(3, numpy_support.numpy_to_vtkIdTypeArray(faces.astype(np.int64).ravel(), deep=True))
    surface = vtkPolyData()
    surface.SetPoints(points)
    surface.SetPolys(triangles)
    return surface


def save_surfaces(path: Path, surfaces: Mapping[str, Surface]) -> None:
    """The file is for handing over to another process, and is no lasting format."""
    arrays = [array for each in surfaces.values() for array in (each.vertices_ras_mm, each.faces, each.normals)]
    np.savez(path, *arrays, names=np.array(list(surfaces), str))


def load_surfaces(path: Path) -> dict[str, Surface]:
    with np.load(path) as data:
        names = data["names"].tolist()
        return {name: Surface(*(data[f"arr_{3 * n + part}"] for part in range(3))) for n, name in enumerate(names)}
