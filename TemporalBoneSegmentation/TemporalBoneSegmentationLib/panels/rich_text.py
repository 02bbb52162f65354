"""What the sections that describe an ear share."""

import json
from collections.abc import Iterable
from html import escape
from typing import Any

COLOURS = {"good": "#2e8b3d", "check": "#c77700", "not drawn": "#d0342c", "out of date": "#808080"}


def offer(box: Any, choices: list[str]) -> None:
    if [box.itemText(n) for n in range(box.count)] != choices:
        box.clear()
        box.addItems(choices)


def alert(text: str) -> str:
    return f"<b style='color: {COLOURS['check']}'>{escape(text)}</b>"


def paragraphs(lines: list[str]) -> str:
    return "".join(f"<p>{line}</p>" for line in lines)


def table(rows: Iterable[Iterable[str]]) -> str:
    """The cells are HTML already."""
    lines = ("".join(f"<td>{cell}</td>" for cell in row) for row in rows)
    return f"<table cellspacing='3'>{''.join(f'<tr>{line}</tr>' for line in lines)}</table>"


def link(html: str, place_lps_mm: list[float] | None) -> str:
    """Its address is the place, as JSON."""
    return f"<a href='{json.dumps(place_lps_mm)}'>{html}</a>" if place_lps_mm else html
