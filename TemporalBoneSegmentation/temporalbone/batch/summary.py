"""`summary.csv`: a row for each ear, or for each case that failed. It alone names the input files."""

import csv
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import Any

from ..errors import UserError
from ..files import replacing
from ..reporting.report import by_urgency
from ..structures import BY_NAME, CORE_STRUCTURES, STRUCTURES
from .job import Outcome

SUMMARY = "summary.csv"

Row = dict[str, object]


def _columns(found: Collection[str]) -> list[str]:
    """Those of the eight structures always, and then those of each further one among the columns found."""
    listed = [each for each in STRUCTURES if each in CORE_STRUCTURES or f"{each.id}_status" in found]
    of_structures = [f"{structure.id}_{part}" for structure in listed for part in ("mm3", "status", "reason")]
    return ["case", "input", "status", "reason", "side", "warnings", *of_structures, "findings"]


def earlier_rows(output: Path) -> list[Row]:
    """The rows of earlier runs. They are kept, since nothing else says which scan a case folder belongs to."""
    if not (output / SUMMARY).exists():
        return []
    with (output / SUMMARY).open(encoding="utf-8-sig", errors="replace", newline="") as file:
        reader = csv.DictReader(file)
        found = list(reader.fieldnames or ())
        if found not in (_columns(found), _columns(found)[:-1]):  # Format 1 had no findings.
            raise UserError(
                f"The output folder has a {SUMMARY} with other columns. Move that file, or choose another folder."
            )
        return [dict(row) for row in reader]


def write_summary(output: Path, outcomes: list[Outcome], earlier: list[Row]) -> None:
    rows = [{key: as_text(value) for key, value in row.items()} for outcome in outcomes for row in _rows(outcome)]
    cases = {row["case"] for row in rows}
    inputs = {row["input"] for row in rows}
    rows += [r for r in earlier if r["case"] not in cases and (r["status"] == "done" or r["input"] not in inputs)]
    with (
        replacing(output / SUMMARY) as path,
        path.open("w", encoding="utf-8-sig", errors="replace", newline="") as file,
    ):
        columns = _columns({column for row in rows for column in row if column})
        writer = csv.DictWriter(file, columns, quoting=csv.QUOTE_NONNUMERIC, extrasaction="ignore")
        writer.writeheader()
        writer.writerows(sorted(rows, key=lambda row: str(row["input"])))


def _rows(outcome: Outcome) -> Iterator[Row]:
    case: Row = {"case": outcome.case.id, "input": str(outcome.case.scan)}
    if outcome.failure:
        yield case | {"status": "failed", "reason": outcome.failure}
    for side, ear in outcome.report.get("ears", {}).items():
        row = case | {
            "status": "done",
            "reason": " ".join(outcome.report["notes"]),
            "side": side,
            "warnings": " ".join(ear["warnings"]),
        }
        row["findings"] = _findings(ear["findings"])
        for name, verdict in ear["structures"].items():
            structure = BY_NAME[name]
            row |= {f"{structure.id}_{key.removeprefix('volume_')}": value for key, value in verdict.items()}
        yield row


def _findings(findings: Mapping[str, Any]) -> str:
    if not findings:
        return "not looked for"
    return " ".join(heading for heading, _ in by_urgency(findings)[0]) or "none"


def as_text(value: object) -> object:
    """Stop a spreadsheet from taking text for a formula."""
    return f"'{value}" if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")) else value
