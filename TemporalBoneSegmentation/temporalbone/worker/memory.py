"""What the child process keeps from one request to the next: the model, one scan, and the ears that lie in it."""

import gc
from pathlib import Path

from ..anatomy.posed_scan import PosedScan
from ..options import BUNDLED, Options
from ..pipeline import Segmenter
from ..results.edits import StoredEar
from ..results.folder import read_report
from ..results.record import EarRecord
from ..results.reopening import Marks, ear_of, judged_again, posed_scan
from ..results.result import EarResult
from ..scans.handover import Receiver
from ..scans.scan import Scan
from ..structures import Side
from .requests import RESULT
from .serving import say


class Memory:
    def __init__(self) -> None:
        self._segmenter: Segmenter | None = None
        self._receiver = Receiver()
        self._ears: dict[Side, EarResult] = {}

    def segmenter(self, options: Options) -> Segmenter:
        """Only the bundled files are sure to be the same at the next task. A GPU that was given up is tried again."""
        kept = self._segmenter
        if (
            kept
            and kept.options == options
            and not kept.devices.notes
            and (options.model, options.atlas) == (BUNDLED, None)
        ):
            return kept
        self._segmenter = kept = None
        gc.collect()  # Two need not be in memory at once.
        self._segmenter = Segmenter(options)
        return self._segmenter

    def scan(self, folder: Path) -> Scan:
        """Slicer is told whose voxels are kept, and does not send them again."""
        if not self._receiver.has_the_scan_in(folder):
            self._ears.clear()
        try:
            return self._receiver.scan_in(folder)
        finally:
            say(kept_voxels=self._receiver.voxels_key)

    def keep(self, *results: EarResult) -> None:
        self._ears |= {each.ear.side: each for each in results}

    def posed_scan(self, folder: Path, side: Side, record: EarRecord) -> PosedScan:
        scan = self.scan(folder)
        kept = self._ears.get(side)
        if kept and _pose_in(kept.record) == _pose_in(record):
            return kept.ear.scan
        return posed_scan(record, scan)

    def judged(self, folder: Path, marks: Marks | None = None) -> EarResult:
        """The request's one ear. If it has not changed, all that was worked out of it before still stands."""
        ((side, record),) = read_report(folder / RESULT).ears.items()
        stored = StoredEar.read(folder / RESULT / f"{side}.seg.nrrd", side, record)
        ear = ear_of(stored, self.posed_scan(folder, side, record))
        kept = self._ears.get(side)
        if kept and kept.ear.scan is ear.scan and _is_unchanged(kept, stored):
            ear = kept.ear
        self.keep(result := judged_again(stored, ear, marks))
        return result


def _pose_in(record: EarRecord) -> tuple[object, ...]:
    return record.atlas_sha256, record.atlas_to_lps, record.atlas_fit, record.scan_voxel_mm


def _origin_in(record: EarRecord) -> tuple[object, ...]:
    return record.model_drew, record.model_unsure_of, record.inferred, record.inferred_at_mm, record.ear_canal_wall_mm


def _is_unchanged(kept: EarResult, stored: StoredEar) -> bool:
    """An ear that holds segments of the user's own is always taken afresh."""
    if kept.ear.own_segments or stored.segments.own or _origin_in(kept.record) != _origin_in(stored.record):
        return False
    return not stored.changed_since(kept.ear.fingerprints)
