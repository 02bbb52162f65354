"""Bring a result's reports up to date with its segmentations, as the user has edited them."""

from pathlib import Path

from ..ear import Ear
from ..reporting.report import assessment_of
from ..scans.scan import Scan
from ..structures import SIDES
from .folder import check_destination, read_report, rewrite_reports
from .reopening import reopen


def recheck(folder: Path, source: Path | Scan, series: str | None = None) -> list[Ear]:
    """No segmentation is written to. What the report says of the model's own work stays as it is."""
    report = read_report(folder)
    check_destination(folder, overwrite=True)
    ears = reopen(folder, source, SIDES, series)
    for ear in ears:
        report["ears"][ear.pose.side] |= assessment_of(ear)
    rewrite_reports(folder, ears, report)
    return ears
