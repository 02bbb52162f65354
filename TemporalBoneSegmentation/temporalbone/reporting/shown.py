"""An ear as the page shows it."""

from dataclasses import dataclass
from html import escape

from .figures import Figures
from .plan_text import Part
from .report import ANSWERS

_STYLES = {"check": "check", "not drawn": "alarm", "not measured": "alarm", "yes": "alarm", "cannot tell": "check"}


@dataclass(frozen=True, eq=False)
class Shown:
    entry: Part
    """Its part of `report.json`."""
    figures: Figures

    @property
    def title(self) -> str:
        return f"{self.figures.side.capitalize()} ear"


def status_html(status: str, text: str = "") -> str:
    return f'<span class="{_STYLES.get(status, "good")}">{escape(text or status)}</span>'


def answer_html(finding: Part) -> str:
    return status_html(ANSWERS[finding["present"]])
