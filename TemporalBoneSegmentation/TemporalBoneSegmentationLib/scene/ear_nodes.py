"""An ear in the scene: a segmentation node that carries its part of the report."""

import json
import re
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import slicer
import vtk

from temporalbone.atlas.shipped import atlas_folder
from temporalbone.errors import UserError
from temporalbone.imaging.geometry import RAS_TO_LPS, Array, apply
from temporalbone.results.folder import REPORT, save_report
from temporalbone.results.layers import Layers
from temporalbone.results.record import EarRecord, Report
from temporalbone.results.seg_nrrd import write_layers
from temporalbone.structures import Side

from .layers import layers_of
from .nodes import nodes_of

_REPORT_ATTRIBUTE = "TemporalBone.Report"
# The roles under which an ear's node refers to others.
_SCAN = "TemporalBoneScan"
_BONE = "TemporalBoneBone"
_DEPARTURES = "TemporalBoneDepartures"
MEASURED = "TemporalBoneMeasured"


@dataclass(frozen=True, eq=False)
class EarCopy:
    """An ear as it stood at one moment. It touches no node, so a thread can write it."""

    report: Report
    layers: Layers

    def write(self, folder: Path) -> None:
        """As a result folder of this one ear."""
        (side,) = self.report.ears
        folder.mkdir()
        save_report(folder / REPORT, self.report)
        write_layers(folder / f"{side}.seg.nrrd", self.layers.collapsed())


@dataclass(frozen=True)
class EarNode:
    node: Any

    @property
    def report(self) -> Report:
        """It holds this ear alone."""
        return _report_in(self.node.GetAttribute(_REPORT_ATTRIBUTE))

    @property
    def side(self) -> Side:
        return next(iter(self.report.ears))

    @property
    def record(self) -> EarRecord:
        return self.report.ears[self.side]

    @property
    def atlas_folder(self) -> Path:
        """Of the atlas that this ear was registered to."""
        return atlas_folder(self.record.atlas_sha256)

    @property
    def scan(self) -> Any:
        """The volume node that was segmented, if it is still in the scene."""
        return self.node.GetNodeReference(_SCAN)

    @property
    def measured(self) -> list[Any]:
        """The tables and lines that Measure has added for this ear."""
        return self._referred_to(MEASURED)

    @property
    def companions(self) -> list[Any]:
        """The segmentations of this ear's bone and departures. Up to release 0.4.2, only a bone's name said so."""
        pattern = re.escape(f"{self.node.GetName()} bone") + r"(_\d+)?"
        named = [node for node in nodes_of("vtkMRMLSegmentationNode") if re.fullmatch(pattern, node.GetName() or "")]
        return [*(self._referred_to(_BONE) or named), *self._referred_to(_DEPARTURES)]

    @property
    def to_world(self) -> Array:
        """From the segmentation as it was made, in LPS, to where it now lies in the scene."""
        matrix = vtk.vtkMatrix4x4()
        if (parent := self.node.GetParentTransformNode()) and parent.IsTransformToWorldLinear():
            parent.GetMatrixTransformToWorld(matrix)
        return slicer.util.arrayFromVTKMatrix(matrix) @ RAS_TO_LPS

    @property
    def atlas_to_world(self) -> Array:
        return self.to_world @ np.array(self.record.atlas_to_lps)

    def landmark_ras_mm(self, name: str) -> Array:
        return apply(self.to_world, self.record.landmarks_lps_mm[name])

    def take(self, judged: EarRecord) -> None:
        """Keep what has been said of the ear afresh. The user may have moved the drill's entry meanwhile."""
        self.keep(self.report.with_ear(self.side, replace(judged, chosen_entry_mm=self.record.chosen_entry_mm)))

    def keep(self, report: Report) -> None:
        self.node.SetAttribute(_REPORT_ATTRIBUTE, json.dumps(report.to_json()))

    def belong_to(self, scan: Any) -> None:
        self.node.SetNodeReferenceID(_SCAN, scan.GetID())

    def add_bone(self, node: Any) -> None:
        self.node.AddNodeReferenceID(_BONE, node.GetID())

    def add_departures(self, node: Any) -> None:
        self.node.AddNodeReferenceID(_DEPARTURES, node.GetID())

    def copy_where_it_was_made(self) -> EarCopy:
        """As the user has edited it, and free of any transform that it has been put under since."""
        return EarCopy(self.report, layers_of(self.node))

    def copy_in_world(self) -> EarCopy:
        """As the user has edited it and sees it."""
        if (parent := self.node.GetParentTransformNode()) is None:
            return self.copy_where_it_was_made()
        moved = RAS_TO_LPS @ self.to_world
        record = replace(
            self.record,
            atlas_to_lps=(moved @ self.record.atlas_to_lps).tolist(),
            landmarks_lps_mm={
                name: apply(moved, point).tolist() for name, point in self.record.landmarks_lps_mm.items()
            },
        )
        transform = vtk.vtkGeneralTransform()
        parent.GetTransformToWorld(transform)
        return EarCopy(self.report.with_ear(self.side, record), layers_of(self.node, transform))

    def _referred_to(self, role: str) -> list[Any]:
        nodes = (self.node.GetNthNodeReference(role, n) for n in range(self.node.GetNumberOfNodeReferences(role)))
        return list(filter(None, nodes))


@lru_cache(maxsize=32)
def _report_in(text: str) -> Report:
    return Report.from_json(json.loads(text))


def _holds_a_report(node: Any) -> bool:
    """An ear that a newer release has made is left alone, as any other segmentation is."""
    try:
        return bool((text := node.GetAttribute(_REPORT_ATTRIBUTE)) and _report_in(text))
    except UserError:
        return False


def ears_in_scene() -> list[EarNode]:
    return [EarNode(node) for node in nodes_of("vtkMRMLSegmentationNode") if _holds_a_report(node)]


def ears_of(scan: Any) -> list[EarNode]:
    return [ear for ear in ears_in_scene() if ear.scan is scan]


def ear_of(node: Any) -> EarNode:
    if node is None or not node.GetAttribute(_REPORT_ATTRIBUTE):
        raise UserError("Segment a scan first, and choose one of its ears.")
    if EarNode(node).scan is None:
        raise UserError("The scan of this ear is no longer in the scene. Load it, and segment it again.")
    return EarNode(node)
