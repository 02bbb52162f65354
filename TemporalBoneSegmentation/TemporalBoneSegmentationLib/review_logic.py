"""Open stored results, judge corrected ears afresh, mark them as reviewed and save them back."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from temporalbone.errors import UserError
from temporalbone.imaging.geometry import RAS_TO_LPS
from temporalbone.scans.handover import received_scan
from temporalbone.structures import BY_NAME, SIDES, Side
from temporalbone.tasks import RESULT, TaskName

from . import corrections, volumes
from .ear_nodes import EarNode, add_ears, all_or_nothing, ear_of
from .task import Task, TaskHost


class ReviewLogic(TaskHost):
    """The part of `TemporalBoneSegmentationLogic` for correcting results."""

    def start_opening(self, result: Path, volume: Any) -> Task:
        """Add a result folder's ears to the scene, on the volume that was segmented. The result is nodes by side."""

        def prepare(folder: Path) -> dict[str, Any]:
            if volume is None:
                raise UserError("Load the scan that this result was made from, and choose it as the CT.")
            volumes.handover_of(volume).save(folder)
            return {"task": TaskName.OPEN, "result": result, "sides": SIDES}

        return self._launch(prepare, lambda folder, _: _add_opened(folder, Path(result), volume))

    def start_opening_case(self, case: Path, side: Side) -> Task:
        """Add an ear of a batch's case folder to the scene, with its scan. The result is the ear's node."""

        def collect(folder: Path, answer: None) -> Any:
            with all_or_nothing():
                volume = volumes.add_volume(received_scan(folder).volume, Path(case).name)
                return _add_opened(folder, Path(case), volume)[side]

        return self._launch(lambda folder: {"task": TaskName.OPEN, "result": case, "sides": [side]}, collect)

    def start_rechecking(self, ear: Any) -> Task:
        """Judge an ear as it is now, and keep the statuses with its node, which is the result."""
        return self.start_marking(ear, ())

    def start_marking(self, ear: Any, structures: Sequence[str] | None = None, reviewed: bool = True) -> Task:
        """Recheck an ear, and mark the named structures, or all, as reviewed or not."""
        marks = dict.fromkeys(BY_NAME if structures is None else structures, reviewed)
        if marks.keys() - BY_NAME:
            raise UserError(f"A structure must be one of: {', '.join(BY_NAME)}.")

        moment = corrections.moment_of(ear_of(ear))

        def prepare(folder: Path) -> dict[str, Any]:
            write_where_it_was_made(EarNode(ear), folder)
            return {"task": TaskName.MEASURE, "marks": marks}

        def collect(folder: Path, assessment: dict[str, Any]) -> Any:
            EarNode(ear).take(assessment)
            corrections.note_judged(EarNode(ear), moment)
            return ear

        return self._launch(prepare, collect)

    def start_saving(self, ear: Any, overwrite: bool = False) -> Task:
        """Save an ear back into the folder that it was opened from, which is the result.

        Without `overwrite`, a segmentation that has been changed there in the meantime is not replaced.
        """
        origin = corrections.origin_of(ear_of(ear))
        if origin is None:
            raise UserError("This ear was not opened from a result folder. Save the scene to keep it.")
        result = Path(origin.folder)
        saved = corrections.state_of(EarNode(ear))
        moment = corrections.moment_of(EarNode(ear))

        def prepare(folder: Path) -> dict[str, Any]:
            write_where_it_was_made(EarNode(ear), folder)
            return {"task": TaskName.SAVE, "result": result, "opened_sha256": None if overwrite else origin.file_sha256}

        def collect(folder: Path, assessment: dict[str, Any]) -> Path:
            EarNode(ear).take(assessment)
            corrections.note_judged(EarNode(ear), moment)
            corrections.set_origin(EarNode(ear), result, folder / RESULT, saved.digest)
            return result

        return self._launch(prepare, collect)


def _add_opened(folder: Path, result: Path, volume: Any) -> dict[Side, Any]:
    nodes = add_ears(folder / RESULT, volume)
    for ear in map(EarNode, nodes.values()):
        corrections.set_origin(ear, result.resolve(), folder / RESULT, corrections.state_of(ear).digest)
    return nodes


def write_where_it_was_made(ear: EarNode, folder: Path) -> None:
    """The ear and its scan, free of any transform that the user has put both under since."""
    ear.write_result(folder / RESULT, in_world=False)
    hand_over_scan(ear, folder)


def hand_over_scan(ear: EarNode, folder: Path) -> None:
    volumes.handover_of(ear.scan).moved(np.linalg.inv(RAS_TO_LPS @ ear.to_world)).save(folder)
