"""Read `summary.csv`, and put its ears in the order in which to review them. It needs only the standard library."""

import csv
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from ..errors import UserError
from ..structures import FACIAL_NERVE, STRUCTURES, Structure

SUMMARY = "summary.csv"
FIRST_COLUMNS = ["case", "input", "status", "reason", "side", "warnings"]
OTHER_COLUMNS = f"The folder has a {SUMMARY} with other columns. Move that file, or choose another folder."

Row = dict[str, Any]


def read_rows(output: Path) -> list[Row]:
    if not (output / SUMMARY).exists():
        return []
    with (output / SUMMARY).open(encoding="utf-8-sig", errors="replace", newline="") as file:
        reader = csv.DictReader(file, restval="")
        if list(reader.fieldnames or ())[: len(FIRST_COLUMNS)] != FIRST_COLUMNS:
            raise UserError(OTHER_COLUMNS)
        return list(reader)


def is_batch(folder: Path) -> bool:
    return (folder / SUMMARY).is_file() and any(folder.glob("case-*"))


def inputs_of(rows: Iterable[Row]) -> dict[str, Path]:
    """By case."""
    return {row["case"]: Path(row["input"]) for row in rows}


def flagged_in(row: Row) -> list[Structure]:
    return [each for each in STRUCTURES if row.get(f"{each.id}_status") not in (None, "", "good")]


def findings_in(row: Row) -> int:
    """How many are a yes."""
    return str(row.get("findings", "")).count(": yes.")


def doubtful_first(rows: Iterable[Row]) -> list[Row]:
    """The ears that have a result: those with a finding, then those with a doubtful nerve, then by their flags."""

    def order(row: Row) -> tuple[object, ...]:
        flagged = flagged_in(row)
        findings = findings_in(row)
        doubts = len(flagged) + bool(row["warnings"])
        return row.get("reviewed") == "yes", -findings, FACIAL_NERVE not in flagged, -doubts, row["case"], row["side"]

    return sorted((row for row in rows if row["status"] == "done"), key=order)


def as_text(value: object) -> object:
    """Stop a spreadsheet from taking text for a formula."""
    return f"'{value}" if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")) else value
