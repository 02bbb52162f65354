"""An ear's measurements in the scene: a table, and a locked line where each was taken."""

from typing import Any

import numpy as np
import slicer
import vtk

from temporalbone.assessment.records import Assessment, Measurement
from temporalbone.imaging.geometry import RAS_TO_LPS, apply

from .ear_nodes import MEASURED, EarNode
from .nodes import all_or_nothing, keep_near_the_slice, remove_with_displays, without_rendering

_OUT_OF_DATE = "TemporalBone.OutOfDate"
_REPORTED = "reported"
_MARKUP_CLASSES = {
    "point": "vtkMRMLMarkupsFiducialNode",
    "line": "vtkMRMLMarkupsLineNode",
    "curve": "vtkMRMLMarkupsCurveNode",
    "angle": "vtkMRMLMarkupsAngleNode",
}


def table_of(ear: EarNode) -> Any:
    """The ear's last table, unless the ear has been edited since."""
    tables = [node for node in ear.measured if node.IsA("vtkMRMLTableNode")]
    return tables[-1] if tables and not tables[-1].GetAttribute(_OUT_OF_DATE) else None


def lines_of(ear: EarNode) -> list[Any]:
    return [node for node in ear.measured if node.IsA("vtkMRMLMarkupsNode")]


def outdate(ear: EarNode) -> None:
    """After an edit, the table and its lines are kept but no longer shown."""
    if table := table_of(ear):
        table.SetAttribute(_OUT_OF_DATE, "1")
        table.SetName(f"{table.GetName()} (before an edit)")
        show_lines(ear)


def show_lines(ear: EarNode, labelled: Any = None) -> None:
    """All of them with no label, or the one that is given with its label. A dozen labels would cover each other."""
    is_current = table_of(ear) is not None
    for line in lines_of(ear):
        if line.GetLocked():  # One that is unlocked is the user's own.
            line.GetDisplayNode().SetPropertiesLabelVisibility(line is labelled)
            line.SetDisplayVisibility(is_current and labelled in (None, line))


def give_to_the_user(line: Any, *event: Any) -> None:
    """A line that has been unlocked may be moved, so from then on its label is its own length."""
    if not line.GetLocked() and (reported := line.GetMeasurement(_REPORTED)):
        reported.SetEnabled(False)
        _enable_own_length(line, True)


def _enable_own_length(line: Any, enabled: bool) -> None:
    if length := line.GetMeasurement("length"):
        length.SetEnabled(enabled)


def add_measurements(ear: EarNode, assessment: Assessment) -> Any:
    """They go into a folder, and replace the ear's last ones. Returns the table."""
    scene = slicer.mrmlScene
    hierarchy = scene.GetSubjectHierarchyNode()
    name = f"{ear.node.GetName()} measurements"
    earlier = ear.measured
    with without_rendering():
        with all_or_nothing():
            table = _add_table(name, ear, assessment)
            added = [table] + [
                _add_markup(f"{ear.side} {key}", each)
                for key, each in assessment.measurements.items()
                if each.points_lps_mm
            ]
            folder = hierarchy.CreateFolderItem(hierarchy.GetSceneItemID(), name)
            hierarchy.SetItemAttribute(folder, MEASURED, "1")
            for node in added:
                hierarchy.CreateItem(folder, node)
        remove_measurements(earlier)
    for node in added:
        ear.node.AddNodeReferenceID(MEASURED, node.GetID())
    return table


def remove_measurements(nodes: list[Any]) -> None:
    """What the user has unlocked to change it stays, and so does a folder that still holds something."""
    hierarchy = slicer.mrmlScene.GetSubjectHierarchyNode()
    folders = {hierarchy.GetItemParent(item) for node in nodes if (item := hierarchy.GetItemByDataNode(node))}
    for node in nodes:
        if node.GetLocked():
            if item := hierarchy.GetItemByDataNode(node):
                hierarchy.RemoveItem(item, False)
            remove_with_displays(node)
    for folder in folders:
        if hierarchy.GetItemAttribute(folder, MEASURED) and not hierarchy.GetNumberOfItemChildren(folder):
            hierarchy.RemoveItem(folder)


def _value_text(measurement: Measurement) -> str:
    if measurement.value is None:
        return ""
    return f"{'under ' * measurement.under}{measurement.value}"


def _add_table(name: str, ear: EarNode, assessment: Assessment) -> Any:
    rows: list[tuple[str, ...]] = [
        (key, _value_text(each), each.unit, each.status, each.reason) for key, each in assessment.measurements.items()
    ]
    rows += [
        (f"{key} volume", str(each.volume_mm3 or ""), "mm3", each.status, each.reason)
        for key, each in assessment.structures.items()
    ]
    rows += [(key, each.answer, "", "", each.reason) for key, each in assessment.findings.items()]
    titles = (f"{ear.side.capitalize()} ear", "Value", "Unit", "Status", "Reason")
    table = slicer.mrmlScene.AddNewNodeByClass("vtkMRMLTableNode", name)
    table.SetUseColumnTitleAsColumnHeader(True)
    for title, values in zip(titles, zip(*rows, strict=True), strict=True):
        column = vtk.vtkStringArray()
        column.SetName(title)
        for value in values:
            column.InsertNextValue(value)
        table.AddColumn(column)
    table.SetLocked(True)
    return table


def _add_markup(name: str, measurement: Measurement) -> Any:
    node = slicer.mrmlScene.AddNewNodeByClass(_MARKUP_CLASSES[measurement.markup or "line"], name)
    slicer.util.updateMarkupsControlPointsFromArray(node, apply(RAS_TO_LPS, np.array(measurement.points_lps_mm)))
    node.SetLocked(True)
    # Slicer's own length has four digits, and means nothing for a gap that the scan does not resolve.
    _enable_own_length(node, False)
    reported = slicer.vtkMRMLStaticMeasurement()
    reported.SetName(_REPORTED)
    reported.SetDisplayValue(measurement.value, measurement.unit, 1.0)
    reported.SetPrintFormat(f"{'under ' * measurement.under}%.1f %s")
    node.AddMeasurement(reported)
    node.CreateDefaultDisplayNodes()
    display = node.GetDisplayNode()
    with slicer.util.NodeModify(display):
        display.SetUseGlyphScale(False)
        display.SetGlyphSize(0.4)
        display.SetLineThickness(0.75)  # Of the glyph's size. Slicer's own fifth is under a pixel on a slice.
        display.SetTextScale(3.0)
        display.SetPropertiesLabelVisibility(False)
        display.SetOccludedVisibility(True)
        keep_near_the_slice(display)
    return node
