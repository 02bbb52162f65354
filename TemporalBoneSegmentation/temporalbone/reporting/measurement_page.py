"""The measurements in `report.html`: each defined, and drawn on both ears."""

from collections.abc import Iterator, Sequence
from html import escape

from ..findings.measurements import METHODS
from .plan_text import Part
from .shown import Shown, status_html


def measurements_of(ears: Sequence[Shown]) -> Iterator[str]:
    yield f'<div class="measurements ears-{len(ears)}">'
    for name, method in METHODS.items():
        if not any(name in ear.entry["measurements"] for ear in ears):
            continue
        low, high = method.normal_range
        yield f"<div><p><b>{escape(name)}</b><br>{escape(method.definition)} "
        yield f"<small>Normal: {low:g} to {high:g} {method.unit}. "
        yield f"Error on a fine scan: {method.error:g} {method.unit}.</small></p>"
        for ear in ears:
            measurement = ear.entry["measurements"].get(name)
            yield f"<div>{ear.figures.html(name)}<p>{ear.title}: {_reading(measurement)}</p></div>"
        yield "</div>"
    yield "</div>"


def _reading(measurement: Part | None) -> str:
    if measurement is None:
        return status_html("not measured")
    value = measurement["value"]
    text = "" if value is None else f"{'under ' * measurement['under']}{value:.1f}"
    if measurement["status"] == "good" and measurement.get("error"):
        text += f" ± {measurement['error']:.1f}"
    text = text and f"{text} {measurement['unit']}"
    return f"<b>{escape(text)}</b> {status_html(measurement['status'])} <small>{escape(measurement['reason'])}</small>"
