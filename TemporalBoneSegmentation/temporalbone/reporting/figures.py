"""An ear's figures in `report.html`: how they are put in, and taken out again without the scan."""

import re
from dataclasses import dataclass, field
from html import escape, unescape

from ..structures import SIDES, Side

SOLID = "3D view"
NERVE = "facial nerve, axial"
_ADDRESS = r"data:image/jpeg;base64,[\w+/=]+"


@dataclass(frozen=True)
class Figure:
    address: str
    caption: str


@dataclass(frozen=True)
class Figures:
    side: Side
    by_subject: dict[str, Figure] = field(default_factory=dict)
    viewer_json: str = ""

    def html(self, subject: str) -> str:
        """Empty if there is no such figure."""
        if (figure := self.by_subject.get(subject)) is None:
            return ""
        return (
            f'<figure><img data-ear="{self.side}" data-of="{escape(subject)}" src="{figure.address}" '
            f'alt="{escape(figure.caption)}"><figcaption>{escape(figure.caption)}</figcaption></figure>'
        )

    def viewer_html(self) -> str:
        if not self.viewer_json:
            return ""
        data = self.viewer_json.replace("<", "\\u003c")
        return f'<div class="viewer"><script type="application/json" data-ear="{self.side}">{data}</script></div>'


def figures_in(page: str) -> dict[Side, Figures]:
    return {side: _of_an_early_page(page, side) or _of_a_page(page, side) for side in SIDES}


def _of_a_page(page: str, side: Side) -> Figures:
    images = re.findall(f'<img data-ear="{side}" data-of="([^"<>]*)" src="({_ADDRESS})" alt="([^"<>]*)">', page)
    viewer = re.search(f'<script type="application/json" data-ear="{side}">([^<]*)</script>', page)
    by_subject = {unescape(subject): Figure(address, unescape(caption)) for subject, address, caption in images}
    return Figures(side, by_subject, viewer[1] if viewer else "")


def _of_an_early_page(page: str, side: Side) -> Figures | None:
    """Up to release 0.3, each ear had a section, whose first picture was the 3D view."""
    section = re.search(f"<section><h2>{side.capitalize()} ear</h2>.*?</section>", page, re.S)
    if section is None:
        return None
    found = [
        Figure(address, unescape(alt))
        for address, alt in re.findall(f'<img src="({_ADDRESS})" alt="([^"<>]*)">', section[0])
    ]
    return Figures(side, {SOLID if n == 0 else figure.caption.lower(): figure for n, figure in enumerate(found)})
