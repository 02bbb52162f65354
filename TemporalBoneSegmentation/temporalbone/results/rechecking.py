"""Bring a result's reports up to date with its segmentations, as the user has edited them."""

import shutil
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from os import PathLike
from pathlib import Path

from ..errors import AlreadyThereError
from ..scans.scan import Scan
from ..structures import SIDES, Side
from ..support.files import digest_of_file, replacing
from .folder import REPORT, check_destination, read_report, rewrite_reports, save_report
from .record import checked_label
from .reopening import Marks, is_in, reopen
from .result import EarResult


def recheck(
    folder: str | PathLike[str],
    source: str | PathLike[str] | Scan,
    series: str | None = None,
    sides: tuple[Side, ...] = SIDES,
    marks: Marks | None = None,
    label: str | None = None,
) -> list[EarResult]:
    """No segmentation is written to. What the report says of the model's own work stays as it is."""
    folder = Path(folder)
    report = read_report(folder)
    if label is not None:
        report = replace(report, label=checked_label(label))
    check_destination(folder, overwrite=True)
    results = reopen(folder, source if isinstance(source, Scan) else Path(source), sides, series, marks)
    rewrite_reports(folder, report, results)
    return results


def copy_rechecked(folder: Path, scan: Scan, sides: Sequence[Side], copy: Path) -> list[EarResult]:
    """Copy the ears of a result that lie in a scan, and judge them afresh. The original is only read."""
    report = read_report(folder)
    records = {side: record for side, record in report.ears.items() if side in sides}
    # A result's two ears may come from two series, of which only one is at hand.
    in_scan = {side: record for side, record in records.items() if is_in(record, scan)} or records
    copy.mkdir()
    for side in in_scan:
        with suppress(FileNotFoundError):  # Opening it says what is missing.
            shutil.copyfile(folder / f"{side}.seg.nrrd", copy / f"{side}.seg.nrrd")
    save_report(copy / REPORT, replace(report, ears=in_scan))
    results = reopen(copy, scan, tuple(sides))
    judged = in_scan | {each.ear.side: each.record for each in results}
    save_report(copy / REPORT, replace(report, ears=judged))
    return results


def save_back(result: EarResult, segmentation: Path, folder: Path, opened_sha256: str | None) -> None:
    """Put a corrected ear, and the file that it was read from, in their place in a result folder.

    The segmentation there is replaced only if it still has the digest that it was opened with, or if none is given.
    """
    report = read_report(folder)
    check_destination(folder, overwrite=True)
    target = folder / f"{result.ear.side}.seg.nrrd"
    if opened_sha256 and target.exists() and digest_of_file(target) != opened_sha256:
        raise AlreadyThereError(f"The folder's {target.name} has been changed since it was opened here.")
    with replacing(target) as path:
        shutil.copyfile(segmentation, path)
    rewrite_reports(folder, report, [result])
