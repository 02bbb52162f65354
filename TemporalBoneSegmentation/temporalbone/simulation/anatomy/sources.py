"""Read the source label volumes and meshes, each as a right ear."""

from pathlib import Path

import numpy as np
import SimpleITK as sitk
import trimesh
from trimesh import Trimesh
from vtkmodules.util import numpy_support
from vtkmodules.vtkCommonCore import vtkPoints
from vtkmodules.vtkCommonDataModel import vtkCellArray, vtkPolyData
from vtkmodules.vtkImagingStencil import vtkImageStencilToImage, vtkPolyDataToImageStencil
from vtkmodules.vtkIOLegacy import vtkPolyDataReader

from ... import structures
from ...imaging.geometry import MIRROR, Array, Grid, Volume, apply
from ...imaging.itk import from_itk
from ...structures import (
    CAROTID,
    CHORDA_TYMPANI,
    FACIAL_NERVE,
    INCUS,
    INNER_EAR,
    INTERNAL_AUDITORY_CANAL,
    MALLEUS,
    STAPES,
    VESTIBULAR_AQUEDUCT,
)

FULL_EARS = ("RT138", "RT143", "LT143", "RT147")
BONE = 1
SOURCE_NERVE = 10
CHORDA = 11
DURA = 13
AQUEDUCT = 14
MANDIBLE = 15
EAR_CANAL = 16
_STRUCTURES = {
    2: MALLEUS,
    3: INCUS,
    4: STAPES,
    5: INNER_EAR,
    6: INTERNAL_AUDITORY_CANAL,
    7: INTERNAL_AUDITORY_CANAL,
    8: INTERNAL_AUDITORY_CANAL,
    9: INTERNAL_AUDITORY_CANAL,
    10: FACIAL_NERVE,
    11: CHORDA_TYMPANI,
    12: CAROTID,
    14: VESTIBULAR_AQUEDUCT,
    16: structures.EAR_CANAL,
}
TO_LABEL = np.array([_STRUCTURES[n].label if n in _STRUCTURES else 0 for n in range(17)], np.uint8)
_MESH_FILES = {
    "facial-nerve": FACIAL_NERVE,
    "inner-ear": INNER_EAR,
    "malleus": MALLEUS,
    "incus": INCUS,
    "stapes": STAPES,
}


def surface_points_mm(mesh: Trimesh) -> Array:
    """Vertices and face centres, which together cover a coarse mesh well."""
    return np.vstack([mesh.vertices, mesh.triangles_center])


def moved_mesh(mesh: Trimesh, transform: Array) -> Trimesh:
    return mesh.copy().apply_transform(transform)


def filled(mesh: Trimesh, grid: Grid) -> Array:
    """Which voxels lie inside a mesh."""
    points = vtkPoints()
    points.SetData(numpy_support.numpy_to_vtk(apply(grid.mm_to_index, mesh.vertices)[:, ::-1], deep=True))
    cells = vtkCellArray()
    cells.SetData(3, numpy_support.numpy_to_vtkIdTypeArray(np.array(mesh.faces, np.int64).ravel(), deep=True))
    surface = vtkPolyData()
    surface.SetPoints(points)
    surface.SetPolys(cells)
    stencil = vtkPolyDataToImageStencil()
    stencil.SetInputData(surface)
    stencil.SetOutputWholeExtent([end for n in grid.shape[::-1] for end in (0, n - 1)])
    image = vtkImageStencilToImage()
    image.SetInputConnection(stencil.GetOutputPort())
    image.Update()
    return numpy_support.vtk_to_numpy(image.GetOutput().GetPointData().GetScalars()).reshape(grid.shape) > 0


def read_volume(anatomy: Path, name: str) -> Volume:
    volume = from_itk(sitk.ReadImage(str(anatomy / "volumes" / f"{name}.nrrd")))
    return volume.moved(MIRROR) if name.startswith("L") else volume


def read_meshes(anatomy: Path, name: str) -> dict[int, Trimesh]:
    """One ear's meshes by label. The source has mirrored its left ears already."""
    meshes = {}
    for stem, structure in _MESH_FILES.items():
        reader = vtkPolyDataReader()
        reader.SetFileName(str(anatomy / "meshes" / name / f"{stem}.vtk"))
        reader.Update()
        surface = reader.GetOutput()
        vertices = numpy_support.vtk_to_numpy(surface.GetPoints().GetData()).astype(float)
        faces = numpy_support.vtk_to_numpy(surface.GetPolys().GetConnectivityArray()).reshape(-1, 3).copy()
        meshes[structure.label] = Trimesh(vertices, faces, process=False)
    return meshes


def read_labyrinths(anatomy: Path) -> list[Trimesh]:
    data = np.load(anatomy / "labyrinths.npz")
    meshes = [Trimesh(vertices, data["faces"], process=False) for vertices in data["vertices"]]
    return [moved_mesh(mesh, MIRROR) if left else mesh for mesh, left in zip(meshes, data["is_left"], strict=True)]


def read_openear(anatomy: Path) -> dict[int, Trimesh]:
    """OpenEar's specimen, by label. Its axes are arbitrary and its side is not stated."""

    def read(*stems: str) -> Trimesh:
        meshes = [trimesh.load_mesh(anatomy / "openear-alpha" / f"{stem}.ply") for stem in stems]
        return sum(meshes[1:], meshes[0])

    return {
        FACIAL_NERVE.label: read("facial-nerve"),
        INNER_EAR.label: read("scala-tympani", "scala-vestibuli"),
        MALLEUS.label: read("malleus"),
        INCUS.label: read("incus"),
    }
