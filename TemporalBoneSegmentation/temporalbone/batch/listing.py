"""Read `summary.csv`, and put its ears in the order in which to review them. It needs only the standard library."""

import csv
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..assessment.names import FindingName
from ..assessment.records import ANSWERS
from ..errors import UserError
from ..structures import FACIAL_NERVE, STRUCTURES, Side, Structure
from ..support.columns import column_name

SUMMARY = "summary.csv"
FIRST_COLUMNS = ["case", "input", "status", "reason", "side", "warnings"]
NO_ATTENTION = "none"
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
    """Each case's input."""
    return {row["case"]: Path(row["input"]) for row in rows}


@dataclass(frozen=True)
class ListedEar:
    """The row of an ear that has a result."""

    row: Row

    @property
    def case(self) -> str:
        return str(self.row["case"])

    @property
    def side(self) -> Side:
        return "left" if self.row["side"] == "left" else "right"

    @property
    def is_reviewed(self) -> bool:
        return self.row.get("reviewed") == ANSWERS[True]

    @property
    def weights_sha256(self) -> str:
        return self.row.get("weights_sha256") or ""

    @property
    def findings(self) -> list[FindingName]:
        """The findings that are a yes."""
        return [name for name in FindingName if self.row.get(column_name(name)) == ANSWERS[True]]

    @property
    def flagged(self) -> list[Structure]:
        return [each for each in STRUCTURES if self.row.get(f"{each.id}_status") not in (None, "", "good")]

    @property
    def doubts(self) -> dict[str, str]:
        """The answer or the status of each finding that is not a no, and of each structure that is not good."""
        answers = {str(name): self.row.get(column_name(name)) for name in FindingName}
        doubtful = {name: answer for name, answer in answers.items() if answer in (ANSWERS[True], ANSWERS[None])}
        return doubtful | {each.name: self.row[f"{each.id}_status"] for each in self.flagged}

    @property
    def attention(self) -> list[str]:
        """A row of a release that had no such column does not tell the scan's limits from the ear's own doubts."""
        if not (listed := self.row.get("attention")):
            return list(self.doubts)
        return [name for name in listed.split("; ") if name in self.doubts]


def doubtful_first(rows: Iterable[Row]) -> list[ListedEar]:
    """The ears that have a result: those with a finding, then those with a doubtful nerve, then by other doubts."""

    def order(ear: ListedEar) -> tuple[object, ...]:
        doubts = len(ear.attention) + bool(ear.row["warnings"])
        return ear.is_reviewed, -len(ear.findings), FACIAL_NERVE.name not in ear.attention, -doubts, ear.case, ear.side

    return sorted((ListedEar(row) for row in rows if row["status"] == "done"), key=order)
