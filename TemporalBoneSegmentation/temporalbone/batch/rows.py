"""The columns of `summary.csv`, and what a report puts in them."""

import re
from collections.abc import Collection, Iterator, Mapping
from typing import Any

from ..findings.checklist.table import CHECKLIST
from ..findings.measurements import METHODS
from ..planning.checklist.table import FURTHER_CHECKLIST
from ..planning.clearance import MARGINS
from ..reporting.report import ANSWERS, by_urgency
from ..structures import BY_NAME, CORE_STRUCTURES, STRUCTURES
from .listing import FIRST_COLUMNS, Row

_FEASIBLE = "path_feasible"
_OUT_OF_DATE = "the ear has been edited since it was judged; run the batch again with its scan"


def columns(found: Collection[str]) -> list[str]:
    """A further structure has its columns only if one of them is among those found, and so has the plan."""
    listed = [each for each in STRUCTURES if each in CORE_STRUCTURES or f"{each.id}_status" in found]
    return [
        *FIRST_COLUMNS,
        *(f"{structure.id}_{part}" for structure in listed for part in ("mm3", "status", "reason")),
        "findings",
        *_measurement_columns(for_planning=False),
        *map(_word, CHECKLIST),
        "edited",
        "reviewed",
        *(f"{structure.id}_reviewed" for structure in listed),
        "weights_sha256",
        "copies",
        *(_plan_columns(found) if _FEASIBLE in found else ()),
    ]


def _measurement_columns(for_planning: bool) -> list[str]:
    chosen = {name: method for name, method in METHODS.items() if method.for_planning == for_planning}
    return [
        f"{_word(name)}_{part}" for name, each in chosen.items() for part in (each.unit, "under", "status", "reason")
    ]


def _plan_columns(found: Collection[str]) -> list[str]:
    return [
        *_measurement_columns(for_planning=True),
        *(f"{_word(name)}{part}" for name in FURTHER_CHECKLIST for part in ("", "_value")),
        *("cochlear_turns", "lateral_wall_mm", "cochlea_status", _FEASIBLE, "path_reason"),
        *(f"path_clears_{structure.id}_mm" for structure in MARGINS),
        *("electrode_deg", "electrode_folded"),
        *sorted(name for name in found if name.startswith("array_")),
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
            of_the_scan = {name: each for name, each in ear["findings"].items() if name in CHECKLIST}
            yield row | _findings(of_the_scan) | {"reviewed": "no"}
        else:
            yield row | _findings(ear["findings"]) | _structures(ear) | _measurements(ear["measurements"]) | _plan(ear)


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


def _plan(ear: Mapping[str, Any]) -> Row:
    if not (implant := ear["implant"]):
        return {}
    path = implant["path"] or {"feasible": None, "reason": " ".join(implant["notes"]), "clearance_mm": {}}
    row: Row = {_FEASIBLE: ANSWERS[path["feasible"]], "path_reason": path["reason"]}
    row |= {f"path_clears_{BY_NAME[name].id}_mm": value for name, value in path["clearance_mm"].items()}
    row |= {f"{_word(name)}_value": each["value"] for name, each in ear["findings"].items() if "value" in each}
    row |= {f"array_{_word(name)}_deg": insertion["angle_deg"] for name, insertion in implant["arrays"].items()}
    if cochlea := implant["cochlea"]:
        row |= {
            "cochlear_turns": cochlea["turns"],
            "lateral_wall_mm": cochlea["wall_mm"][-1],
            "cochlea_status": cochlea["status"],
        }
    if electrode := ear["electrode"]:
        row |= {"electrode_deg": electrode["angle_deg"], "electrode_folded": ANSWERS[electrode["folded"]]}
    return row


def _findings(findings: Mapping[str, Any]) -> Row:
    headings = " ".join(line.heading for line in by_urgency(findings)[0])
    answers = {_word(name): ANSWERS[finding["present"]] for name, finding in findings.items()}
    return {"findings": headings or ("none" if findings else "not looked for"), **answers}


def _word(name: str) -> str:
    return re.sub(r"\W+", "_", name.lower())
