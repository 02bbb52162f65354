"""From a number to yes, no or cannot tell."""

from dataclasses import dataclass, replace
from typing import Literal

from ...ear import Finding
from ...findings.checklist.limits import FINE_MM, unreadable
from ...findings.view import EarView
from ...imaging.geometry import Array


@dataclass(frozen=True, kw_only=True)
class Threshold:
    yes_if: Literal["under", "over"]
    value: float
    error: float
    """Nearer to the threshold than this, the answer is cannot tell. It grows with the slices, unless they are fine."""
    unit: str = "mm"
    thickest_mm: float
    """On thicker slices it is cannot tell, too."""

    def __str__(self) -> str:
        return f"{self.yes_if} {self.value:g} {self.unit}"

    def answer(self, view: EarView, value: float, place_mm: Array, words: str) -> Finding:
        """`words` is a sentence that gives the value."""
        finding = Finding(None, words, round(float(value), 1), place_mm)
        if cannot := unreadable(view, "place", place_mm[None], self.thickest_mm):
            return replace(finding, reason=cannot.reason, value=None)
        if abs(value - self.value) < self.error * max(1, view.survey.slices_mm(place_mm[None])[0] / FINE_MM):
            return replace(finding, reason=f"{words} That is within its error of the threshold.")
        return replace(finding, present=bool((value < self.value) == (self.yes_if == "under")))


def doubted(finding: Finding, why: str) -> Finding:
    return replace(finding, present=None, reason=f"{finding.reason} {why}")
