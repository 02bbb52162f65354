"""Open stored results, judge corrected ears afresh, mark them as reviewed and save them back."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from temporalbone.errors import UserError
from temporalbone.results.record import EarRecord
from temporalbone.scans.handover import Receiver
from temporalbone.structures import BY_NAME, SIDES, Side
from temporalbone.worker import requests
from temporalbone.worker.requests import RESULT

from ..child.steps import Steps, in_background
from ..child.task import Task
from ..scene import corrections, loading, volumes
from ..scene.ear_nodes import EarNode, ear_of
from ..scene.nodes import all_or_nothing
from .handing import HandingHost


class ReviewLogic(HandingHost):
    """The part of `TemporalBoneSegmentationLogic` for correcting results."""

    def start_opening(self, result: Path, volume: Any) -> Task:
        """Add a result folder's ears to the scene, on the volume that was segmented. The result is nodes by side."""
        if volume is None:
            raise UserError("Load the scan that this result was made from, and choose it as the CT.")
        scan = volumes.handover_of(volume)

        def work(folder: Path) -> Steps[dict[Side, Any]]:
            yield from self._hand_over(folder, scan)
            yield requests.Open(result, SIDES)
            nodes = yield from _read_opened(folder / RESULT, Path(result))
            return _add_opened(nodes, volume)

        return self._launch(work)

    def start_opening_case(self, case: Path, side: Side) -> Task:
        """Add an ear of a batch's case folder to the scene, with its scan. The result is the ear's node."""

        def work(folder: Path) -> Steps[Any]:
            yield requests.Open(case, (side,))
            scan = yield from in_background(partial(Receiver().scan_in, folder))
            nodes = yield from _read_opened(folder / RESULT, Path(case))
            with all_or_nothing():
                return _add_opened(nodes, volumes.add_volume(scan.volume, Path(case).name))[side]

        return self._launch(work)

    def start_rechecking(self, ear: Any) -> Task:
        """Judge an ear as it is now, and keep the statuses with its node, which is the result."""
        return self.start_marking(ear, ())

    def start_marking(self, ear: Any, structures: Sequence[str] | None = None, reviewed: bool = True) -> Task:
        """Recheck an ear, and mark the named structures, or all, as reviewed or not."""
        marks = dict.fromkeys(BY_NAME if structures is None else structures, reviewed)
        if marks.keys() - BY_NAME:
            raise UserError(f"A structure must be one of: {', '.join(BY_NAME)}.")
        node = ear_of(ear)
        moment = corrections.moment_of(node)

        def work(folder: Path) -> Steps[Any]:
            yield from self._hand_over_where_it_was_made(folder, node)
            node.take(EarRecord.from_json((yield requests.Judge(marks))))
            corrections.note_judged(node, moment)
            return ear

        return self._launch(work)

    def start_saving(self, ear: Any, overwrite: bool = False) -> Task:
        """Save an ear back into the folder that it was opened from, which is the result.

        Without `overwrite`, a segmentation that has been changed there in the meantime is not replaced.
        """
        node = ear_of(ear)
        origin = corrections.origin_of(node)
        if origin is None:
            raise UserError("This ear was not opened from a result folder. Save the scene to keep it.")
        result = Path(origin.folder)
        request = requests.Save(result, None if overwrite else origin.file_sha256)
        moment = corrections.moment_of(node)

        def work(folder: Path) -> Steps[Path]:
            saved = node.copy_where_it_was_made()
            yield from self._hand_over_where_it_was_made(folder, node)
            record = EarRecord.from_json((yield request))
            origin = yield from in_background(partial(corrections.Origin.of, result, saved, folder / RESULT))
            node.take(record)
            corrections.note_judged(node, moment)
            corrections.set_origin(node, origin)
            return result

        return self._launch(work)


def _read_opened(copy: Path, result: Path) -> Steps[dict[Side, Any]]:
    """The ears of a rechecked copy of a result, each of which knows where it came from."""
    nodes = yield from loading.read_ears(copy)
    for ear in map(EarNode, nodes.values()):
        work = partial(corrections.Origin.of, result.resolve(), ear.copy_where_it_was_made(), copy)
        corrections.set_origin(ear, (yield from in_background(work)))
    return nodes


def _add_opened(nodes: dict[Side, Any], volume: Any) -> dict[Side, Any]:
    for node in loading.add_ears(nodes, volume).values():
        corrections.note_judged(EarNode(node))
    return nodes
