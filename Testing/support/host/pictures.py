"""Render the scene's views off screen, with Slicer's own displayable managers."""

import slicer
import vtk
from vtk.util import numpy_support

_IN_3D = ("Camera", "View", "VolumeRendering", "Model", "Markups")


def _group(factory, names, node, size):
    renderer, window, interactor = vtk.vtkRenderer(), vtk.vtkRenderWindow(), vtk.vtkRenderWindowInteractor()
    window.SetOffScreenRendering(True)
    window.SetMultiSamples(0)
    window.SetSize(size, size)
    window.AddRenderer(renderer)
    interactor.SetRenderWindow(window)
    factory.SetMRMLApplicationLogic(slicer.app.applicationLogic())
    for name in names:
        if not factory.IsDisplayableManagerRegistered(name):
            factory.RegisterDisplayableManager(name)
    group = slicer.vtkMRMLDisplayableManagerGroup()
    group.Initialize(factory, renderer)
    group.SetMRMLDisplayableNode(node)
    return group, renderer, window, interactor


def pixels_of(window):
    window.Render()
    grab = vtk.vtkWindowToImageFilter()
    grab.SetInput(window)
    grab.Update()
    pixels = numpy_support.vtk_to_numpy(grab.GetOutput().GetPointData().GetScalars())
    return pixels.reshape(*window.GetSize()[::-1], -1)[::-1].copy()


def _capture(group, window):
    pixels = pixels_of(window)
    group.SetMRMLDisplayableNode(None)
    return pixels


def three_d(size=400):
    names = [*(f"vtkMRML{name}DisplayableManager" for name in _IN_3D), "vtkMRMLSegmentationsDisplayableManager3D"]
    view = slicer.mrmlScene.GetFirstNodeByClass("vtkMRMLViewNode")
    group, renderer, window, _interactor = _group(
        slicer.vtkMRMLThreeDViewDisplayableManagerFactory.GetInstance(), names, view, size
    )
    renderer.ResetCameraClippingRange()
    return _capture(group, window)


def slice_view(name, size=400):
    logic = slicer.vtkMRMLSliceLogic()
    logic.SetMRMLScene(slicer.mrmlScene)
    node = slicer.mrmlScene.GetSingletonNode(name, "vtkMRMLSliceNode")
    logic.SetSliceNode(node)
    node.SetDimensions(size, size, 1)
    factory = slicer.vtkMRMLSliceViewDisplayableManagerFactory.GetInstance()
    mapper, actor = vtk.vtkImageMapper(), vtk.vtkActor2D()
    mapper.SetColorWindow(255)
    mapper.SetColorLevel(127.5)
    mapper.SetInputConnection(logic.GetImageDataConnection())
    actor.SetMapper(mapper)
    actor.GetProperty().SetDisplayLocationToBackground()
    group, renderer, window, _interactor = _group(factory, ["vtkMRMLSegmentationsDisplayableManager2D"], node, size)
    renderer.AddViewProp(actor)
    picture = _capture(group, window)
    logic.SetMRMLScene(None)
    return picture
