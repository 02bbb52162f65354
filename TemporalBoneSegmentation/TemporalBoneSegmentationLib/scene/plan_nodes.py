"""The drill's path and the array in the views. They are drawn afresh from an ear's report, and never saved."""

from typing import Any

import numpy as np
import slicer
import vtk

from temporalbone.imaging.geometry import RAS_TO_LPS, apply

from .ear_nodes import EarNode
from .nodes import is_there, keep_near_the_slice, new_passing_node, remove_with_displays

ENTRY = 0
TARGET = 1
_PATH_COLOUR = (0.2, 0.9, 0.9)
_ARRAY_MM = 0.4
_CONTACT_MM = 0.6
_WINDOW_MM = 1.0


class PlanNodes:
    def __init__(self) -> None:
        self.path: Any = None
        self.bore: Any = None
        self.window: Any = None
        self.array: Any = None

    @property
    def drawn(self) -> list[Any]:
        return list(filter(is_there, (self.path, self.bore, self.window, self.array)))

    def show_path(self, ear: EarNode, entry_lps_mm: list[float], target_lps_mm: list[float], drill_mm: float) -> None:
        """Only its entry can be dragged."""
        self.path = _placed(self.path, "vtkMRMLMarkupsLineNode", "Drill path", ear, [entry_lps_mm, target_lps_mm])
        self.path.SetNthControlPointLocked(TARGET, True)
        _style(self.path, _PATH_COLOUR, drill_mm, drill_mm)
        display = self.path.GetDisplayNode()
        display.SetOpacity(0.6)
        # By default a point that is dragged in 3D jumps to whatever surface lies behind it.
        display.SetSnapMode(display.SnapModeUnconstrained)
        self._show_bore(drill_mm)
        self._show_window(ear, target_lps_mm)

    def _show_bore(self, drill_mm: float) -> None:
        """The drill's outline on slices, which follows the path. A line shows only in a slice that it lies in."""
        if not is_there(self.bore):
            self.bore = new_passing_node("vtkMRMLModelNode", "Drill")
        tube = vtk.vtkTubeFilter()
        tube.SetInputConnection(self.path.GetCurveWorldConnection())
        tube.SetRadius(drill_mm / 2)
        tube.SetNumberOfSides(24)
        tube.CappingOn()
        self.bore.SetPolyDataConnection(tube.GetOutputPort())
        display = self.bore.GetDisplayNode()
        display.SetColor(_PATH_COLOUR)
        display.SetVisibility3D(False)
        display.SetVisibility2D(True)
        display.SetSliceIntersectionThickness(2)
        display.SetVisibility(True)

    def _show_window(self, ear: EarNode, target_lps_mm: list[float]) -> None:
        """The round window shows through whatever lies before it, since the path is judged by where it ends."""
        self.window = _placed(self.window, "vtkMRMLMarkupsFiducialNode", "Round window", ear, [target_lps_mm])
        self.window.SetNthControlPointLabel(0, f"{ear.side} round window")
        self.window.SetLocked(True)
        _style(self.window, (1.0, 0.3, 0.9), _WINDOW_MM, _WINDOW_MM)
        display = self.window.GetDisplayNode()
        display.SetTextScale(3.0)
        display.SetOccludedVisibility(True)
        display.SetOccludedOpacity(1.0)

    def name_the_window(self) -> None:
        """Until the plan is next drawn."""
        self.window.GetDisplayNode().SetPointLabelsVisibility(True)

    def show_array(self, ear: EarNode, points_lps_mm: list[list[float]]) -> None:
        self.array = _placed(self.array, "vtkMRMLMarkupsCurveNode", "Electrode array", ear, points_lps_mm)
        self.array.SetLocked(True)
        _style(self.array, (0.78, 0.39, 0.0), _ARRAY_MM, _CONTACT_MM)
        self.array.GetDisplayNode().SetOccludedVisibility(True)
        self.array.GetDisplayNode().SetOccludedOpacity(0.8)

    def hide(self) -> None:
        for node in self.drawn:
            node.SetDisplayVisibility(False)

    def remove(self) -> None:
        for node in self.drawn:
            remove_with_displays(node)


def _placed(node: Any, class_name: str, name: str, ear: EarNode, points_lps_mm: list[list[float]]) -> Any:
    if not is_there(node):
        node = new_passing_node(class_name, name)
    node.SetFixedNumberOfControlPoints(False)
    node.SetAndObserveTransformNodeID(ear.node.GetTransformNodeID())
    slicer.util.updateMarkupsControlPointsFromArray(node, apply(RAS_TO_LPS, np.array(points_lps_mm)))
    node.SetFixedNumberOfControlPoints(True)
    node.SetDisplayVisibility(True)
    return node


def _style(node: Any, colour: tuple[float, float, float], line_mm: float, point_mm: float) -> None:
    display = node.GetDisplayNode()
    display.SetSelectedColor(colour)
    display.SetUseGlyphScale(False)
    display.SetGlyphSize(point_mm)
    display.SetCurveLineSizeMode(display.UseLineDiameter)
    display.SetLineDiameter(line_mm)
    display.SetPointLabelsVisibility(False)
    keep_near_the_slice(display)
    display.SetPropertiesLabelVisibility(False)
