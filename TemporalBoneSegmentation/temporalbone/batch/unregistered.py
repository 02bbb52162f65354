"""Match scans to the case folders that the register lacks. Format 1 had no register, and stored no digest of a scan."""

import hashlib
import os
from collections.abc import Collection, Mapping
from contextlib import suppress
from functools import lru_cache, partial
from pathlib import Path

from ..errors import UserError
from ..results.folder import REPORT, read_report
from ..results.reopening import misfit
from ..scans.content import Content
from ..scans.reading import read_scan
from .register import Record

# This is the report's rounding. Another scan, even of the same person, lies differently and fits the pose far worse.
_SAME_SCAN_FIT = 0.001


class Unregistered:
    def __init__(self, output: Path, registered: Collection[str], inputs: Mapping[str, Path]) -> None:
        self.output = output
        self.inputs = inputs
        self.reports = {}
        for path in sorted(output.glob(f"case-*/{REPORT}")):
            if path.parent.name not in registered:
                with suppress(UserError):
                    self.reports[path.parent.name] = read_report(path.parent)

    def claim(self, scan: Path, content: Content) -> dict[str, Record]:
        """The cases that were made from a scan. There may be several, since format 1 made one at each touch."""
        name = _format_1_name(scan, self.output)
        read = lru_cache(1)(partial(read_scan, scan))
        claimed = {}
        for case, report in self.reports.items():
            ears = report.ears.values()
            if any(ear.series not in content.digests for ear in ears):
                continue
            with suppress(UserError):
                if case == name or (
                    self._may_come_from(case, scan)
                    and all(misfit(ear, read(ear.series)) <= _SAME_SCAN_FIT for ear in ears)
                ):
                    claimed[case] = Record(sorted({content.digests[ear.series] for ear in ears}))
        for case in claimed:
            del self.reports[case]
        return claimed

    def _may_come_from(self, case: str, scan: Path) -> bool:
        """Whether the case's input was this scan or a folder above it, or is unknown or gone."""
        earlier = self.inputs.get(case)
        return earlier is None or scan.is_relative_to(earlier) or not earlier.exists()


def _format_1_name(scan: Path, output: Path) -> str:
    """Format 1 named a case after its scan's path, size and time of change."""
    files = [path for path in scan.rglob("*") if output not in path.parents] if scan.is_dir() else [scan]
    stats = [path.stat() for path in files if path.is_file() and not path.name.startswith(".")]
    state = f"{sum(stat.st_size for stat in stats)} {max((int(stat.st_mtime) for stat in stats), default=0)}"
    return "case-" + hashlib.sha256(os.fsencode(scan) + state.encode()).hexdigest()[:12]
