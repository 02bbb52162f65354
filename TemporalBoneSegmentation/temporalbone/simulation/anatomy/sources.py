"""Read the source label volumes and meshes, each as a right ear."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import SimpleITK as sitk
from vtkmodules.util import numpy_support
from vtkmodules.vtkCommonCore import vtkPoints
from vtkmodules.vtkCommonDataModel import vtkCellArray, vtkPolyData
from vtkmodules.vtkImagingStencil import vtkImageStencilToImage, vtkPolyDataToImageStencil
from vtkmodules.vtkIOLegacy import vtkPolyDataReader

from ...geometry import MIRROR, Array, Grid, Volume, apply
from ...itk import from_itk
from ...structures import CANAL, CAROTID, INCUS, INNER_EAR, MALLEUS, NERVE, STAPES

FULL_EARS = ("RT138", "RT143", "LT143", "RT147")
BONE, SOURCE_NERVE, CHORDA, DURA, AQUEDUCT, MANDIBLE, EAR_CANAL = 1, 10, 11, 13, 14, 15, 16
_STRUCTURES = {
    2: MALLEUS,
    3: INCUS,
    4: STAPES,
    5: INNER_EAR,
    6: CANAL,
    7: CANAL,
    8: CANAL,
    9: CANAL,
    10: NERVE,
    12: CAROTID,
}
TO_LABEL = np.array([_STRUCTURES[n].label if n in _STRUCTURES else 0 for n in range(17)], np.uint8)
_MESH_FILES = {"facial-nerve": NERVE, "inner-ear": INNER_EAR, "malleus": MALLEUS, "incus": INCUS, "stapes": STAPES}


@dataclass(frozen=True, eq=False)
class Mesh:
    vertices_mm: Array
    faces: Array

    def moved(self, transform: Array) -> "Mesh":
        return Mesh(apply(transform, self.vertices_mm), self.faces)

    def points_mm(self) -> Array:
        """Vertices and face centres, which together cover a coarse mesh well."""
        return np.vstack([self.vertices_mm, self.vertices_mm[self.faces].mean(1)])

    def fill(self, grid: Grid) -> Array:
        """Which voxels lie inside."""
        points, cells, surface = vtkPoints(), vtkCellArray(), vtkPolyData()
        points.SetData(numpy_support.numpy_to_vtk(apply(grid.mm_to_index, self.vertices_mm)[:, ::-1], deep=True))
        cells.SetData(3, numpy_support.numpy_to_vtkIdTypeArray(self.faces.astype(np.int64).ravel(), deep=True))
        surface.SetPoints(points)
        surface.SetPolys(cells)
        stencil, image = vtkPolyDataToImageStencil(), vtkImageStencilToImage()
        stencil.SetInputData(surface)
        stencil.SetOutputWholeExtent([end for n in grid.shape[::-1] for end in (0, n - 1)])
        image.SetInputConnection(stencil.GetOutputPort())
        image.Update()
        return numpy_support.vtk_to_numpy(image.GetOutput().GetPointData().GetScalars()).reshape(grid.shape) > 0


def read_volume(anatomy: Path, name: str) -> Volume:
    volume = from_itk(sitk.ReadImage(str(anatomy / "volumes" / f"{name}.nrrd")))
    return volume.moved(MIRROR) if name.startswith("L") else volume


def read_meshes(anatomy: Path, name: str) -> dict[int, Mesh]:
    """One ear's meshes by label. The source has mirrored its left ears already."""
    meshes = {}
    for stem, structure in _MESH_FILES.items():
        reader = vtkPolyDataReader()
        reader.SetFileName(str(anatomy / "meshes" / name / f"{stem}.vtk"))
        reader.Update()
        surface = reader.GetOutput()
        vertices = numpy_support.vtk_to_numpy(surface.GetPoints().GetData()).astype(float)
        faces = numpy_support.vtk_to_numpy(surface.GetPolys().GetConnectivityArray()).reshape(-1, 3).copy()
        meshes[structure.label] = Mesh(vertices, faces)
    return meshes


def read_labyrinths(anatomy: Path) -> list[Mesh]:
    data = np.load(anatomy / "labyrinths.npz")
    meshes = [Mesh(vertices.astype(float), data["faces"]) for vertices in data["vertices"]]
    return [mesh.moved(MIRROR) if left else mesh for mesh, left in zip(meshes, data["is_left"], strict=True)]
