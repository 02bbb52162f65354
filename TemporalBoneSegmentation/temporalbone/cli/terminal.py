"""Progress and results on the terminal."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import rich.progress
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from ..assessment.records import NOTHING_TO_ATTEND_TO, as_a_sentence, not_found
from ..operations.operation import Topic
from ..structures import Side
from ..support.progress import Progress

if TYPE_CHECKING:
    from ..results.record import EarRecord
    from ..results.result import Result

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
    for side, each in result.ears.items():
        show_ear(side, each.record)
    for note in result.notes:
        say(f"Note: {note}")


def show_ear(side: Side, record: "EarRecord") -> None:
    say(f"{side.capitalize()} ear", "bold")
    for name, said in record.needing_attention.items():
        say(f"{name}: {said.answer}. {as_a_sentence(said.reason)}", "yellow")
    if not record.attention:
        say(NOTHING_TO_ATTEND_TO)
    for departure in record.departures:
        say(f"Departure: {departure.words}.")
    if record.scan_limits:
        say(record.scan_limits)
    say(not_found(record.findings))
    for warning in record.warnings:
        say(f"Warning: {warning}")
    table = Table("Structure", "Volume, mm3", "Status", "Reason")
    table.columns[1].justify = "right"
    for name, verdict in record.structures.items():
        status = f"[{_COLOURS[verdict.status]}]{record.status_text(name)}"
        table.add_row(name, f"{verdict.volume_mm3:.1f}", status, verdict.reason)
    Console().print(table)
    if record.spaces:
        Console().print(_spaces_table(record))
    for operation in record.operations:
        for topic in operation.section(record.plan_for(operation)):
            _show_topic(topic)
        say(operation.caveat)


def _spaces_table(record: "EarRecord") -> Table:
    numbers = ("Volume, mm3", "Air, %", "Soft tissue, %", "Bone, %")
    table = Table("Space", *(Column(heading, justify="right") for heading in numbers))
    for name, space in record.spaces.items():
        table.add_row(name, *space.cells)
    return table


def _show_topic(topic: Topic) -> None:
    if topic.warning:
        say(topic.warning, "yellow")
    for paragraph in topic.paragraphs:
        say(paragraph)
    if topic.rows:
        table = Table(*topic.headings)
        for row in topic.rows:
            table.add_row(*map(Text, row))
        Console().print(table)
