"""One case of a batch, as a worker runs it."""

import shutil
import threading
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from ..errors import UserError, explain
from ..imaging.geometry import Array
from ..models.catalogue import NAMED, model_folder
from ..models.files import WEIGHTS_FILE
from ..options import Options
from ..results.edits import holds_work, stored_ears
from ..results.folder import REPORT, check_destination, read_report, write_result
from ..results.rechecking import recheck
from ..results.record import RecordedOptions, Report
from ..support.files import digest_of_file, move, staging_folder
from .cases import BatchCase
from .register import Record

if TYPE_CHECKING:
    from ..pipeline import Segmenter

_ONE_CASE_AT_A_TIME = threading.Lock()


@dataclass(frozen=True)
class Outcome:
    case: BatchCase
    report: Report | None = None
    record: Record | None = None
    failure: str = ""


@dataclass(frozen=True, eq=False)
class Job:
    output: Path
    options: Options
    landmarks_mm: dict[str, Array] | None = None
    series: str | None = None
    overwrite: bool = False

    @cached_property
    def weights_sha256(self) -> str | None:
        path = model_folder(self.options.model) / WEIGHTS_FILE
        return digest_of_file(path) if path.is_file() else None

    def finished(self, case: BatchCase) -> Outcome | None:
        """The outcome of an earlier run, unless the case is still to be segmented, or to be judged after an edit."""
        try:
            report = self._report_to_keep(case)
            if report is None or any(ear.out_of_date for ear in stored_ears(self.output / case.id, report).values()):
                return None
            return Outcome(case, report, case.record or case.record_of(report))
        except Exception as error:
            return Outcome(case, failure=explain(error))

    def __call__(self, case: BatchCase) -> Outcome:
        try:
            with _ONE_CASE_AT_A_TIME:
                if outcome := self.finished(case):
                    return outcome
                return self._recheck(case) if self._report_to_keep(case) else self._segment(case)
        except Exception as error:
            return Outcome(case, failure=explain(error))

    def _report_to_keep(self, case: BatchCase) -> Report | None:
        """The earlier report, or None if the case is to be segmented. One that cannot be kept or redone is refused."""
        folder = self.output / case.id
        if self.overwrite or not (folder / REPORT).exists():
            return None
        report = read_report(folder)
        if difference := self._difference(case, report):
            raise UserError(
                f"Its earlier result was made with {difference}. Choose another folder, or use --overwrite."
            )
        missing = [name for side in report.ears if not (folder / (name := f"{side}.seg.nrrd")).is_file()]
        if missing and holds_work(folder):
            raise UserError(
                f"Its {missing[0]} has been deleted, and the other ear holds your work. "
                "Restore the file, or move the case's folder away to have both ears segmented again."
            )
        return None if missing else report

    def _difference(self, case: BatchCase, report: Report) -> str:
        """A named model's weights change with a release. That is only noted, so that an update stops no batch."""
        if report.options != RecordedOptions.of(self.options):
            return "other options"
        if self.options.model not in NAMED and report.weights_sha256 not in (None, self.weights_sha256):
            return "other weights"
        if case.content and case.record:
            chosen = case.content.chosen_series
            differs = case.record.digests != [case.content.digests[chosen]] if chosen else case.record.series_was_chosen
            if differs:
                return "another --series"
        return ""

    def _recheck(self, case: BatchCase) -> Outcome:
        recheck(self.output / case.id, case.scan, self.series)
        report = read_report(self.output / case.id)
        return Outcome(case, report, case.record or case.record_of(report))

    def _segment(self, case: BatchCase) -> Outcome:
        folder = self.output / case.id
        overwrite = self.overwrite or (folder / REPORT).exists()
        check_destination(folder, overwrite)
        result = _segmenter(self.options, self.weights_sha256).segment(case.scan, self.landmarks_mm, self.series)
        if folder.exists():
            write_result(result, folder, overwrite)
        else:  # The folder appears whole, so a killed worker leaves nothing that blocks the next try.
            for stale in self.output.glob(f".{case.id}.*"):
                shutil.rmtree(stale, ignore_errors=True)
            with staging_folder(self.output, case.id) as staging:
                write_result(result, staging / case.id)
                move(staging / case.id, folder)
        report = read_report(folder)
        return Outcome(case, report, case.record_of(report))


@lru_cache(maxsize=1)
def _segmenter(options: Options, weights_sha256: str | None) -> "Segmenter":
    """A cluster's worker outlives a batch, and the model's folder may hold other weights by the next."""
    from ..pipeline import Segmenter

    return Segmenter(options)
