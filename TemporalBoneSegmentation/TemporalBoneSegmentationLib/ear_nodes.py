"""An ear in the scene: a segmentation node that carries its part of the report."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import slicer
import vtk

from temporalbone.atlas.shipped import atlas_folder
from temporalbone.errors import UserError
from temporalbone.imaging.geometry import Array, apply
from temporalbone.reporting.report import FORMAT
from temporalbone.results.migration import upgraded
from temporalbone.structures import DURA, EAR_CANAL, Side

from .outlines import add_edges
from .volumes import RAS_TO_LPS, nodes_of, remove_with_displays

_REPORT = "TemporalBone.Report"
_SCAN = "TemporalBoneScan"


@dataclass(frozen=True)
class EarNode:
    node: Any

    @property
    def report(self) -> dict[str, Any]:
        """As `report.json`, with this ear alone."""
        return upgraded(json.loads(self.node.GetAttribute(_REPORT)))

    @property
    def side(self) -> Side:
        side: Side = next(iter(self.report["ears"]))
        return side

    @property
    def entry(self) -> dict[str, Any]:
        """This ear's part of the report."""
        return dict(self.report["ears"][self.side])

    @property
    def atlas_folder(self) -> Path:
        """Of the atlas that this ear was registered to."""
        return atlas_folder(self.entry["atlas_sha256"])

    @property
    def scan(self) -> Any:
        """The volume node that was segmented, if it is still in the scene."""
        return self.node.GetNodeReference(_SCAN)

    @property
    def to_world(self) -> Array:
        """From the segmentation as it was made, in LPS, to where it now lies in the scene."""
        matrix = vtk.vtkMatrix4x4()
        if (parent := self.node.GetParentTransformNode()) and parent.IsTransformToWorldLinear():
            parent.GetMatrixTransformToWorld(matrix)
        return slicer.util.arrayFromVTKMatrix(matrix) @ RAS_TO_LPS

    @property
    def atlas_to_world(self) -> Array:
        return self.to_world @ np.array(self.entry["atlas_to_lps"])

    def landmark_ras_mm(self, name: str) -> Array:
        return apply(self.to_world, self.entry["landmarks_lps_mm"][name])

    def take(self, assessment: dict[str, Any]) -> None:
        """Keep what has been said about the ear afresh, in its own frame."""
        report = self.report
        report["ears"][self.side] |= assessment
        self.node.SetAttribute(_REPORT, json.dumps(report))

    def write_segmentation(self, path: Path, in_world: bool = True) -> None:
        """As the user has edited it, and sees it unless `in_world` is off. The node's own storage is left alone."""
        copy = slicer.vtkMRMLSegmentationNode()
        storage = slicer.vtkMRMLSegmentationStorageNode()
        transform = vtk.vtkGeneralTransform()
        copy.GetSegmentation().DeepCopy(self.node.GetSegmentation())
        if in_world and (parent := self.node.GetParentTransformNode()):
            parent.GetTransformToWorld(transform)
            copy.ApplyTransform(transform)
        storage.SetFileName(str(path))
        if not storage.WriteData(copy):
            raise UserError(
                "The segmentation could not be written. Check the disk's free space, and that it is not empty."
            )

    def write_result(self, folder: Path, in_world: bool = True) -> None:
        """A result folder of this one ear: in world space, or else where it was made."""
        report = self.report
        moved = RAS_TO_LPS @ self.to_world if in_world else np.eye(4)
        ear = report["ears"][self.side]
        ear["atlas_to_lps"] = (moved @ ear["atlas_to_lps"]).tolist()
        ear["landmarks_lps_mm"] = {
            name: apply(moved, point).tolist() for name, point in ear["landmarks_lps_mm"].items()
        }
        folder.mkdir()
        (folder / "report.json").write_text(json.dumps(report))
        self.write_segmentation(folder / f"{self.side}.seg.nrrd", in_world)


def ears_in_scene() -> list[EarNode]:
    reports = {node: node.GetAttribute(_REPORT) for node in nodes_of("vtkMRMLSegmentationNode")}
    return [EarNode(node) for node, text in reports.items() if text and json.loads(text)["format"] <= FORMAT]


