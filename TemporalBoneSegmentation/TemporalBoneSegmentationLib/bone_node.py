"""The bone around an ear in the 3D view. It is drawn afresh from the scan, and never saved."""

from pathlib import Path
from typing import Any

import numpy as np
import vtk
from vtk.util import numpy_support

from temporalbone.imaging.geometry import RAS_TO_LPS, apply
from temporalbone.structures import BONE_COLOUR

from .ear_nodes import EarNode
from .passing_nodes import is_there, new_passing_node
from .volumes import nodes_of, remove_with_displays

_STORED_RENDERING = "TemporalBone.SeeThrough"
"""Scenes of the first release hold the bone as a volume rendering with this attribute."""


def read_surfaces(path: Path) -> dict[str, Any]:
    """The 'whole' and the 'opened' bone, in RAS."""
    with np.load(path) as data:
        return {name: _surface(data[f"{name}_vertices"], data[f"{name}_faces"]) for name in ("whole", "opened")}


def _surface(vertices_lps_mm: np.ndarray, faces: np.ndarray) -> Any:
    points = vtk.vtkPoints()
    points.SetData(numpy_support.numpy_to_vtk(apply(RAS_TO_LPS, vertices_lps_mm), deep=True))
    triangles = vtk.vtkCellArray()
    triangles.SetData(3, numpy_support.numpy_to_vtk(faces.ravel(), deep=True, array_type=vtk.VTK_ID_TYPE))
    surface = vtk.vtkPolyData()
    surface.SetPoints(points)
    surface.SetPolys(triangles)
    normals = vtk.vtkPolyDataNormals()
    normals.SetInputData(surface)
    normals.SplittingOff()
    normals.ConsistencyOff()
    normals.Update()
    return normals.GetOutput()


class BoneNode:
    def __init__(self) -> None:
        self.node: Any = None

    def show(self, ear: EarNode, surface: Any, opacity: float) -> None:
        if not is_there(self.node):
            self.node = _new_model()
            for display in nodes_of("vtkMRMLVolumeRenderingDisplayNode"):
                if display.GetAttribute(_STORED_RENDERING):
                    display.SetVisibility(False)
        self.node.SetAndObserveMesh(surface)
        self.node.SetAndObserveTransformNodeID(ear.node.GetTransformNodeID())
        self.node.GetDisplayNode().SetOpacity(opacity)
        self.node.SetDisplayVisibility(opacity > 0)

    def hide(self) -> None:
        if is_there(self.node):
            self.node.SetDisplayVisibility(False)

    def remove(self) -> None:
        if is_there(self.node):
            remove_with_displays(self.node)


def _new_model() -> Any:
    node = new_passing_node("vtkMRMLModelNode", "Bone")
    node.SetSelectable(False)  # A point that is dragged in 3D would stick to it.
    node.GetDisplayNode().SetColor(BONE_COLOUR)
    node.GetDisplayNode().SetBackfaceCulling(True)
    return node
