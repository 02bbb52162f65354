"""Read the source label volumes and meshes, each as a right ear."""

from pathlib import Path

import numpy as np
import trimesh
from trimesh import Trimesh
from vtkmodules.util import numpy_support
from vtkmodules.vtkCommonCore import vtkPoints
from vtkmodules.vtkCommonDataModel import vtkCellArray, vtkPolyData
from vtkmodules.vtkImagingStencil import vtkImageStencilToImage, vtkPolyDataToImageStencil
from vtkmodules.vtkIOLegacy import vtkPolyDataReader

from ... import structures
from ...imaging.geometry import MIRROR, Array, Grid, Volume, apply
from ...imaging.itk import read_volume

FULL_EARS = ("RT138", "RT143", "LT143", "RT147")
# These are the source volumes' own labels. `TO_LABEL` turns them into the product's.
BONE = 1
SOURCE_NERVE = 10
CHORDA = 11
DURA = 13
AQUEDUCT = 14
MANDIBLE = 15
EAR_CANAL = 16
_STRUCTURES = {
    2: structures.MALLEUS,
    3: structures.INCUS,
    4: structures.STAPES,
    5: structures.INNER_EAR,
    6: structures.INTERNAL_AUDITORY_CANAL,
    7: structures.INTERNAL_AUDITORY_CANAL,
    8: structures.INTERNAL_AUDITORY_CANAL,
    9: structures.INTERNAL_AUDITORY_CANAL,
    10: structures.FACIAL_NERVE,
    11: structures.CHORDA_TYMPANI,
    12: structures.CAROTID,
    14: structures.VESTIBULAR_AQUEDUCT,
    16: structures.EAR_CANAL,
}
TO_LABEL = np.array([_STRUCTURES[n].label if n in _STRUCTURES else 0 for n in range(17)], np.uint8)
_MESH_FILES = {
    "facial-nerve": structures.FACIAL_NERVE,
    "inner-ear": structures.INNER_EAR,
    "malleus": structures.MALLEUS,
    "incus": structures.INCUS,
    "stapes": structures.STAPES,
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


def read_full_ear(anatomy: Path, name: str) -> Volume:
    volume = read_volume(anatomy / "volumes" / f"{name}.nrrd")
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
        structures.FACIAL_NERVE.label: read("facial-nerve"),
        structures.INNER_EAR.label: read("scala-tympani", "scala-vestibuli"),
        structures.MALLEUS.label: read("malleus"),
        structures.INCUS.label: read("incus"),
    }
