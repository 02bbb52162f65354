"""The columns of `summary.csv`, and what a report puts in them."""

from collections.abc import Collection, Iterable, Iterator, Mapping

from ..anatomy.spaces import SPACES
from ..assessment.findings.table import FINDINGS
from ..assessment.measurements.table import METHODS
from ..assessment.records import ANSWERS, Finding, most_urgent
from ..operations.table import OPERATIONS
from ..results.record import EarRecord, Report
from ..structures import BY_NAME, CORE_STRUCTURES, STRUCTURES
from ..support.columns import column_name
from .listing import FIRST_COLUMNS, NO_ATTENTION, Row

_OUT_OF_DATE = "the ear has been edited since it was judged; run the batch again with its scan"
_OF_A_SPACE = ("mm3", "air_percent", "soft_tissue_percent", "bone_percent", "whole")


def columns(filled: Collection[str]) -> list[str]:
    """A structure for planning has its columns only if one of them is filled, and so has an operation."""
    listed = [each for each in STRUCTURES if each in CORE_STRUCTURES or f"{each.id}_status" in filled]
    names = [
        *FIRST_COLUMNS,
        *(f"{structure.id}_{part}" for structure in listed for part in ("mm3", "status", "reason")),
        "findings",
        *_measurement_columns(name for name, method in METHODS.items() if method.for_every_ear),
        *(column_name(name) for name, check in FINDINGS.items() if check.for_every_ear),
        "edited",
        "reviewed",
        *(f"{structure.id}_reviewed" for structure in listed),
        "weights_sha256",
        "copies",
        "attention",
        *(f"{column_name(space.words)}_{part}" for space in SPACES for part in _OF_A_SPACE),
    ]
    for operation in OPERATIONS.values():
        if any(name in filled for name in operation.summary_columns(filled)):
            names += _measurement_columns(operation.measurements)
            names += [column_name(name) + part for name in operation.findings for part in ("", "_value")]
            names += operation.summary_columns(filled)
    return list(dict.fromkeys(names))  # Two operations may ask for the same finding.


def _measurement_columns(names: Iterable[str]) -> list[str]:
    return [
        f"{column_name(name)}_{part}" for name in names for part in (METHODS[name].unit, "under", "status", "reason")
    ]


def rows_of(report: Report, out_of_date: Collection[str] = ()) -> Iterator[Row]:
    """A row for each ear. Of a side that is out of date, nothing is given that an edit may have changed."""
    for side, record in report.ears.items():
        row: Row = {
            "status": "done",
            "reason": " ".join(report.notes),
            "side": side,
            "warnings": " ".join(record.warnings),
            "weights_sha256": report.weights_sha256,
        }
        if side in out_of_date:
            for name in record.structures:
                row |= _cells(BY_NAME[name].id, status="check", reason=_OUT_OF_DATE)
            of_the_scan = {name: each for name, each in record.findings.items() if name not in record.checklist}
            attention = [*(name for name in record.attention if name in of_the_scan), *record.structures]
            yield row | _attention(attention) | _findings(of_the_scan) | _spaces(record) | {"reviewed": "no"}
        else:
            row |= _attention(record.attention) | _findings(record.findings) | _spaces(record)
            yield row | _structures(record) | _measurements(record) | _plans(record)


def _cells(prefix: str, **values: object) -> Row:
    return {f"{prefix}_{part}": value for part, value in values.items()}


def _attention(names: list[str]) -> Row:
    return {"attention": "; ".join(names) or NO_ATTENTION}


def _spaces(record: EarRecord) -> Row:
    row: Row = {}
    for name, each in record.spaces.items():
        values = (each.volume_mm3, each.air_percent, each.soft_tissue_percent, each.bone_percent, ANSWERS[each.whole])
        row |= _cells(column_name(name), **dict(zip(_OF_A_SPACE, values, strict=True)))
    return row


def _findings(findings: Mapping[str, Finding]) -> Row:
    headings = " ".join(f"{name}: {finding.answer}." for name, finding in most_urgent(findings).items())
    answers = {column_name(name): finding.answer for name, finding in findings.items()}
    return {"findings": headings or ("none" if findings else "not looked for"), **answers}


def _reviewed(record: EarRecord) -> str:
    marks = [verdict.reviewed for verdict in record.structures.values()]
    if all(marks):
        return "yes"
    return "partly" if any(marks) else "no"


def _structures(record: EarRecord) -> Row:
    edited = "; ".join(name for name, changed in record.edited.items() if changed)
    row: Row = {"edited": edited, "reviewed": _reviewed(record)}
    for name, each in record.structures.items():
        volume_mm3 = None if each.status == "not drawn" else each.volume_mm3
        reviewed = ANSWERS[each.reviewed]
        row |= _cells(BY_NAME[name].id, mm3=volume_mm3, status=each.status, reason=each.reason, reviewed=reviewed)
    return row


def _measurements(record: EarRecord) -> Row:
    row: Row = {}
    for name, each in record.measurements.items():
        under = None if each.value is None else ANSWERS[each.under]
        row |= _cells(column_name(name), **{each.unit: each.value}, under=under, status=each.status, reason=each.reason)
    return row


def _plans(record: EarRecord) -> Row:
    row: Row = {f"{column_name(name)}_value": finding.value for name, finding in record.checklist.items()}
    for operation in record.operations:
        row |= operation.summary_cells(record.plan_for(operation))
    return row
