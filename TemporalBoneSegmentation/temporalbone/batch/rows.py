"""The columns of `summary.csv`, and what a report puts in them."""

import re
from collections.abc import Collection, Iterator, Mapping
from typing import Any

from ..findings.checklist.table import CHECKLIST
from ..findings.measurements import METHODS
from ..reporting.report import ANSWERS, by_urgency
from ..structures import BY_NAME, CORE_STRUCTURES, STRUCTURES
from .listing import FIRST_COLUMNS, Row

_OUT_OF_DATE = "the ear has been edited since it was judged; run the batch again with its scan"


def columns(found: Collection[str]) -> list[str]:
    """A further structure has its columns only if one of them is among those found."""
    listed = [each for each in STRUCTURES if each in CORE_STRUCTURES or f"{each.id}_status" in found]
    return [
        *FIRST_COLUMNS,
        *(f"{structure.id}_{part}" for structure in listed for part in ("mm3", "status", "reason")),
        "findings",
        *(
            f"{_word(name)}_{part}"
            for name, each in METHODS.items()
            for part in (each.unit, "under", "status", "reason")
        ),
        *map(_word, CHECKLIST),
        "edited",
        "reviewed",
        *(f"{structure.id}_reviewed" for structure in listed),
        "weights_sha256",
        "copies",
    ]


def rows_of(report: Mapping[str, Any], out_of_date: Collection[str] = ()) -> Iterator[Row]:
    """One for each ear. Of a side that is out of date, nothing is given that an edit may have changed."""
    for side, ear in report["ears"].items():
        row = {
            "status": "done",
            "reason": " ".join(report["notes"]),
            "side": side,
            "warnings": " ".join(ear["warnings"]),
            "weights_sha256": report["weights_sha256"],
        }
        if side in out_of_date:
            for name in ear["structures"]:
                row |= {f"{BY_NAME[name].id}_status": "check", f"{BY_NAME[name].id}_reason": _OUT_OF_DATE}
            yield row | _findings(ear["findings"]) | {"reviewed": "no"}
        else:
            yield row | _findings(ear["findings"]) | _structures(ear) | _measurements(ear["measurements"])


def _structures(ear: Mapping[str, Any]) -> Row:
    marks = [verdict["reviewed"] for verdict in ear["structures"].values()]
    row: Row = {
        "edited": "; ".join(name for name, changed in ear.get("edited", {}).items() if changed),
        "reviewed": "yes" if all(marks) else "partly" if any(marks) else "no",
    }
    for name, verdict in ear["structures"].items():
        cells = {
            "mm3": None if verdict["status"] == "not drawn" else verdict["volume_mm3"],
            "status": verdict["status"],
            "reason": verdict["reason"],
            "reviewed": ANSWERS[verdict["reviewed"]],
        }
        row |= {f"{BY_NAME[name].id}_{part}": value for part, value in cells.items()}
    return row


def _measurements(measurements: Mapping[str, Any]) -> Row:
    row: Row = {}
    for name, measurement in measurements.items():
        cells = {
            measurement["unit"]: measurement["value"],
            "under": None if measurement["value"] is None else ANSWERS[measurement["under"]],
            "status": measurement["status"],
            "reason": measurement["reason"],
        }
        row |= {f"{_word(name)}_{part}": value for part, value in cells.items()}
    return row


def _findings(findings: Mapping[str, Any]) -> Row:
    headings = " ".join(heading for heading, _ in by_urgency(findings)[0])
    answers = {_word(name): ANSWERS[finding["present"]] for name, finding in findings.items()}
    return {"findings": headings or ("none" if findings else "not looked for"), **answers}


def _word(name: str) -> str:
    return re.sub(r"\W+", "_", name.lower())
