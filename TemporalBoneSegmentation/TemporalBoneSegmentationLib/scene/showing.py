"""The one rule for the views: all that they show belongs to the chosen scan and ear."""

from typing import Any

import numpy as np
import slicer

from . import measurements
from .ear_nodes import EarNode, ears_in_scene, ears_of
from .nodes import nodes_of, passing_nodes

_CHOSEN = "TemporalBoneChosenEar"
"""The role under which a scan refers to the ear that was last chosen on it, so that a scene keeps the choice."""


def chosen_ear(scan: Any) -> EarNode | None:
    """If none was ever chosen, as in a scene of an earlier release, it is the one that the views are on."""
    ears = ears_of(scan)
    if scan and (node := scan.GetNodeReference(_CHOSEN)) and EarNode(node) in ears:
        return EarNode(node)
    return min(reversed(ears), key=_distance_from_the_views, default=None)


def choose(ear: EarNode) -> None:
    if ear.scan:
        ear.scan.SetNodeReferenceID(_CHOSEN, ear.node.GetID())


def show(ear: EarNode) -> None:
    """With its bone and its measurements."""
    ear.node.CreateDefaultDisplayNodes()
    ear.node.GetDisplayNode().SetVisibility3D(True)
    for node in (ear.node, *ear.companions, *measurements.lines_of(ear)):
        node.SetDisplayVisibility(True)
    measurements.show_lines(ear)


def hide_all_but(chosen: EarNode | None) -> None:
    """Every other ear is hidden with what it owns. A table view turns to this ear's table, or is closed."""
    tables = []
    for ear in ears_in_scene():
        tables += [node for node in ear.measured if node.IsA("vtkMRMLTableNode")]
        if ear != chosen:
            for node in (ear.node, *ear.companions, *measurements.lines_of(ear)):
                node.SetDisplayVisibility(False)
    if any(view.GetTableNode() in tables for view in nodes_of("vtkMRMLTableViewNode")):
        _put_in_table_views(measurements.table_of(chosen) if chosen else None, tables)
    if chosen:
        keep_to_its_scan(chosen)


def keep_to_its_scan(ear: EarNode) -> None:
    """A slice view that shows another volume gets none of this ear's outlines or lines."""
    scan_id = ear.scan.GetID() if ear.scan else None
    others = {
        composite.GetLayoutName()
        for composite in nodes_of("vtkMRMLSliceCompositeNode")
        if composite.GetBackgroundVolumeID() not in (scan_id, None)
    }
    slices = [view for view in nodes_of("vtkMRMLSliceNode") if view.GetLayoutName() not in others]
    view_ids = [view.GetID() for view in (*slices, *nodes_of("vtkMRMLViewNode"))] if others else []  # None means all.
    for node in (ear.node, *ear.companions, *measurements.lines_of(ear), *passing_nodes()):
        for display in map(node.GetNthDisplayNode, range(node.GetNumberOfDisplayNodes())):
            if display and list(display.GetViewNodeIDs()) != view_ids:
                display.SetViewNodeIDs(view_ids)


def show_table(table: Any) -> None:
    if layouts := slicer.app.layoutManager():
        layouts.setLayout(slicer.vtkMRMLLayoutNode.SlicerLayoutFourUpTableView)
    slicer.app.applicationLogic().GetSelectionNode().SetActiveTableID(table.GetID())
    slicer.app.applicationLogic().PropagateTableSelection()


def _put_in_table_views(table: Any, replaced: list[Any]) -> None:
    for view in nodes_of("vtkMRMLTableViewNode"):
        if view.GetTableNode() in replaced:
            view.SetTableNodeID(table.GetID() if table else None)
    layouts = slicer.app.layoutManager()
    if table is None and layouts and layouts.layout == slicer.vtkMRMLLayoutNode.SlicerLayoutFourUpTableView:
        layouts.setLayout(slicer.vtkMRMLLayoutNode.SlicerLayoutFourUpView)


def _distance_from_the_views(ear: EarNode) -> tuple[bool, float]:
    """An ear that is shown in 3D comes first, and then the one that is nearest to the middle of the red view."""
    display = ear.node.GetDisplayNode()
    is_hidden = not (display and display.GetVisibility() and display.GetVisibility3D())
    red = slicer.mrmlScene.GetSingletonNode("Red", "vtkMRMLSliceNode")
    middle_mm = slicer.util.arrayFromVTKMatrix(red.GetSliceToRAS())[:3, 3] if red else np.zeros(3)
    return is_hidden, float(np.linalg.norm(ear.landmark_ras_mm("oval window") - middle_mm))
