"""Progress and results on the terminal."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import rich.progress
from rich.console import Console
from rich.table import Table
from rich.text import Text

from ..progress import Progress
from ..reporting import plan_text
from ..reporting.report import assessment_of, by_urgency, status_text
from ..structures import BY_NAME

if TYPE_CHECKING:
    from ..ear import Ear, Result

_COLOURS = {"good": "green", "check": "yellow", "not drawn": "red"}


def say(text: str, style: str | None = None) -> None:
    Console(soft_wrap=True).print(text, style=style, markup=False, highlight=False, emoji=False)


@contextmanager
def progress_bar() -> Iterator[Progress]:
    console = Console(stderr=True)
    with rich.progress.Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("Starting", total=1)
        yield lambda stage, share: bar.update(task, description=stage, completed=share)


def show(result: "Result") -> None:
    for ear in result.ears.values():
        show_ear(ear)
    for note in result.notes:
        say(f"Note: {note}")


def show_ear(ear: "Ear") -> None:
    say(f"{ear.pose.side.capitalize()} ear", "bold")
    lines, absent = by_urgency(assessment_of(ear)["findings"])
    for line in lines:
        say(f"{line.heading} {line.evidence}", "yellow")
    if absent:
        say(absent)
    for warning in ear.warnings:
        say(f"Warning: {warning}")
    table = Table("Structure", "Volume, mm3", "Status", "Reason")
    table.columns[1].justify = "right"
    for name, verdict in ear.structures.items():
        status = status_text(verdict.status, BY_NAME[name] in ear.edited, verdict.reviewed)
        table.add_row(name, f"{verdict.volume_mm3:.1f}", f"[{_COLOURS[verdict.status]}]{status}", verdict.reason)
    Console().print(table)
    if ear.plan:
        _show_plan(assessment_of(ear))


def _show_plan(entry: plan_text.Part) -> None:
    for line in plan_text.summary_of(entry):
        say(line)
    if arrays := entry["implant"]["arrays"]:
        table = Table(*plan_text.ARRAY_HEADINGS)
        for name, insertion in arrays.items():
            table.add_row(*map(Text, plan_text.array_cells(name, insertion)))
        Console().print(table)
    if path := entry["implant"]["path"]:
        say(f"{plan_text.verdict_on(path)} {plan_text.course_of(path)}", None if path["feasible"] else "yellow")
    say(plan_text.CAVEAT)
