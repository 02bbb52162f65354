from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Option

from ..options import Options, SideChoice
from ..structures import STRUCTURES, Structure
from . import arguments, terminal

StructureName = StrEnum("StructureName", {each.id: each.id for each in STRUCTURES})  # type: ignore[misc]


def recheck(
    result: arguments.Result,
    scan: arguments.SegmentedScan,
    side: Annotated[SideChoice, Option(help="Which ears to judge.")] = "both",
    series: arguments.SegmentedSeries = None,
    label: arguments.Label = None,
) -> None:
    """Judge and measure a result as you have edited it, and rewrite its reports. No segmentation is changed."""
    _recheck(result, scan, side, series, {}, label)


def review(
    result: arguments.Result,
    scan: arguments.SegmentedScan,
    side: Annotated[SideChoice, Option(help="Which ears you have looked at.")],
    structure: Annotated[
        list[StructureName] | None,
        Option(metavar="NAME", help="Such as facial_nerve. It may be repeated.", show_default="the whole ear"),
    ] = None,
    clear: Annotated[bool, Option("--clear", help="Take the mark away instead.")] = False,
    series: arguments.SegmentedSeries = None,
) -> None:
    """Mark outlines as reviewed. That clears the doubts about them, until they are next edited."""
    marks = {each: not clear for each in STRUCTURES if not structure or each.id in structure}
    _recheck(result, scan, side, series, marks, label=None)


def _recheck(
    result: Path, scan: Path, side: SideChoice, series: str | None, marks: dict[Structure, bool], label: str | None
) -> None:
    from ..batch.running import follow_case
    from ..results import rechecking

    for each in rechecking.recheck(result, scan, series, Options(side).sides, marks, label):
        terminal.show_ear(each.ear.side, each.record)
    follow_case(result)
