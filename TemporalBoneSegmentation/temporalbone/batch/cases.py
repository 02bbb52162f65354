"""Give each scan of a batch its case: the folder that an earlier run made for the same content, or a new one."""

import hashlib
import os
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from ..errors import UserError
from ..results.edits import holds_work
from ..results.folder import REPORT
from ..results.record import Report
from ..scans.content import Content, content_of
from .register import Record
from .unregistered import Unregistered


@dataclass(frozen=True, eq=False)
class BatchCase:
    scan: Path
    id: str
    """The name of its result folder. It does not show the scan's name."""
    content: Content | None = None
    """It is None if the scan cannot be read."""
    record: Record | None = None
    """What is known of its earlier result."""
    copies: tuple[Path, ...] = ()
    """Further inputs that hold the same scan."""
    twins: Mapping[str, Record] = field(default_factory=dict)
    """Unedited folders of the same scan, from format 1. They stay, but are not listed."""

    def record_of(self, report: Report) -> Record | None:
        """The register's entry for a result that was just made of this case."""
        if self.content is None:
            return None
        digests = self.content.digests
        used = {digests[ear.series] for ear in report.ears.values() if ear.series in digests}
        return Record(sorted(used or digests.values()), self.content.chosen_series is not None)


def identify(
    scans: list[Path], output: Path, series: str | None, records: Mapping[str, Record], inputs: Mapping[str, Path]
) -> list[BatchCase]:
    """`records` and `inputs` are those of the earlier cases, from the register and the summary."""
    records = {case: record for case, record in records.items() if (output / case / REPORT).exists()}
    unregistered = Unregistered(output, records.keys(), inputs)
    cases: dict[str, BatchCase] = {}
    for scan in scans:
        try:
            content = content_of(scan, series)
        except (UserError, OSError):  # Running it gives the cause.
            found = [BatchCase(scan, _name_from(hashlib.sha256(os.fsencode(scan)).hexdigest()))]
        else:
            if not any(record.is_of(content) for record in records.values()):
                records |= unregistered.claim(scan, content)
            found = _cases_of(scan, content, output, records)
        for case in found:
            first = cases.get(case.id)
            cases[case.id] = replace(first, copies=(*first.copies, scan)) if first else case
    return list(cases.values())


def _cases_of(scan: Path, content: Content, output: Path, records: Mapping[str, Record]) -> list[BatchCase]:
    """A scan has one case, unless a person has worked on several twins."""
    earlier = {case: record for case, record in records.items() if record.is_of(content)}
    if not earlier:
        return [BatchCase(scan, _name_from(content.digest), content)]
    kept = [case for case in earlier if len(earlier) > 1 and holds_work(output / case)] or [min(earlier)]
    twins = {case: record for case, record in earlier.items() if case not in kept}
    return [BatchCase(scan, case, content, earlier[case], twins=twins) for case in kept]


def _name_from(digest: str) -> str:
    return f"case-{digest[:12]}"
