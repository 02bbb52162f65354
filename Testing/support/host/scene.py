"""Look at nodes by Slicer's own means, and not the extension's."""

import numpy as np
import slicer
import vtk
from vtk.util import numpy_support

from temporalbone.imaging.geometry import Volume, affine


def labels_of(node):
    """A segmentation on its reference geometry, in LPS, numbered by the segments' order."""
    holder = slicer.mrmlScene.AddNewNodeByClass("vtkMRMLLabelMapVolumeNode")
    extent = slicer.vtkSegmentation.EXTENT_REFERENCE_GEOMETRY
    assert slicer.modules.segmentations.logic().ExportAllSegmentsToLabelmapNode(node, holder, extent)
    matrix = vtk.vtkMatrix4x4()
    holder.GetIJKToRASMatrix(matrix)
    to_lps = np.diag([-1, -1, 1, 1]) @ slicer.util.arrayFromVTKMatrix(matrix) @ affine(np.eye(3)[::-1])
    labels = Volume(slicer.util.arrayFromVolume(holder).astype(np.uint8), to_lps)
    slicer.mrmlScene.RemoveNode(holder)
    return labels


def node_ids():
    """Less the parameter node, which holds the panel's settings."""
    return {node.GetID() for node in slicer.mrmlScene.GetNodes() if not node.IsA("vtkMRMLScriptedModuleNode")}


def erase_half(node, segment_id):
    """Edit a segment in place, as the Segment Editor does."""
    segment = node.GetSegmentation().GetSegment(segment_id)
    image = segment.GetRepresentation("Binary labelmap")
    voxels = numpy_support.vtk_to_numpy(image.GetPointData().GetScalars())
    voxels[np.array_split(np.flatnonzero(voxels == segment.GetLabelValue()), 2)[0]] = 0
    image.Modified()


def put_under(node, matrix_ras):
    transform = slicer.mrmlScene.AddNewNodeByClass("vtkMRMLTransformNode")
    transform.SetMatrixTransformToParent(slicer.util.vtkMatrixFromArray(matrix_ras))
    node.SetAndObserveTransformNodeID(transform.GetID())
    return transform


def add_result(folder, volume):
    """A result folder's ears on a volume, by side, without waiting for a child process."""
    from temporalbone.worker.tasks import write_surfaces
    from TemporalBoneSegmentationLib.scene import loading

    write_surfaces(*(path for path in folder.glob("*.seg.nrrd") if not path.with_suffix(".npz").exists()))
    steps = loading.read_ears(folder)
    try:
        while True:
            next(steps)
    except StopIteration as end:
        return loading.add_ears(end.value, volume)
