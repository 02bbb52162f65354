"""Bring a result's reports up to date with its segmentations, as the user has edited them."""

import json
import shutil
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from ..ear import Ear
from ..errors import AlreadyThereError
from ..files import digest_of_file, replacing
from ..reporting.report import assessment_of, checked_label
from ..scans.scan import Scan
from ..structures import SIDES, Side, Structure
from .folder import REPORT, check_destination, read_report, rewrite_reports
from .reopening import is_in, reopen


def recheck(
    folder: Path,
    source: Path | Scan,
    series: str | None = None,
    sides: tuple[Side, ...] = SIDES,
    marks: Mapping[Structure, bool] | None = None,
    label: str | None = None,
) -> list[Ear]:
    """No segmentation is written to. What the report says of the model's own work stays as it is."""
    report = read_report(folder)
    if label is not None:
        report["label"] = checked_label(label)
    check_destination(folder, overwrite=True)
    ears = reopen(folder, source, sides, series, marks)
    for ear in ears:
        report["ears"][ear.pose.side] |= assessment_of(ear)
    rewrite_reports(folder, ears, report)
    return ears


def copy_rechecked(folder: Path, scan: Scan, sides: Sequence[Side], copy: Path) -> None:
    """Copy the ears of a result that lie in a scan, and judge them afresh. The original is only read."""
    report = read_report(folder)
    entries = {side: entry for side, entry in report["ears"].items() if side in sides}
    # A result's two ears may come from two series, of which only one is at hand.
    in_scan = {side: entry for side, entry in entries.items() if is_in(entry, scan)} or entries
    copy.mkdir()
    for side in in_scan:
        with suppress(FileNotFoundError):  # Opening it says what is missing.
            shutil.copyfile(folder / f"{side}.seg.nrrd", copy / f"{side}.seg.nrrd")
    (copy / REPORT).write_text(json.dumps(report | {"ears": in_scan}))
    for ear in reopen(copy, scan, tuple(sides)):
        in_scan[ear.pose.side] |= assessment_of(ear)
    (copy / REPORT).write_text(json.dumps(report | {"ears": in_scan}))


def save_back(corrected: Path, scan: Scan, folder: Path, opened_sha256: str | None) -> Ear:
    """Put the one ear of the result `corrected` in its place in `folder`, judged afresh.

    The segmentation there is replaced only if it still has the digest that it was opened with, or if none is given.
    """
    ((side, entry),) = read_report(corrected)["ears"].items()
    report = read_report(folder)
    check_destination(folder, overwrite=True)
    (ear,) = reopen(corrected, scan, (side,))
    target = folder / f"{side}.seg.nrrd"
    if opened_sha256 and target.exists() and digest_of_file(target) != opened_sha256:
        raise AlreadyThereError(f"The folder's {target.name} has been changed since it was opened here.")
    report["ears"][side] = entry | assessment_of(ear)
    with replacing(target) as path:
        shutil.copyfile(corrected / target.name, path)
    rewrite_reports(folder, [ear], report)
    return ear
