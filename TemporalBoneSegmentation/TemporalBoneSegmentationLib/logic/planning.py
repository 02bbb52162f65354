"""Plan an ear as it has been corrected, and move the drill's entry."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import slicer

from temporalbone.anatomy.cortex import cortex_depth_mm
from temporalbone.errors import UserError
from temporalbone.imaging.geometry import RAS_TO_LPS, Array, apply
from temporalbone.imaging.masks import masks_of, surface_mm
from temporalbone.operations.cochlear_implant.clearance import Obstacles
from temporalbone.operations.cochlear_implant.operation import COCHLEAR_IMPLANT
from temporalbone.operations.cochlear_implant.records import DrillPath
from temporalbone.operations.table import operations_named
from temporalbone.options import DEFAULT_OPERATION, DeviceChoice
from temporalbone.results.record import EarRecord
from temporalbone.worker import requests
from temporalbone.worker.requests import ADDED

from ..child.steps import Steps
from ..child.task import Task
from ..scene import corrections, loading, volumes
from ..scene.ear_nodes import EarNode, ear_of
from .handing import HandingHost

_ENTRY_DEPTHS_MM = (5, 80)


class PlanLogic(HandingHost):
    """The part of `TemporalBoneSegmentationLogic` for planning. Points are in RAS, before any transform."""

    def start_planning(self, ear: Any, device: DeviceChoice = "auto", operation: str = DEFAULT_OPERATION) -> Task:
        """Add an operation's structures, checklist and plan to an ear's node, which is the result."""
        operations_named([operation])
        node = ear_of(ear)
        moment = corrections.moment_of(node)

        def check_unchanged() -> None:
            if corrections.moment_of(ear_of(ear)) != moment:
                raise UserError("The ear was edited while it was being planned. Click Plan again.")

        def work(folder: Path) -> Steps[Any]:
            yield from self._hand_over_where_it_was_made(folder, node)
            record = EarRecord.from_json((yield requests.Plan(operation, device)))
            check_unchanged()
            if (folder / ADDED).exists():
                added = yield from loading.read_segmentation(folder / ADDED)
                layers = yield from loading.joined_layers(node, added)
                check_unchanged()
                loading.add_segments(node, added, layers)
            node.take(record)
            corrections.note_judged(node)
            return ear

        return self._launch(work)

    def entry_on_cortex(self, ear: Any, towards_ras_mm: Sequence[float]) -> list[float]:
        """Where a drill from the round window towards that point leaves the bone.

        Where it meets none, as in a mastoid that has been drilled, the entry keeps the path's present length.
        """
        node = ear_of(ear)
        path = path_of(node)
        scale = node.record.to_hu
        to_world = node.to_world
        target_mm = np.array(path.target_lps_mm)
        outwards = apply(RAS_TO_LPS, towards_ras_mm) - target_mm
        outwards /= max(float(np.linalg.norm(outwards)), 1e-9)

        def hu_at(points_lps_mm: Array) -> Array:
            return volumes.values_at(node.scan, apply(to_world, points_lps_mm)) * scale.gain + scale.offset

        depth_mm = cortex_depth_mm(hu_at, target_mm, outwards) or path.depth_mm
        return apply(RAS_TO_LPS, target_mm + depth_mm * outwards).tolist()

    def clearances_mm(self, ear: Any, entry_ras_mm: Sequence[float]) -> dict[str, float]:
        """By structure, for a drill from that entry to the round window. Only the first call after an edit is slow."""
        target_mm = tuple(path_of(EarNode(ear)).target_lps_mm)
        obstacles = _obstacles(ear.GetID(), corrections.moment_of(EarNode(ear)), target_mm)
        return {each.name: value for each, value in obstacles.clearances_mm(apply(RAS_TO_LPS, entry_ras_mm)).items()}

    def choose_entry(self, ear: Any, entry_ras_mm: Sequence[float] | None) -> None:
        """Keep an entry with the ear, or with None go back to the best one. `start_rechecking` then judges the path."""
        node = EarNode(ear)
        chosen_mm = None
        if entry_ras_mm is not None:
            entry_mm = apply(RAS_TO_LPS, entry_ras_mm)
            low, high = _ENTRY_DEPTHS_MM
            if not low <= np.linalg.norm(entry_mm - path_of(node).target_lps_mm) <= high:
                raise UserError(f"The entry must lie {low} to {high} mm from the round window.")
            chosen_mm = apply(np.linalg.inv(node.record.atlas_to_lps), entry_mm).round(3).tolist()
        node.keep(node.report.with_ear(node.side, replace(node.record, chosen_entry_mm=chosen_mm)))


def path_of(ear: EarNode) -> DrillPath:
    plan = ear.record.plan_for(COCHLEAR_IMPLANT)
    if plan is None or plan.implant.path is None:
        raise UserError("This ear has no path. Plan it first.")
    return plan.implant.path


@lru_cache(maxsize=1)
def _obstacles(node_id: str, moment: corrections.Moment, target_mm: tuple[float, ...]) -> Obstacles:
    copy = EarNode(slicer.mrmlScene.GetNodeByID(node_id)).copy_where_it_was_made()
    masks = masks_of(corrections.stored_ear(copy).segments.labels)
    return Obstacles.of({each: surface_mm(mask) for each, mask in masks.items()}, np.array(target_mm))
