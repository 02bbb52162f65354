"""`report.html`: one page that needs no other file, no script and no network."""

from collections.abc import Mapping
from html import escape
from typing import Any

from .. import __version__
from ..catalogue import caveat_of
from ..ear import Ear, Finding, Measurement
from ..structures import BY_NAME, Side
from . import pictures
from .embedding import figure_of
from .plan_page import ANSWER_STYLES, plan_of
from .report import ANSWERS, PURPOSE, status_text

_STYLE = """
body { font: 15px/1.45 system-ui, sans-serif; color: #1b1e24; max-width: 62em; margin: 2em auto; padding: 0 1em }
h1 { margin-bottom: 0 } h2 { border-bottom: 2px solid; margin-top: 1.6em }
h3 { margin-bottom: .3em; break-after: avoid }
table { border-collapse: collapse; width: 100% } tr, figure { break-inside: avoid }
th, td { text-align: left; vertical-align: top; padding: .22em .6em .22em 0; border-bottom: 1px solid #ccd }
td:not(:last-child), th { white-space: nowrap } td:last-child { width: 55% }
td:nth-child(2), th:nth-child(2) { text-align: right; padding-right: 1.4em }
i { display: inline-block; width: .8em; height: .8em; margin-right: .5em; border: 1px solid #555 }
i { print-color-adjust: exact }
.check { color: #8a4b00; font-weight: 600 } .not { color: #a3121b; font-weight: 600 }
.warning { border-left: 4px solid #c77700; padding-left: .7em }
.pictures { display: grid; grid-template-columns: repeat(6, 1fr); gap: .5em; margin-top: 1em }
figure { margin: 0; font-size: .8em } .pictures:not(.even) figure:first-child { grid-area: span 3 / span 3 }
.wide { grid-template-columns: repeat(3, 1fr) } .plain td:last-child { width: auto } small { color: #556 }
img { width: 100%; display: block }
@media print { body { font-size: 9pt; margin: 0 } section + section { break-before: page } }
"""
_URGENCY = {True: 0, None: 1, False: 2}
_LIMITS = (
    "The chorda tympani, the jugular bulb and the dura are drawn only in a planned ear. "
    "Left and right come from the scan's header: "
    "a mirrored header cannot be detected. A status of good means that no check failed, not that the outline is right. "
    "The findings were measured on simulated disease, and have met no real diseased ear."
)


def page_of(ears: list[Ear], report: Mapping[str, Any], earlier: Mapping[Side, str] | None = None) -> str:
    """`report` is the content of `report.json`. `earlier` has the sections of its ears that are not given."""
    remarks = "".join(f"<p>{escape(note)}</p>" for note in report["notes"])
    model = caveat_of(report["options"]["model"])
    if digest := report["weights_sha256"]:
        model += f" Its weights have the SHA-256 {digest}."
    by_side = {**(earlier or {}), **{ear.pose.side: _section(ear.pose.side, ear) for ear in ears}}
    sections = "".join(by_side.get(side, "") for side in report["ears"])
    return (
        f'<!DOCTYPE html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">'
        f"<title>Temporal bone report</title><style>{_STYLE}</style>"
        f"<h1>Temporal bone report</h1><p><b>{PURPOSE}</b> Made by temporalbone {__version__}.</p>{remarks}{sections}"
        f"<h2>The model and its limits</h2><p>{escape(model)}</p><p>{escape(_LIMITS)}</p></html>\n"
    )


def _section(side: Side, ear: Ear) -> str:
    warnings = "".join(f'<p class="warning">{escape(warning)}</p>' for warning in ear.warnings)
    figures = [(f"The {side} ear from the side", pictures.solid_picture(ear)), *pictures.structure_slices(ear)]
    volumes = [_structure(name, ear) for name in ear.structures]
    measurements = [_measurement(name, measurement) for name, measurement in ear.measurements.items()]
    findings = [
        _finding(name, ear.findings[name])
        for name in sorted(ear.findings, key=lambda name: _URGENCY[ear.findings[name].present])
        if ear.findings[name].present or not ear.findings[name].criterion
    ]
    return (
        f"<section><h2>{side.capitalize()} ear</h2>"
        f"<table><tr><th>Finding<th>Answer<th>Evidence{''.join(findings)}</table>{warnings}"
        f"<h3>Structures, {side} ear</h3>{_table('Structure', 'Volume, mm³', volumes)}"
        f'<div class="pictures">{"".join(figure_of(*figure) for figure in figures)}</div>'
        f"<h3>Measurements, {side} ear</h3>"
        f"{_table('Measurement', 'Value ± error (normal range)', measurements)}"
        f"{plan_of(ear) if ear.plan else ''}</section>"
    )


def _structure(name: str, ear: Ear) -> str:
    verdict = ear.structures[name]
    status = status_text(verdict.status, BY_NAME[name] in ear.edited, verdict.reviewed)
    return _row(_swatch(name) + escape(name), _number(verdict.volume_mm3 or None), status, verdict.reason)


def _finding(name: str, finding: Finding) -> str:
    style = ANSWER_STYLES[finding.present]
    return f'<tr><td>{escape(name)}<td class="{style}">{ANSWERS[finding.present]}<td>{escape(finding.reason)}'


def _swatch(name: str) -> str:
    return f'<i style="background: rgb({" ".join(str(round(255 * c)) for c in BY_NAME[name].colour)})"></i>'


def _table(what: str, unit: str, rows: list[str]) -> str:
    return f"<table><tr><th>{what}<th>{unit}<th>Status<th>Reason{''.join(rows)}</table>"


def _number(value: float | None) -> str:
    return "" if value is None else f"{value:.1f}"


def _measurement(name: str, measurement: Measurement) -> str:
    text = _number(measurement.value)
    if measurement.under:
        text = f"under {text}"
    elif measurement.status == "good" and measurement.error:
        text += f" ± {_number(measurement.error)}"
    text = text and f"{text} {measurement.unit}"
    if text and measurement.normal_range:
        text += f" ({' to '.join(map(_number, measurement.normal_range))})"
    return _row(escape(name), text, measurement.status, measurement.reason)


def _row(name_html: str, number: str, status: str, reason: str) -> str:
    status_cell = f'<td class="{escape(status.split()[0])}">{escape(status)}'
    return f"<tr><td>{name_html}<td>{escape(number)}{status_cell}<td>{escape(reason)}"
