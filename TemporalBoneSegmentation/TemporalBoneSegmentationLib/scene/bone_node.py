"""The bone around an ear in the 3D view. It is drawn afresh from the scan, and never saved."""

from typing import Any

from temporalbone.structures import BONE_COLOUR

from .ear_nodes import EarNode
from .nodes import is_there, new_passing_node, nodes_of, remove_with_displays

_STORED_RENDERING = "TemporalBone.SeeThrough"
"""Scenes of the first release hold the bone as a volume rendering with this attribute."""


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
