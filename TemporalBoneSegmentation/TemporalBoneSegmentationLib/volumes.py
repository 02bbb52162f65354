"""Between Slicer's volume nodes, in RAS, and the engine's volumes, in LPS."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import slicer
import vtk
from vtk.util import numpy_support

from temporalbone.errors import UserError
from temporalbone.imaging.geometry import RAS_TO_LPS, Grid, Volume, affine, apply
from temporalbone.scans.scan import Scan, check_grid

_REVERSED = affine(np.eye(3)[::-1])


def scan_of(node: Any) -> Scan:
    """The volume as the user sees it: any parent transform is applied, to a copy."""
    if node is None or node.GetImageData() is None:
        raise UserError("Choose a CT volume first.")
    if node.IsA("vtkMRMLLabelMapVolumeNode") or node.GetImageData().GetNumberOfScalarComponents() > 1:
        raise UserError("The volume is a label map or a colour image, not a CT. Choose the scan itself.")
    matrix = vtk.vtkMatrix4x4()
    parent = node.GetParentTransformNode()
    node.GetIJKToRASMatrix(matrix)
    first_index = affine(None, node.GetImageData().GetExtent()[::2])
    volume = Volume(slicer.util.arrayFromVolume(node), slicer.util.arrayFromVTKMatrix(matrix) @ first_index @ _REVERSED)
    if parent and parent.IsTransformToWorldLinear():
        parent.GetMatrixTransformToWorld(matrix)
        volume = volume.moved(slicer.util.arrayFromVTKMatrix(matrix))
    check_grid(volume.grid)
    linear = not parent or parent.IsTransformToWorldLinear()
    scan = Scan(volume.moved(RAS_TO_LPS)) if linear else _warped(node, volume.grid)
    return replace(scan, thickness_mm=_thickness_mm(node))


def dicom_files(node: Any) -> list[Path]:
    """The slices of a volume that was loaded from the DICOM database, if they are still there."""
    uids = (node.GetAttribute("DICOM.instanceUIDs") or "").split()
    database = getattr(slicer, "dicomDatabase", None)
    files = [Path(database.fileForInstance(uid) or "") for uid in uids] if database else []
    return files if all(file.is_file() for file in files) else []


def _thickness_mm(node: Any) -> float:
    """A volume node knows only the distance between its slices."""
    from temporalbone.scans.dicom_index import read_header

    files = dicom_files(node)
    headers = filter(None, map(read_header, files[:1] + files[-1:]))
    return min((one.thickness_mm for _, slices in headers for one in slices), default=0.0)


def _warped(node: Any, own: Grid) -> Scan:
    """Resample through a non-linear transform, such as the DICOM module makes for a tilted gantry or uneven slices."""
    to_world = vtk.vtkGeneralTransform()
    from_world = vtk.vtkGeneralTransform()
    node.GetParentTransformNode().GetTransformToWorld(to_world)
    node.GetParentTransformNode().GetTransformFromWorld(from_world)
    last = np.subtract(own.shape, 1)
    probes = Grid((own.shape[0], 5, 5), own.index_to_mm @ affine(np.diag([1, *last[1:] / 4]))).points_mm()
    world = np.reshape([to_world.TransformPoint(point) for point in probes.reshape(-1, 3).tolist()], probes.shape)
    reach = apply(own.mm_to_index, world)
    low, high = np.floor(reach.min((0, 1, 2)) + 0.01), np.ceil(reach.max((0, 1, 2)) - 0.01)
    grid = Grid(tuple((high - low + 1).astype(int).tolist()), own.index_to_mm @ affine(None, low))
    check_grid(grid)

    ras_to_ijk = vtk.vtkMatrix4x4()
    chain = vtk.vtkGeneralTransform()
    node.GetRASToIJKMatrix(ras_to_ijk)
    chain.PostMultiply()
    chain.Concatenate(slicer.util.vtkMatrixFromArray(grid.index_to_mm @ _REVERSED))
    chain.Concatenate(from_world)
    chain.Concatenate(ras_to_ijk)
    reslice = vtk.vtkImageReslice()
    reslice.SetInputData(node.GetImageData())
    reslice.SetResliceTransform(chain)
    reslice.SetInterpolationModeToLinear()
    reslice.SetBackgroundLevel(node.GetImageData().GetScalarRange()[0])
    reslice.SetOutputOrigin(0, 0, 0)
    reslice.SetOutputSpacing(1, 1, 1)
    reslice.SetOutputExtent([end for count in grid.shape[::-1] for end in (0, count - 1)])
    reslice.Update()
    array = numpy_support.vtk_to_numpy(reslice.GetOutput().GetPointData().GetScalars()).reshape(grid.shape)
    # The slices that the transform spreads apart are still as far apart in truth.
    places = np.sort(reach[:, 2, 2, 0] - low[0])
    between = np.clip(np.searchsorted(places, np.arange(grid.shape[0]), "right") - 1, 0, len(places) - 2)
    return Scan(Volume(array, RAS_TO_LPS @ grid.index_to_mm), gaps_mm=np.diff(places)[between] * own.spacing_mm[0])


def source_file(node: Any) -> Path | None:
    storage = node.GetStorageNode()
    return Path(storage.GetFileName()) if storage and storage.GetFileName() else None


def add_volume(volume: Volume, name: str) -> Any:
    node = slicer.mrmlScene.AddNewNodeByClass("vtkMRMLScalarVolumeNode", slicer.mrmlScene.GenerateUniqueName(name))
    node.SetIJKToRASMatrix(slicer.util.vtkMatrixFromArray(RAS_TO_LPS @ volume.index_to_mm @ _REVERSED))
    slicer.util.updateVolumeFromArray(node, volume.array)
    node.CreateDefaultDisplayNodes()
    return node


def remove_volume(node: Any) -> None:
    slicer.mrmlScene.RemoveNode(node.GetDisplayNode())
    slicer.mrmlScene.RemoveNode(node)


def nodes_of(class_name: str) -> list[Any]:
    return list(slicer.util.getNodesByClass(class_name))


def show_in_slices(node: Any) -> None:
    for composite in nodes_of("vtkMRMLSliceCompositeNode"):
        composite.SetBackgroundVolumeID(node.GetID())
    slicer.app.applicationLogic().FitSliceToAll()
