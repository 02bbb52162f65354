"""What can be added to the scene for an ear: its measurements, its bone and the atlas."""

from typing import Any

import numpy as np
import slicer
import vtk

from temporalbone.atlas.shipped import TEMPLATE
from temporalbone.imaging.geometry import Volume, apply
from temporalbone.reporting.report import ANSWERS
from temporalbone.structures import BONE_COLOUR

from .ear_nodes import EarNode, all_or_nothing
from .volumes import RAS_TO_LPS, add_volume, nodes_of, remove_with_displays

_ATLAS = "TemporalBone.Atlas"
_MEASURED = "TemporalBoneMeasured"
_MARKUP_CLASSES = {
    "point": "vtkMRMLMarkupsFiducialNode",
    "line": "vtkMRMLMarkupsLineNode",
    "curve": "vtkMRMLMarkupsCurveNode",
    "angle": "vtkMRMLMarkupsAngleNode",
}


def add_measurements(ear: EarNode, assessment: dict[str, Any]) -> Any:
    """A table, and a folder of locked markups that show where each was taken. They replace the ear's last ones."""
    scene = slicer.mrmlScene
    name = f"{ear.node.GetName()} measurements"
    earlier = [ear.node.GetNthNodeReference(_MEASURED, n) for n in range(ear.node.GetNumberOfNodeReferences(_MEASURED))]
    rows = [
        (f"{key} volume", v["volume_mm3"] or None, "mm3", v["status"], v["reason"])
        for key, v in assessment["structures"].items()
    ]
    rows += [
        (key, f"under {m['value']}" if m["under"] else m["value"], m["unit"], m["status"], m["reason"])
        for key, m in assessment["measurements"].items()
    ]
    rows += [(key, ANSWERS[f["present"]], "", "", f["reason"]) for key, f in assessment["findings"].items()]
    with all_or_nothing():
        table = scene.AddNewNodeByClass("vtkMRMLTableNode", name)
        hierarchy = scene.GetSubjectHierarchyNode()
        table.SetUseColumnTitleAsColumnHeader(True)
        for title, values in zip(
            ("Measurement", "Value", "Unit", "Status", "Reason"), zip(*rows, strict=True), strict=True
        ):
            column = vtk.vtkStringArray()
            column.SetName(title)
            for value in values:
                column.InsertNextValue("" if value is None else str(value))
            table.AddColumn(column)
        table.SetLocked(True)
        added = [table] + [
            _add_markup(each["markup"], f"{ear.side} {key}", apply(RAS_TO_LPS, each["points_lps_mm"]))
            for key, each in assessment["measurements"].items()
            if each["points_lps_mm"]
        ]
        folder = hierarchy.CreateFolderItem(hierarchy.GetSceneItemID(), name)
        hierarchy.SetItemAttribute(folder, _MEASURED, "1")
        for node in added:
            hierarchy.CreateItem(folder, node)
    _remove_measurements(list(filter(None, earlier)))
    for node in added:
        ear.node.AddNodeReferenceID(_MEASURED, node.GetID())
    return table


def _remove_measurements(nodes: list[Any]) -> None:
    """What the user has unlocked to change it stays, and so does a folder that still holds something."""
    hierarchy = slicer.mrmlScene.GetSubjectHierarchyNode()
    folders = {hierarchy.GetItemParent(item) for node in nodes if (item := hierarchy.GetItemByDataNode(node))}
    for node in nodes:
        if node.GetLocked():
            if item := hierarchy.GetItemByDataNode(node):
                hierarchy.RemoveItem(item, False)
            remove_with_displays(node)
    for folder in folders:
        if hierarchy.GetItemAttribute(folder, _MEASURED) and not hierarchy.GetNumberOfItemChildren(folder):
            hierarchy.RemoveItem(folder)


def _add_markup(kind: str, name: str, points_ras_mm: np.ndarray) -> Any:
    node = slicer.mrmlScene.AddNewNodeByClass(_MARKUP_CLASSES[kind], name)
    node.CreateDefaultDisplayNodes()
    slicer.util.updateMarkupsControlPointsFromArray(node, points_ras_mm)
    node.SetLocked(True)
    display = node.GetDisplayNode()
    display.SetUseGlyphScale(False)
    display.SetGlyphSize(0.4)
    display.SetTextScale(1.8)
    display.SetOccludedVisibility(True)
    return node


def add_bone(ear: EarNode, mask: Volume) -> Any:
    """A segmentation of its own, so that the bone's large grid does not burden the structures'."""
    name = slicer.mrmlScene.GenerateUniqueName(f"{ear.node.GetName()} bone")
    with all_or_nothing():
        node = slicer.mrmlScene.AddNewNodeByClass("vtkMRMLSegmentationNode", name)
        holder = add_volume(mask, "bone")
        node.CreateDefaultDisplayNodes()
        node.SetReferenceImageGeometryParameterFromVolumeNode(holder)
        node.GetSegmentation().AddEmptySegment("bone", "bone", BONE_COLOUR)
        slicer.util.updateSegmentBinaryLabelmapFromArray(mask.array, node, "bone", holder)
        remove_with_displays(holder)
        node.GetDisplayNode().SetOpacity2DFill(0.1)
        node.GetDisplayNode().SetOpacity3D(0.3)
        node.CreateClosedSurfaceRepresentation()
    return node


def show_atlas(ear: EarNode | None) -> None:
    """Lay the atlas over the scan in the slice views, as it was registered. None takes it away."""
    from temporalbone.imaging.itk import read_volume

    for node in nodes_of("vtkMRMLScalarVolumeNode"):
        if node.GetAttribute(_ATLAS):
            remove_with_displays(node)
    if ear is None:
        return
    template = read_volume(ear.atlas_folder / TEMPLATE)
    node = add_volume(template.moved(RAS_TO_LPS @ ear.atlas_to_world), "Atlas")
    node.SetAttribute(_ATLAS, ear.side)
    display = node.GetDisplayNode()
    for temporary in (node, display):
        temporary.SetSaveWithScene(False)
    node.SetHideFromEditors(True)
    display.SetAutoWindowLevel(False)
    display.SetWindowLevelMinMax(0, 2000)
    display.SetAndObserveColorNodeID("vtkMRMLColorTableNodeCyan")
    for composite in nodes_of("vtkMRMLSliceCompositeNode"):
        composite.SetForegroundVolumeID(node.GetID())
        composite.SetForegroundOpacity(0.4)
