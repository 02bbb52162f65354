"""One case of a batch, as a worker runs it."""

import json
import shutil
import tempfile
import threading
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..errors import explain
from ..imaging.geometry import Array
from ..options import Options
from ..results.folder import REPORT, check_destination, write_result
from ..results.migration import upgraded
from .cases import BatchCase

if TYPE_CHECKING:
    from ..pipeline import Segmenter

_ONE_CASE_AT_A_TIME = threading.Lock()


@dataclass(frozen=True)
class Outcome:
    case: BatchCase
    report: dict[str, Any] = field(default_factory=dict)
    failure: str = ""


@dataclass(frozen=True, eq=False)
class Job:
    output: Path
    options: Options
    landmarks_mm: dict[str, Array] | None = None
    series: str | None = None
    overwrite: bool = False

    def finished(self, case: BatchCase) -> Outcome | None:
        """The outcome of an earlier run, unless the case is still to do."""
        if self.overwrite or not (self.output / case.id / REPORT).exists():
            return None
        try:
            report = upgraded(json.loads((self.output / case.id / REPORT).read_bytes()))
            same = report["options"] == self.options.for_report()
        except (ValueError, KeyError, TypeError):
            return Outcome(
                case, failure="The report of its earlier result is damaged. Delete its folder to run it again."
            )
        if not same:
            return Outcome(
                case,
                failure="Its earlier result was made with other options. Choose another folder, or use --overwrite.",
            )
        return Outcome(case, report)

    def __call__(self, case: BatchCase) -> Outcome:
        try:
            with _ONE_CASE_AT_A_TIME:
                return self.finished(case) or self._run(case)
        except Exception as error:
            return Outcome(case, failure=explain(error))

    def _run(self, case: BatchCase) -> Outcome:
        folder = self.output / case.id
        check_destination(folder, self.overwrite)
        result = _segmenter(self.options).segment(case.scan, self.landmarks_mm, self.series)
        if folder.exists():
            write_result(result, folder, self.overwrite)
        else:  # The folder appears whole, so a killed worker leaves nothing that blocks the next try.
            for stale in self.output.glob(f".{case.id}.*"):
                shutil.rmtree(stale, ignore_errors=True)
            with tempfile.TemporaryDirectory(prefix=f".{case.id}.", dir=self.output) as staging:
                write_result(result, Path(staging, case.id))
                Path(staging, case.id).rename(folder)
        return Outcome(case, json.loads((folder / REPORT).read_bytes()))


@lru_cache(maxsize=1)
def _segmenter(options: Options) -> "Segmenter":
    from ..pipeline import Segmenter

    return Segmenter(options)
