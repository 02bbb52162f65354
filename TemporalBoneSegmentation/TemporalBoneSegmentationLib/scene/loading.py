"""Bring what the child process has drawn into the scene. All is read aside, and then added in one step."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import slicer
import vtk

from temporalbone.errors import UserError
from temporalbone.imaging.surfaces import load_surfaces
from temporalbone.results.folder import read_report
from temporalbone.results.layers import Layers
from temporalbone.results.seg_nrrd import REPRESENTATIONS
from temporalbone.structures import DURA, EAR_CANAL, Side
from temporalbone.worker.requests import surfaces_beside

from ..child.steps import Steps, in_background
from .ear_nodes import EarNode, ears_of
from .layers import LABELS, drop_voxels, hold_layers, layers_of
from .measurements import lines_of, remove_measurements
from .nodes import all_or_nothing, remove_with_displays
from .outlines import add_edges

_SURFACE = "Closed surface"


def read_segmentation(path: Path) -> Steps[Any]:
    """A segmentation node with its surfaces, in no scene yet."""
    plain = yield from in_background(partial(_without_surfaces, path))
    aside = slicer.vtkMRMLScene()  # Reading into a node that has no scene logs an error.
    node = aside.AddNode(slicer.vtkMRMLSegmentationNode())
    # The storage node stays out of the scene, so that Slicer knows the result is not saved yet.
    storage = slicer.vtkMRMLSegmentationStorageNode()
    storage.SetFileName(str(plain))
    if not storage.ReadData(node, True):
        raise UserError("The result could not be read back. Check the disk's free space.")
    yield None
    surfaces = yield from in_background(partial(load_surfaces, surfaces_beside(path)))
    segmentation = node.GetSegmentation()
    for name in segmentation.GetSegmentIDs():
        surface = surfaces[name].poly_data() if name in surfaces else vtk.vtkPolyData()
        segmentation.GetSegment(name).AddRepresentation(_SURFACE, surface)
        yield None
    fresh = slicer.vtkMRMLSegmentationNode()
    fresh.SetAndObserveSegmentation(segmentation)
    return fresh


def _without_surfaces(path: Path) -> Path:
    """A copy of the file. As Slicer loads one that it saved itself, it would make every surface again."""
    header, gap, voxels = path.read_bytes().partition(b"\n\n")
    key = REPRESENTATIONS.partition(":=")[0].encode()
    lines = [REPRESENTATIONS.encode() if line.startswith(key) else line for line in header.split(b"\n")]
    copy = path.with_name(f"plain-{path.name}")
    copy.write_bytes(b"\n".join(lines) + gap + voxels)
    return copy


def read_ears(folder: Path) -> Steps[dict[Side, Any]]:
    """The nodes of a result folder's ears, for `add_ears`."""
    report = read_report(folder)
    nodes = {}
    for side, record in report.ears.items():
        nodes[side] = yield from read_segmentation(folder / f"{side}.seg.nrrd")
        EarNode(nodes[side]).keep(replace(report, ears={side: record}))
    return nodes


def add_ears(nodes: dict[Side, Any], scan: Any) -> dict[Side, Any]:
    """Earlier results of the scan are hidden, and never changed."""
    if not slicer.mrmlScene.IsNodePresent(scan):
        raise UserError("The scan was removed from the scene while it was being segmented.")
    for earlier in ears_of(scan):
        if earlier.side in nodes:
            earlier.node.SetDisplayVisibility(False)
    with all_or_nothing():
        for side, node in nodes.items():
            runs = sum(ear.side == side for ear in ears_of(scan)) + 1
            node.SetName(f"{side.capitalize()} ear of {scan.GetName()}" + f" ({runs})" * (runs > 1))
            slicer.mrmlScene.AddNode(node)
            node.CreateDefaultDisplayNodes()
            node.GetDisplayNode().SetOpacity2DFill(0.3)
            add_edges(node)
            _fade_the_walls(node)
            EarNode(node).belong_to(scan)
    return nodes


def joined_layers(ear: EarNode, added: Any) -> Steps[Layers]:
    """The segments of both nodes, in one layer where they do not overlap. It is for `add_segments`."""
    both = layers_of(ear.node).joined(layers_of(added))
    return (yield from in_background(both.collapsed))


def add_segments(ear: EarNode, added: Any, layers: Layers) -> None:
    """The shapes of the segments that are there do not change."""
    with slicer.util.NodeModify(ear.node):
        target = ear.node.GetSegmentation()
        for name in added.GetSegmentation().GetSegmentIDs():
            source = added.GetSegmentation().GetSegment(name)
            segment = slicer.vtkSegment()
            segment.DeepCopyMetadata(source)
            for kind in (LABELS, _SURFACE):
                segment.AddRepresentation(kind, source.GetRepresentation(kind))
            target.AddSegment(segment, name)
        hold_layers(ear.node, layers)
    drop_voxels(added)
    _fade_the_walls(ear.node)


def add_bone(ear: EarNode, node: Any) -> Any:
    """A segmentation of its own, so that the bone's large grid does not burden the structures'."""
    _add_beside(ear, node, "bone", opacity_3d=0.3)
    ear.add_bone(node)
    return node


def add_departures(ear: EarNode, node: Any) -> Any:
    """A segmentation of its own, since a departure may overlap the structures."""
    _add_beside(ear, node, "departures", opacity_3d=0.5)
    ear.add_departures(node)
    return node


def _add_beside(ear: EarNode, node: Any, name: str, opacity_3d: float) -> None:
    node.SetName(slicer.mrmlScene.GenerateUniqueName(f"{ear.node.GetName()} {name}"))
    slicer.mrmlScene.AddNode(node)
    node.CreateDefaultDisplayNodes()
    node.GetDisplayNode().SetOpacity2DFill(0.1)
    node.GetDisplayNode().SetOpacity3D(opacity_3d)


def remove_ear(ear: EarNode) -> None:
    """With its measurements, and with its scan unless another ear needs that. What the user has made stays, hidden."""
    scan = ear.scan
    for node in (*ear.companions, *lines_of(ear)):
        node.SetDisplayVisibility(False)
    remove_measurements(ear.measured)
    remove_with_displays(ear.node)
    drop_voxels(ear.node)
    if scan and not ears_of(scan):
        remove_with_displays(scan)


def _fade_the_walls(node: Any) -> None:
    """In 3D, the ear canal and the dura would cover everything else."""
    for structure in (EAR_CANAL, DURA):
        if node.GetSegmentation().GetSegment(structure.id):
            node.GetDisplayNode().SetSegmentOpacity3D(structure.id, 0.15)
