"""Between a segmentation node and the engine's `Layers`. Slicer's own writer would hold the window for seconds."""

import re
from typing import Any

import numpy as np
import slicer
import vtk
from vtk.util import numpy_support

from temporalbone.errors import UserError
from temporalbone.imaging.geometry import RAS_TO_LPS, Grid, Volume, affine
from temporalbone.results.layers import Layers, SegmentEntry
from temporalbone.results.seg_nrrd import reference_geometry

from .volumes import REVERSED

LABELS = "Binary labelmap"
_REFERENCE = "Reference image geometry"
_SAME_LATTICE_VOXELS = 1e-3


def layers_of(node: Any, transform: Any = None) -> Layers:
    """A copy of the segmentation as it is now, moved by a VTK transform if one is given."""
    segmentation = node.GetSegmentation()
    if segmentation.GetSourceRepresentationName() != LABELS:
        raise UserError("The ear is held as surfaces. In the Segmentations module, make the labelmap its source again.")
    geometry = segmentation.DetermineCommonLabelmapGeometry(segmentation.EXTENT_REFERENCE_GEOMETRY, None)
    if not geometry:
        raise UserError("The ear's segmentation is empty. Undo the last edit, or segment the scan again.")
    frame = slicer.vtkOrientedImageData()
    slicer.vtkSegmentationConverter.DeserializeImageGeometry(geometry, frame, False)
    if transform:
        slicer.vtkOrientedImageDataResample.TransformOrientedImage(frame, transform, True)
    images = [segmentation.GetLayerDataObject(n) for n in range(segmentation.GetNumberOfLayers())]
    volumes = [_copied(image, frame, transform) for image in images]
    entries = [_entry(segmentation, name) for name in segmentation.GetSegmentIDs()]
    conversion = re.sub(rf"{_REFERENCE}\|[^&]*&", "", segmentation.SerializeAllConversionParameters())
    return Layers.around(_grid_of(frame), volumes, entries, conversion)


def hold_layers(node: Any, layers: Layers) -> None:
    """Let a node's segments lie in these layers, which must draw the same shapes. Their surfaces are kept."""
    segmentation = node.GetSegmentation()
    images = [_image_of(volume) for volume in layers.volumes]
    segmentation.SetConversionParameter(_REFERENCE, reference_geometry(layers.grid))
    for entry in layers.entries:
        if segment := segmentation.GetSegment(entry.id):
            segment.SetLabelValue(entry.value)
            segment.AddRepresentation(LABELS, images[entry.layer])


def drop_voxels(node: Any) -> None:
    """For a node that is done with. As it is freed, Slicer would take seconds to give each segment its own layer."""
    segmentation = node.GetSegmentation()
    for name in segmentation.GetSegmentIDs():
        segmentation.GetSegment(name).RemoveAllRepresentations()


def _grid_of(image: Any) -> Grid:
    matrix = vtk.vtkMatrix4x4()
    image.GetImageToWorldMatrix(matrix)
    first_index = affine(None, image.GetExtent()[::2])
    return Grid(
        image.GetDimensions()[::-1], RAS_TO_LPS @ slicer.util.arrayFromVTKMatrix(matrix) @ first_index @ REVERSED
    )


def _copied(layer: Any, frame: Any, transform: Any) -> Volume:
    """The layer's voxels on the frame's lattice. Only a segment that was brought in from elsewhere lies on another."""
    if layer is None or layer.IsEmpty():
        return Volume(np.zeros((1, 1, 1), np.uint8), _grid_of(frame).index_to_mm)
    image = slicer.vtkOrientedImageData()
    image.DeepCopy(layer)
    if transform:
        slicer.vtkOrientedImageDataResample.TransformOrientedImage(image, transform)
    step = _grid_of(frame).mm_to_index @ _grid_of(image).index_to_mm
    drift = np.abs(step - affine(None, step[:3, 3].round())) @ (*_grid_of(image).shape, 1)
    if drift.max() > _SAME_LATTICE_VOXELS:
        off_lattice, image = image, slicer.vtkOrientedImageData()
        resample = slicer.vtkOrientedImageDataResample.ResampleOrientedImageToReferenceOrientedImage
        resample(off_lattice, frame, image, False, True)  # By the nearest voxel, and beyond the frame if need be.
    grid = _grid_of(image)
    return Volume(numpy_support.vtk_to_numpy(image.GetPointData().GetScalars()).reshape(grid.shape), grid.index_to_mm)


def _image_of(volume: Volume) -> Any:
    image = slicer.vtkOrientedImageData()
    image.SetDimensions(volume.array.shape[::-1])
    image.SetImageToWorldMatrix(slicer.util.vtkMatrixFromArray(RAS_TO_LPS @ volume.index_to_mm @ REVERSED))
    image.GetPointData().SetScalars(numpy_support.numpy_to_vtk(volume.array.ravel(), deep=True))
    return image


def _entry(segmentation: Any, segment_id: str) -> SegmentEntry:
    segment = segmentation.GetSegment(segment_id)
    # Python can list a segment's tags only by printing it.
    tags = re.findall(r"^ +(.+?): (.*)$", str(segment).rpartition("  Tags:\n")[2], re.MULTILINE)
    return SegmentEntry(
        id=segment_id,
        name=segment.GetName() or "",
        colour=tuple(float(f"{value:g}") for value in segment.GetColor()),  # As Slicer's files round them.
        value=segment.GetLabelValue(),
        layer=segmentation.GetLayerIndex(segment_id),
        tags="".join(f"{name}:{value}|" for name, value in tags),
        name_is_automatic=segment.GetNameAutoGenerated(),
        colour_is_automatic=segment.GetColorAutoGenerated(),
    )
