"""Colours on slices for the two structures that the paper draws in grey, which a scan would swallow."""

from typing import Any

import slicer

from temporalbone.structures import INNER_EAR, SIGMOID_SINUS

_EDGES = "TemporalBone.Edges"
_EDGE_COLOURS = {SIGMOID_SINUS.id: (0.35, 0.8, 1.0), INNER_EAR.id: (0.0, 0.75, 0.35)}
_LINE_PIXELS = 2
_SHARE_OF_THE_FILL = 0.4
"""Faint enough that the fluid inside can be read."""


def add_edges(node: Any) -> None:
    """A display node has one colour for a segment on slices and in 3D, so the slices' colours get one of their own."""
    node.GetDisplayNode().SetSliceIntersectionThickness(_LINE_PIXELS)
    edges = node.GetScene().AddNewNodeByClass("vtkMRMLSegmentationDisplayNode")
    edges.SetAttribute(_EDGES, "1")
    edges.SetVisibility3D(False)
    edges.SetSliceIntersectionThickness(_LINE_PIXELS)
    node.AddAndObserveDisplayNodeID(edges.GetID())
    for name in _EDGE_COLOURS.keys() & set(node.GetSegmentation().GetSegmentIDs()):
        edges.SetSegmentOverrideColor(name, *_EDGE_COLOURS[name])
    follow(node)


def follow(node: Any, *event: Any) -> None:
    """Show the two just where the user has left them shown.

    On slices each structure belongs to one of the display nodes alone, or the Data Probe would name it twice.
    """
    main, edges = node.GetDisplayNode(), node.GetNthDisplayNode(1)
    if not (main and edges and edges.GetAttribute(_EDGES)):  # An ear that is being removed loses its first one first.
        return
    with slicer.util.NodeModify(main), slicer.util.NodeModify(edges):
        edges.SetVisibility(main.GetVisibility())
        edges.SetVisibility2D(main.GetVisibility2D())
        edges.SetVisibility2DOutline(main.GetVisibility2DOutline())
        edges.SetVisibility2DFill(main.GetVisibility2DFill())
        edges.SetOpacity2DFill(main.GetOpacity2DFill() * _SHARE_OF_THE_FILL)
        for name in node.GetSegmentation().GetSegmentIDs():
            edges.SetSegmentVisibility(name, name in _EDGE_COLOURS and main.GetSegmentVisibility(name))
            if name in _EDGE_COLOURS:
                main.SetSegmentVisibility2DOutline(name, False)
                main.SetSegmentVisibility2DFill(name, False)
