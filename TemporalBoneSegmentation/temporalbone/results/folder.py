"""A result folder, written whole or not at all, and its report read back."""

import json
import os
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..errors import UserError
from ..files import replacing
from ..reporting.figures import Figures, figures_in
from ..reporting.report import FORMAT, report_of
from ..structures import BY_NAME, SIDES, Side
from .locking import writing_to
from .migration import upgraded
from .seg_nrrd import write_segmentation

if TYPE_CHECKING:
    from ..ear import Ear, Result

REPORT = "report.json"
PAGE = "report.html"
RESULT_FILES = (REPORT, PAGE, *(f"{side}.seg.nrrd" for side in SIDES))


def check_destination(folder: Path, overwrite: bool) -> None:
    nearest = next(path for path in (folder.absolute(), *folder.absolute().parents) if path.exists())
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise UserError("The output folder is a file, or cannot be written to. Choose another folder.")
    if not overwrite and any(os.path.lexists(folder / name) for name in RESULT_FILES):
        raise UserError(
            "The output folder already holds a result. Choose another folder, or replace it with --overwrite."
        )


def write_result(result: "Result", folder: Path, overwrite: bool = False, page: bool = True) -> None:
    """Every file is complete before any takes its place, and the report comes last: with it, a result is whole."""
    check_destination(folder, overwrite)
    with writing_to(folder), ExitStack() as stack:
        check_destination(folder, overwrite)  # Another run may have ended just now.
        for name in RESULT_FILES:  # What a killed run left unfinished.
            for path in folder.glob(f".{name}.*.part"):
                path.unlink(missing_ok=True)
        report = report_of(result)
        _stage_reports(stack, folder, report, _page(list(result.ears.values()), report, {}) if page else None)
        for side, ear in result.ears.items():
            path = stack.enter_context(replacing(folder / f"{side}.seg.nrrd"))
            write_segmentation(path, ear.labels, side, [BY_NAME[name] for name in ear.structures], ear.whole_grid)
        for name in RESULT_FILES:
            (folder / name).unlink(missing_ok=True)


def rewrite_reports(folder: Path, ears: list["Ear"], report: dict[str, Any]) -> None:
    """An ear that is not given keeps its figures."""
    with writing_to(folder), ExitStack() as stack:
        _stage_reports(stack, folder, report, _page(ears, report, read_figures(folder)))


def read_figures(folder: Path) -> dict[Side, Figures]:
    """Each ear's figures in the page. There are none if there is no page."""
    return figures_in((folder / PAGE).read_text("utf-8", "replace") if (folder / PAGE).is_file() else "")


def _page(ears: list["Ear"], report: dict[str, Any], earlier: dict[Side, Figures]) -> str:
    from ..reporting.page import page_of  # It needs torch, which reading a result does not.

    return page_of(ears, report, earlier)


def _stage_reports(stack: ExitStack, folder: Path, report: dict[str, Any], page: str | None) -> None:
    """They take their places when the stack closes."""
    text = json.dumps(report, indent=1, allow_nan=False)
    stack.enter_context(replacing(folder / REPORT)).write_text(text + "\n", "ascii")
    if page:
        stack.enter_context(replacing(folder / PAGE)).write_text(page, "utf-8")


def read_report(folder: Path, name: str = REPORT) -> dict[str, Any]:
    """`report.json`, with today's keys whichever release wrote it."""
    try:
        report = json.loads((folder / name).read_bytes())
        if report["format"] > FORMAT or any(ear["structures"].keys() - BY_NAME for ear in report["ears"].values()):
            raise UserError("The result comes from a newer release. Update the software to open it.")
        return upgraded(report)
    except FileNotFoundError as error:
        raise UserError(f"The folder holds no {REPORT}. Give a folder that 'temporalbone segment' wrote.") from error
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise UserError(f"The folder's {REPORT} is damaged. Segment the scan again.") from error
