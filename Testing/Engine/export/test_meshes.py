import numpy as np
import pytest
import trimesh
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage
from vtkmodules.util import numpy_support
from vtkmodules.vtkCommonDataModel import vtkPolyData

from support.volumes import geometries
from temporalbone.export.meshes import parts_of, structure_fields, surface
from temporalbone.imaging.geometry import Volume, apply
from temporalbone.structures import BY_NAME


def solid(surface):
    vertices, faces = surface.vertices, surface.faces
    """Merged by position in float32, as a reader of STL would."""
    return trimesh.Trimesh(vertices.astype(np.float32), faces)


def count_inside(points, part):
    from vtkmodules.vtkCommonCore import vtkPoints
    from vtkmodules.vtkCommonDataModel import vtkCellArray
    from vtkmodules.vtkFiltersModeling import vtkSelectEnclosedPoints

    def data(vertices):
        made, holder = vtkPolyData(), vtkPoints()
        holder.SetData(numpy_support.numpy_to_vtk(np.ascontiguousarray(vertices), deep=True))
        made.SetPoints(holder)
        return made

    skin, cells, select = data(part.mesh.vertices), vtkCellArray(), vtkSelectEnclosedPoints()
    cells.SetData(3, numpy_support.numpy_to_vtkIdTypeArray(part.mesh.faces.astype(np.int64).ravel(), deep=True))
    skin.SetPolys(cells)
    select.SetInputData(data(points))
    select.SetSurfaceData(skin)
    select.SetTolerance(1e-9)
    select.Update()
    return int(numpy_support.vtk_to_numpy(select.GetOutput().GetPointData().GetArray("SelectedPoints")).sum())


@pytest.fixture(scope="module")
def parts(result):
    return parts_of(result.ears["left"].ear)


@given(geometries, st.integers(0, 99))
def test_any_shape_in_any_frame_is_closed_and_faces_outwards(geometry, seed):
    noise = ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=(12, 13, 14)), 0.6)
    labels = Volume(np.digitize(noise, (0.1, 0.35)).astype(np.uint8), geometry)
    for field in structure_fields(labels).values():
        mesh = solid(surface(field))
        assert mesh.is_watertight
        assert mesh.is_winding_consistent
        assert mesh.volume > 0


@pytest.mark.slow
def test_an_ears_parts_are_closed_and_keep_their_volumes(parts, result):
    assert [part.name for part in parts] == ["bone", *result.ears["left"].structures]
    for part in parts:
        mesh = solid(part.mesh)
        assert mesh.is_volume, part.name
        if part.name in BY_NAME:
            assert mesh.volume == pytest.approx(result.ears["left"].structures[part.name].volume_mm3, rel=0.05)


def test_smoothing_keeps_a_ring_one_voxel_thick():
    array = np.zeros((3, 12, 12), np.uint8)
    array[1, 1:-1, 1:-1], array[1, 2:-2, 2:-2] = 6, 0
    mesh = solid(surface(structure_fields(Volume(array, np.diag([0.2, 0.2, 0.2, 1])))[6]))
    assert (mesh.euler_number, mesh.body_count) == (0, 1)


@pytest.mark.slow
def test_parts_do_not_overlap(parts):
    assert count_inside(parts[3].mesh.vertices[::9] * 0.7 + 0.3 * parts[3].mesh.vertices.mean(0), parts[0]) > 0
    for part in parts[1:]:
        for other in parts:
            near = (
                (part.mesh.vertices > other.mesh.vertices.min(0)) & (part.mesh.vertices < other.mesh.vertices.max(0))
            ).all(1)
            if other is not part and near.any():
                points = part.mesh.vertices[near]
                assert count_inside(points[:: len(points) // 3000 + 1], other) == 0, (part.name, other.name)


@pytest.mark.slow
def test_the_bone_is_one_block_with_air_cells_and_stops_at_the_ear(parts, result):
    shells = [shell.volume for shell in solid(parts[0].mesh).split(only_watertight=False, repair=False)]
    assert sum(volume > 0 for volume in shells) == 1
    assert sum(volume < 0 for volume in shells) > 5
    assert np.abs(apply(result.ears["left"].ear.scan.patient_to_atlas, parts[0].mesh.vertices)).max() < 45
