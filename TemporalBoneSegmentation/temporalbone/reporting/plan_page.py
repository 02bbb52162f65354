"""A planned ear's part of `report.html`."""

from collections.abc import Iterable, Iterator
from html import escape

import numpy as np

from ..ear import Ear
from ..imaging.geometry import apply
from . import pictures, plan_text
from .embedding import figure_of
from .implant_plot import implant_plot
from .plan_text import Part
from .report import ANSWERS, assessment_of

ANSWER_STYLES = {True: "not", None: "check", False: ""}
_PLACE_MM = 24


def plan_of(ear: Ear) -> str:
    entry = assessment_of(ear)
    return "".join([*_checklist(ear, entry), *_implant(ear, entry)])


def _checklist(ear: Ear, entry: Part) -> Iterator[str]:
    findings = {name: finding for name, finding in ear.findings.items() if finding.criterion}
    yield f"<h3>Pre-operative checklist, {ear.pose.side} ear</h3><table><tr><th>Finding<th>Number<th>Answer<th>Evidence"
    for name, finding in findings.items():
        stored = entry["findings"][name]
        yield f"<tr><td>{escape(name)}<td>{escape(plan_text.number_of(stored))}"
        yield f'<td class="{ANSWER_STYLES[finding.present]}">{ANSWERS[finding.present]}'
        yield f"<td>{escape(finding.reason)} <small>{escape(plan_text.threshold_of(stored))}</small>"
    yield '</table><div class="pictures even">'
    for name, finding in findings.items():
        if finding.criterion and finding.place_mm is not None:
            place_mm = apply(ear.pose.atlas_to_patient, finding.place_mm)
            picture = pictures.place_slice(ear, place_mm, finding.criterion.plane, _PLACE_MM)
            yield figure_of(f"{name.capitalize()}: {ANSWERS[finding.present]}", picture)
    yield "</div>"


def _implant(ear: Ear, entry: Part) -> Iterator[str]:
    implant = entry["implant"]
    yield f"<h3>Implant, {ear.pose.side} ear</h3>"
    yield from (f"<p>{escape(line)}</p>" for line in plan_text.summary_of(entry))
    if electrode := entry["electrode"]:
        picture = pictures.electrode_picture(ear, np.array(electrode["line_lps_mm"]))
        yield f'<div class="pictures even wide">{figure_of("The electrode, along the modiolus", picture)}</div>'
    if implant["arrays"]:
        yield _table(plan_text.ARRAY_HEADINGS, (plan_text.array_cells(*each) for each in implant["arrays"].items()))
        yield figure_of("A dot for each contact, and a band where the deepest may lie", implant_plot(implant))
    if path := implant["path"]:
        yield f'<h3>The way in, {ear.pose.side} ear</h3><p class="{"" if path["feasible"] else "warning"}">'
        yield f"{escape(plan_text.verdict_on(path))} {escape(plan_text.course_of(path))}</p>"
        rows = (
            (name, f"{value:.2f}", f"{path['needed_mm'][name]:.2f}") for name, value in path["clearance_mm"].items()
        )
        yield _table(("Structure", "Clearance, mm", "Needed, mm"), rows)
        views = pictures.path_slices(
            ear, np.array(path["entry_lps_mm"]), np.array(path["target_lps_mm"]), path["drill_mm"]
        )
        yield f'<div class="pictures even wide">{"".join(figure_of(*view) for view in views)}</div>'
    yield f"<p>{escape(plan_text.CAVEAT)}</p>"


def _table(headings: Iterable[str], rows: Iterable[Iterable[str]]) -> str:
    head = "".join(f"<th>{escape(heading)}" for heading in headings)
    body = "".join("<tr>" + "".join(f"<td>{escape(cell)}" for cell in row) for row in rows)
    return f'<table class="plain"><tr>{head}{body}</table>'
