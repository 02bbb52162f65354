"""A result folder, written whole or not at all, and its report read back."""

import json
import os
from collections.abc import Collection
from contextlib import ExitStack, suppress
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING
from zipfile import BadZipFile

from ..errors import UserError
from ..reporting.figures import Figures, load_figures, save_figures
from ..structures import SIDES, Side
from ..support.files import replacing
from .locking import writing_to
from .migration import figures_in_page
from .record import Report
from .seg_nrrd import write_segmentation

if TYPE_CHECKING:
    from .result import EarResult, Result

REPORT = "report.json"
PAGE = "report.html"
PICTURES = "report.pictures.zip"
RESULT_FILES = (REPORT, PAGE, PICTURES, *(f"{side}.seg.nrrd" for side in SIDES))


def check_destination(folder: Path, overwrite: bool) -> None:
    nearest = next(path for path in (folder.absolute(), *folder.absolute().parents) if path.exists())
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise UserError("The output folder is a file, or cannot be written to. Choose another folder.")
    if not overwrite and any(os.path.lexists(folder / name) for name in RESULT_FILES):
        raise UserError(
            "The output folder already holds a result. Choose another folder, or replace it with --overwrite."
        )


def write_result(result: "Result", folder: str | PathLike[str], overwrite: bool = False, page: bool = True) -> None:
    """Every file is complete before any takes its place, and the report comes last: with it, a result is whole."""
    folder = Path(folder)
    check_destination(folder, overwrite)
    with writing_to(folder), ExitStack() as stack:
        check_destination(folder, overwrite)  # Another run may have ended just now.
        for name in RESULT_FILES:  # A killed run may have left one unfinished.
            for path in folder.glob(f".{name}.*.part"):
                path.unlink(missing_ok=True)
        save_report(stack.enter_context(replacing(folder / REPORT)), result.report)
        if page:
            _stage_page(stack, folder, result.report, list(result.ears.values()))
        for side, each in result.ears.items():
            whole_grid = each.ear.scan.source.volume.grid if result.options.grid == "scan" else None
            path = stack.enter_context(replacing(folder / f"{side}.seg.nrrd"))
            write_segmentation(path, each.ear.labels, side, list(each.ear.fingerprints), whole_grid)
        for name in RESULT_FILES:
            (folder / name).unlink(missing_ok=True)


def rewrite_reports(folder: Path, report: Report, results: list["EarResult"]) -> None:
    """An ear of the report that is not among the results keeps its record and its figures."""
    for each in results:
        report = report.with_ear(each.ear.side, each.record)
    with writing_to(folder), ExitStack() as stack:
        save_report(stack.enter_context(replacing(folder / REPORT)), report)
        _stage_page(stack, folder, report, results)


def _stage_page(stack: ExitStack, folder: Path, report: Report, results: list["EarResult"]) -> None:
    """The page and its pictures take their places when the stack closes."""
    from ..reporting.gallery import galleries_of  # These need torch, which reading a result does not.
    from ..reporting.page import page_of

    drawn = galleries_of(results)
    figures = {side: drawn.get(side) or read_figures(folder, side) for side in report.ears}
    save_figures(stack.enter_context(replacing(folder / PICTURES)), figures)
    stack.enter_context(replacing(folder / PAGE)).write_text(page_of(report, figures), "utf-8")


def read_figures(folder: Path, side: Side, only: Collection[str] | None = None) -> Figures:
    """A result without a page has no figures."""
    if (folder / PICTURES).is_file():
        with suppress(BadZipFile, KeyError):  # The next recheck draws them again.
            return load_figures(folder / PICTURES, side, only)
    return figures_in_page((folder / PAGE).read_text("utf-8", "replace") if (folder / PAGE).is_file() else "", side)


def save_report(path: Path, report: Report) -> None:
    path.write_text(json.dumps(report.to_json(), indent=1, allow_nan=False) + "\n", "ascii")


def read_report(folder: str | PathLike[str], name: str = REPORT) -> Report:
    """Read `report.json`, whichever release wrote it."""
    try:
        return Report.from_json(json.loads(Path(folder, name).read_bytes()))
    except FileNotFoundError as error:
        raise UserError(f"The folder holds no {REPORT}. Give a folder that 'temporalbone segment' wrote.") from error
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise UserError(f"The folder's {REPORT} is damaged. Segment the scan again.") from error
