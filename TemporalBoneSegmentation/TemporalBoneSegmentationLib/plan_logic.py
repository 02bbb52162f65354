"""Plan an ear as it has been corrected, and move the drill's entry."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import slicer

from temporalbone.errors import UserError
from temporalbone.imaging.geometry import RAS_TO_LPS, apply
from temporalbone.imaging.masks import split_labels, surface_mm
from temporalbone.options import DeviceChoice
from temporalbone.planning.clearance import Obstacles
from temporalbone.structures import BY_LABEL
from temporalbone.tasks import ADDED, TaskName

from . import corrections
from .ear_nodes import EarNode, add_segments, ear_of
from .review_logic import write_where_it_was_made
from .task import Task, TaskHost

_ENTRY_DEPTHS_MM = (5, 80)


class PlanLogic(TaskHost):
    """The part of `TemporalBoneSegmentationLogic` for planning. Points are in RAS, before any transform."""

    def start_planning(self, ear: Any, device: DeviceChoice = "auto") -> Task:
        """Add the further structures, the checklist and the plan to an ear's node, which is the result."""
        moment = corrections.moment_of(ear_of(ear))

        def prepare(folder: Path) -> dict[str, Any]:
            write_where_it_was_made(EarNode(ear), folder)
            return {"task": TaskName.PLAN, "device": device}

        def collect(folder: Path, entry: dict[str, Any]) -> Any:
            if corrections.moment_of(ear_of(ear)) != moment:
                raise UserError("The ear was edited while it was being planned. Click Plan again.")
            if (folder / ADDED).exists():
                add_segments(EarNode(ear), folder / ADDED)
            EarNode(ear).take(entry)
            corrections.note_judged(EarNode(ear))
            return ear

        return self._launch(prepare, collect)

    def clearances_mm(self, ear: Any, entry_ras_mm: Sequence[float]) -> dict[str, float]:
        """By structure, for a drill from that entry to the round window. Only the first call after an edit is slow."""
        target_mm = tuple(_path_of(EarNode(ear))["target_lps_mm"])
        obstacles = _obstacles(ear.GetID(), corrections.moment_of(EarNode(ear)), target_mm)
        return {each.name: value for each, value in obstacles.clearances_mm(apply(RAS_TO_LPS, entry_ras_mm)).items()}

    def choose_entry(self, ear: Any, entry_ras_mm: Sequence[float] | None) -> None:
        """Keep an entry with the ear, or with None go back to the best one. `start_rechecking` then judges the path."""
        node = EarNode(ear)
        chosen_mm = None
        if entry_ras_mm is not None:
            entry_mm = apply(RAS_TO_LPS, entry_ras_mm)
            low, high = _ENTRY_DEPTHS_MM
            if not low <= np.linalg.norm(entry_mm - _path_of(node)["target_lps_mm"]) <= high:
                raise UserError(f"The entry must lie {low} to {high} mm from the round window.")
            chosen_mm = apply(np.linalg.inv(node.entry["atlas_to_lps"]), entry_mm).round(3).tolist()
        node.take({"chosen_entry_mm": chosen_mm})


def _path_of(ear: EarNode) -> dict[str, Any]:
    if not (path := (ear.entry["implant"] or {}).get("path")):
        raise UserError("This ear has no path. Plan it first.")
    return dict(path)


@lru_cache(maxsize=1)
def _obstacles(node_id: str, moment: corrections.Moment, target_mm: tuple[float, ...]) -> Obstacles:
    masks = split_labels(corrections.stored_now(EarNode(slicer.mrmlScene.GetNodeByID(node_id))).segments.labels)
    return Obstacles.of({BY_LABEL[label]: surface_mm(mask) for label, mask in masks.items()}, np.array(target_mm))
