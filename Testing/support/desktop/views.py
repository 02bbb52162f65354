"""Look at the application's views, by Slicer's own means."""

import numpy as np
import slicer
import vtk
from vtk.util import numpy_support


def three_d():
    return slicer.app.layoutManager().threeDWidget(0).threeDView()


def slice_view(name):
    return slicer.app.layoutManager().sliceWidget(name).sliceView()


def slice_to_ras(name):
    return slicer.util.arrayFromVTKMatrix(slice_view(name).mrmlSliceNode().GetSliceToRAS())


def pixel_of(view, ras_mm):
    """Where a point lies in a view's widget."""
    if view.inherits("qMRMLSliceView"):
        x, y, _ = view.convertRASToXYZ(list(map(float, ras_mm)))
    else:
        renderer = view.renderWindow().GetRenderers().GetFirstRenderer()
        renderer.SetWorldPoint(*ras_mm, 1)
        renderer.WorldToDisplay()
        x, y, _ = renderer.GetDisplayPoint()
    scale = view.devicePixelRatioF()
    return np.array([x / scale, view.height - 1 - y / scale])


def pixels(view):
    """What it shows now, as red, green and blue, with the top row first."""
    view.forceRender()
    grab = vtk.vtkWindowToImageFilter()
    grab.SetInput(view.renderWindow())
    grab.Update()
    values = numpy_support.vtk_to_numpy(grab.GetOutput().GetPointData().GetScalars())
    return np.moveaxis(values.reshape(*view.renderWindow().GetSize()[::-1], -1)[::-1].astype(int), -1, 0)[:3]


def coloured_share(view):
    """Of the pixels of a slice view, away from the marker of directions in its corner. A scan is grey."""
    picture = pixels(view)
    return float((np.ptp(picture, axis=0) > 40)[: picture.shape[1] * 2 // 3].mean())


def shown_nodes(class_name):
    return [node for node in slicer.util.getNodesByClass(class_name) if node.GetDisplayVisibility()]
