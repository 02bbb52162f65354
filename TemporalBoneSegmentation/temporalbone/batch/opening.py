"""Find the scan of a batch's case again."""

from pathlib import Path

from ..errors import UserError
from ..results.folder import read_report
from ..scans.reading import read_scan, series_to_reopen
from ..scans.scan import Scan
from ..structures import Side
from .listing import inputs_of, read_rows


def scan_of_case(folder: Path, side: Side) -> Scan:
    """The series that an ear was taken from."""
    scan = inputs_of(read_rows(folder.parent)).get(folder.name)
    if scan is None or not scan.exists():
        raise UserError(
            "The scan of this case is not where summary.csv has it. Run the batch again on the scans, "
            "which finds them by their content."
        )
    return read_scan(scan, series_to_reopen(scan, read_report(folder).ears[side].series))
