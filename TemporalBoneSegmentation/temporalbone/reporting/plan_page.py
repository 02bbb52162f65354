"""A planned ear's part of `report.html`."""

from collections.abc import Iterator
from html import escape

from . import plan_text
from .embedding import table_of
from .gallery import ARRAYS, ELECTRODE, PATH
from .shown import Shown, answer_html


def plan_of(ear: Shown) -> Iterator[str]:
    yield from _checklist(ear)
    yield from _implant(ear)
    yield from _way_in(ear)
    yield f"<p><small>{escape(plan_text.CAVEAT)}</small></p>"


def _checklist(ear: Shown) -> Iterator[str]:
    findings = {name: finding for name, finding in ear.entry["findings"].items() if "threshold" in finding}
    yield f'<h2>{ear.title}: pre-operative checklist</h2><div class="flags">'
    for name, finding in findings.items():
        number = plan_text.number_of(finding)
        yield f"<div>{ear.figures.html(name)}"
        yield f"<p><b>{escape(name)}</b>: {answer_html(finding)} {escape(number and f'({number})')}<br>"
        yield f"{escape(finding['reason'])} <small>{escape(plan_text.threshold_of(finding))}</small></p></div>"
    yield "</div>"


def _implant(ear: Shown) -> Iterator[str]:
    arrays = ear.entry["implant"]["arrays"]
    yield f"<h2>{ear.title}: implant</h2>"
    yield from (f"<p>{escape(line)}</p>" for line in plan_text.summary_of(ear.entry))
    yield f'<div class="columns">{ear.figures.html(ELECTRODE)}'
    if arrays:
        yield table_of(plan_text.ARRAY_HEADINGS, (plan_text.array_cells(*each) for each in arrays.items()))
    yield f"{ear.figures.html(ARRAYS)}</div>"


def _way_in(ear: Shown) -> Iterator[str]:
    if path := ear.entry["implant"]["path"]:
        yield f'<h3>{ear.title}: the way in</h3><p class="{"" if path["feasible"] else "warning"}">'
        yield f'{escape(plan_text.verdict_on(path))} {escape(plan_text.course_of(path))}</p><div class="columns">'
        rows = (
            (name, f"{value:.2f}", f"{path['needed_mm'][name]:.2f}") for name, value in path["clearance_mm"].items()
        )
        yield table_of(("Structure", "Clearance, mm", "Needed, mm"), rows)
        yield f'<div class="pair">{"".join(map(ear.figures.html, PATH))}</div></div>'
