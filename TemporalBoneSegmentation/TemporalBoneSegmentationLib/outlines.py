"""Edges for the two structures that the paper draws in grey, which a scan would swallow. Their own colours stay."""

from typing import Any

from temporalbone.structures import INNER_EAR, SIGMOID_SINUS

_EDGES = "TemporalBone.Edges"
_EDGE_COLOURS = {SIGMOID_SINUS.id: (0.35, 0.8, 1.0), INNER_EAR.id: (0.0, 0.75, 0.35)}
_LINE_PIXELS = 2


def add_edges(node: Any) -> None:
    """A display node has one colour for a segment's fill, edge and surface, so the edges get one of their own."""
    node.GetDisplayNode().SetSliceIntersectionThickness(_LINE_PIXELS)
    edges = node.GetScene().AddNewNodeByClass("vtkMRMLSegmentationDisplayNode")
    edges.SetAttribute(_EDGES, "1")
    edges.SetVisibility3D(False)
    edges.SetVisibility2DFill(False)
    edges.SetSliceIntersectionThickness(_LINE_PIXELS)
    node.AddAndObserveDisplayNodeID(edges.GetID())
    for name in _EDGE_COLOURS.keys() & set(node.GetSegmentation().GetSegmentIDs()):
        edges.SetSegmentOverrideColor(name, *_EDGE_COLOURS[name])
    follow(node)


def follow(node: Any, *event: Any) -> None:
    """Show an edge just where the user has left its structure shown."""
    main, edges = node.GetDisplayNode(), node.GetNthDisplayNode(1)
    if not (edges and edges.GetAttribute(_EDGES)):
        return
    outlined = main.GetVisibility() and main.GetVisibility2D() and main.GetVisibility2DOutline()
    for name in node.GetSegmentation().GetSegmentIDs():
        shown = bool(name in _EDGE_COLOURS and outlined and main.GetSegmentVisibility(name))
        if edges.GetSegmentVisibility(name) != shown:
            edges.SetSegmentVisibility(name, shown)
