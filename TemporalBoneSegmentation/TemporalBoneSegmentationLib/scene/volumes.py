"""Between Slicer's volume nodes, in RAS, and the engine's volumes, in LPS."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import slicer
import vtk
from scipy import ndimage
from vtk.util import numpy_support

from temporalbone.errors import UserError
from temporalbone.imaging.geometry import RAS_TO_LPS, Array, Volume, affine, apply
from temporalbone.scans.handover import Handover
from temporalbone.scans.scan import Scan, check_grid
from temporalbone.scans.warp import Warp, as_linear

from .nodes import nodes_of

REVERSED = affine(np.eye(3)[::-1])
"""Between an array's order of indices and VTK's."""


def scan_of(node: Any) -> Scan:
    """The volume as the user sees it: any parent transform is applied, to a copy."""
    return handover_of(node).resampled()


def handover_of(node: Any) -> Handover:
    """As `scan_of`, with any resampling left to the child process."""
    if node is None or node.GetImageData() is None:
        raise UserError("Choose a CT volume first.")
    if node.IsA("vtkMRMLLabelMapVolumeNode") or node.GetImageData().GetNumberOfScalarComponents() > 1:
        raise UserError("The volume is a label map or a colour image, not a CT. Choose the scan itself.")
    parent = node.GetParentTransformNode()
    volume = _in_own_ras(node)
    check_grid(volume.grid)
    handover = Handover(Scan(volume, thickness_mm=_thickness_mm(node)))
    return (_under(parent, handover) if parent else handover).moved(RAS_TO_LPS)


def values_at(node: Any, points_ras_mm: Array) -> Array:
    """The volume's values at points of the world, and NaN outside it."""
    from_world = vtk.vtkGeneralTransform()
    slicer.vtkMRMLTransformNode.GetTransformBetweenNodes(None, node.GetParentTransformNode(), from_world)
    own_mm = _transformed(from_world, points_ras_mm)
    volume = _in_own_ras(node)
    values = ndimage.map_coordinates(volume.array, apply(volume.grid.mm_to_index, own_mm).T, order=1, mode="nearest")
    return np.where(volume.grid.contains(own_mm), values, np.nan)


def _in_own_ras(node: Any) -> Volume:
    """It shares the node's voxels, and leaves out any parent transform."""
    matrix = vtk.vtkMatrix4x4()
    node.GetIJKToRASMatrix(matrix)
    first_index = affine(None, node.GetImageData().GetExtent()[::2])
    return Volume(slicer.util.arrayFromVolume(node), slicer.util.arrayFromVTKMatrix(matrix) @ first_index @ REVERSED)


def _under(parent: Any, handover: Handover) -> Handover:
    own = handover.scan.volume.grid
    to_world = vtk.vtkGeneralTransform()
    from_world = vtk.vtkGeneralTransform()
    parent.GetTransformToWorld(to_world)
    parent.GetTransformFromWorld(from_world)
    if (matrix := as_linear(own, partial(_transformed, to_world))) is not None:
        check_grid(own.moved(matrix))
        return handover.moved(matrix)
    return replace(handover, warp=Warp.of(own, partial(_transformed, to_world), partial(_transformed, from_world)))


def _transformed(transform: Any, points_mm: Array) -> Array:
    before = vtk.vtkPoints()
    after = vtk.vtkPoints()
    before.SetData(numpy_support.numpy_to_vtk(points_mm, deep=True))
    after.SetDataTypeToDouble()
    transform.TransformPoints(before, after)
    return np.array(numpy_support.vtk_to_numpy(after.GetData()))


def dicom_files(node: Any) -> list[Path]:
    """The slices of a volume that was loaded from the DICOM database, if they are still there."""
    uids = (node.GetAttribute("DICOM.instanceUIDs") or "").split()
    database = getattr(slicer, "dicomDatabase", None)
    files = [Path(database.fileForInstance(uid) or "") for uid in uids] if database else []
    return files if all(file.is_file() for file in files) else []


def _thickness_mm(node: Any) -> float:
    """A volume node knows only the distance between its slices."""
    from temporalbone.scans.dicom_header import read_header

    files = dicom_files(node)
    headers = filter(None, map(read_header, files[:1] + files[-1:]))
    return min((one.thickness_mm for header in headers for one in header.slices), default=0.0)


def source_file(node: Any) -> Path | None:
    storage = node.GetStorageNode()
    return Path(storage.GetFileName()) if storage and storage.GetFileName() else None


def add_volume(volume: Volume, name: str) -> Any:
    node = slicer.mrmlScene.AddNewNodeByClass("vtkMRMLScalarVolumeNode", slicer.mrmlScene.GenerateUniqueName(name))
    node.SetIJKToRASMatrix(slicer.util.vtkMatrixFromArray(RAS_TO_LPS @ volume.index_to_mm @ REVERSED))
    slicer.util.updateVolumeFromArray(node, volume.array)
    node.CreateDefaultDisplayNodes()
    return node


def show_in_slices(node: Any) -> None:
    for composite in nodes_of("vtkMRMLSliceCompositeNode"):
        composite.SetBackgroundVolumeID(node.GetID())
    slicer.app.applicationLogic().FitSliceToAll()
