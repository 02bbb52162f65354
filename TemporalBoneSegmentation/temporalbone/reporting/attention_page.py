"""The first part of `report.html`: the findings and flags, each with a picture of its place."""

from collections.abc import Iterator
from html import escape

from .plan_text import verdict_on
from .report import by_urgency
from .shown import Shown, answer_html, status_html


def attention_of(ear: Shown) -> Iterator[str]:
    entry = ear.entry
    findings, absent = by_urgency(entry["findings"])
    cards = [(name, answer_html(entry["findings"][name]), evidence) for name, _, evidence in findings]
    cards += [
        (name, status_html(verdict["status"]), verdict["reason"])
        for name, verdict in entry["structures"].items()
        if verdict["status"] != "good"
    ]
    yield f"<h3>{ear.title}</h3>"
    yield from (f'<p class="warning">{escape(warning)}</p>' for warning in entry["warnings"])
    yield '<div class="flags">'
    for name, status, reason in cards:
        yield f"<div>{ear.figures.html(name)}<p><b>{escape(name)}</b>: {status}<br>{escape(reason)}</p></div>"
    yield "</div>" if cards else "</div><p>No finding, and no structure is flagged.</p>"
    if flagged := [name for name, each in entry["measurements"].items() if each["status"] != "good"]:
        yield f"<p><b>Measurements to check:</b> {escape(', '.join(flagged))}.</p>"
    if (path := (entry.get("implant") or {}).get("path")) and not path["feasible"]:
        yield f'<p class="warning">{escape(verdict_on(path))}</p>'
    yield f"<p><small>{escape(absent if entry['findings'] else 'Findings were not looked for.')}</small></p>"