def ear_of(node: Any) -> EarNode:
    if node is None or not node.GetAttribute(_REPORT):
        raise UserError("Segment a scan first, and choose one of its ears.")
    if EarNode(node).scan is None:
        raise UserError("The scan of this ear is no longer in the scene. Load it, and segment it again.")
    return EarNode(node)


@contextmanager
def all_or_nothing() -> Iterator[None]:
    """If the block fails, remove the nodes that it added."""
    before = {node.GetID() for node in nodes_of("vtkMRMLNode")}
    try:
        yield
    except BaseException:
        for node in nodes_of("vtkMRMLNode"):
            if node.GetID() not in before and slicer.mrmlScene.IsNodePresent(node):
                slicer.mrmlScene.RemoveNode(node)
        raise


def add_ears(folder: Path, scan: Any) -> dict[Side, Any]:
    """New nodes for a result folder. Earlier results of the scan are hidden, and never changed."""
    if not slicer.mrmlScene.IsNodePresent(scan):
        raise UserError("The scan was removed from the scene while it was being segmented.")
    report = json.loads((folder / "report.json").read_bytes())
    earlier = ears_in_scene()
    with all_or_nothing():
        nodes = {side: _add_ear(folder, report | {"ears": {side: ear}}, scan) for side, ear in report["ears"].items()}
    for ear in earlier:
        if ear.scan is scan and ear.side in nodes:
            ear.node.SetDisplayVisibility(False)
    return nodes


def remove_ear(ear: EarNode) -> None:
    """With its scan, unless another ear needs that."""
    scan = ear.scan
    remove_with_displays(ear.node)
    if scan and not any(other.scan is scan for other in ears_in_scene()):
        remove_with_displays(scan)


def _add_ear(folder: Path, report: dict[str, Any], scan: Any) -> Any:
    (side,) = report["ears"]
    node = slicer.mrmlScene.AddNewNodeByClass(
        "vtkMRMLSegmentationNode", slicer.mrmlScene.GenerateUniqueName(f"{side.capitalize()} ear")
    )
    node.CreateDefaultDisplayNodes()
    _read(folder / f"{side}.seg.nrrd", node)
    node.SetAttribute(_REPORT, json.dumps(report))
    node.SetNodeReferenceID(_SCAN, scan.GetID())
    node.CreateClosedSurfaceRepresentation()
    node.GetDisplayNode().SetOpacity2DFill(0.3)
    add_edges(node)
    _fade_the_walls(node)
    return node


def add_segments(ear: EarNode, path: Path) -> None:
    """From a file on a grid that extends the ear's own. The segments that are there are not touched."""
    aside = slicer.vtkMRMLScene()  # Reading into a node that has no scene logs an error.
    holder = aside.AddNode(slicer.vtkMRMLSegmentationNode())
    _read(path, holder)
    source, target = holder.GetSegmentation(), ear.node.GetSegmentation()
    geometry = slicer.vtkSegmentationConverter.GetReferenceImageGeometryParameterName()
    segments = {name: source.GetSegment(name) for name in source.GetSegmentIDs()}
    source.RemoveAllSegments()  # Later, this would count as an edit of the ear, and discard its surfaces.
    with slicer.util.NodeModify(ear.node):
        target.SetConversionParameter(geometry, source.GetConversionParameter(geometry))
        for name, segment in segments.items():
            target.AddSegment(segment, name)
    _fade_the_walls(ear.node)


def _fade_the_walls(node: Any) -> None:
    """In 3D, the ear canal and the dura would cover everything else."""
    for structure in (EAR_CANAL, DURA):
        if node.GetSegmentation().GetSegment(structure.id):
            node.GetDisplayNode().SetSegmentOpacity3D(structure.id, 0.15)


def _read(path: Path, node: Any) -> None:
    # The storage node stays out of the scene, so that Slicer knows the result is not saved yet.
    storage = slicer.vtkMRMLSegmentationStorageNode()
    storage.SetFileName(str(path))
    if not storage.ReadData(node, True):
        raise UserError("The result could not be read back. Check the disk's free space.")
