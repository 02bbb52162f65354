"""Yes, no or cannot tell: from a number, and from what the scan can show."""

from dataclasses import dataclass, field, replace
from typing import Literal

from ...anatomy.ear import Ear
from ...anatomy.posed_scan import is_over
from ...imaging.geometry import Array
from ...structures import INNER_EAR

FINE_MM = 0.8  # On thicker slices, partial volume makes a narrow lumen look like bone and thin bone like none. A guess.
CHOSEN_IN_SIMULATION = "this project's, chosen on simulated disease"
_LEAST_LABYRINTH_MM3 = 30.0  # A guess, far under the 140 to 265 mm³ of the 73 real labyrinths.
_LEAST_SHARE_IN_VIEW = 0.9  # The scan must hold this share of the part that is read. A guess.
_BESIDE_A_BREAK_MM = 0.5  # A part this near to a break in the image cannot be read. A guess.


@dataclass(frozen=True)
class Answer:
    present: bool | None
    """None means that the scan cannot tell."""
    reason: str
    value: float | None = None
    place_mm: Array | None = field(default=None, compare=False)
    """It lies in the atlas frame."""
    of_the_scan: bool = False
    """It is cannot tell, as it would be for a healthy ear that was scanned in the same way."""

    def doubted(self, why: str, of_the_scan: bool = False) -> "Answer":
        """A yes that is doubted is never the scan's alone, since a healthy ear would have had a no."""
        is_usual = self.of_the_scan if self.present is None else of_the_scan and not self.present
        return replace(self, present=None, reason=f"{self.reason} {why}", of_the_scan=is_usual)


@dataclass(frozen=True, kw_only=True)
class Threshold:
    """The number by which a finding is told."""

    yes_if: Literal["under", "over"]
    value: float
    unit: str = "mm"
    of_what: str
    """These words follow the value and its unit."""
    source: str
    error: float
    """Nearer to the threshold than this, the answer is cannot tell. docs/planning-errors.md has the measured ones."""
    worst_error: float = 0.0
    """This is the error where an outline that the finding leans on is flagged."""
    thickest_mm: float
    """On thicker slices, the answer is cannot tell. It is a guess, unless a comment beside it says otherwise."""

    def __str__(self) -> str:
        return " ".join(filter(None, [self.yes_if, f"{self.value:g}", self.unit, self.of_what]))

    @property
    def clear_value(self) -> float:
        """Beyond this value the answer is a no."""
        return self.value + self.error if self.yes_if == "under" else self.value - self.error

    def answer(self, ear: Ear, value: float, place_mm: Array, words: str) -> Answer:
        """`words` is a sentence that gives the value. The error grows with the slices, unless they are fine."""
        answer = Answer(None, words, round(float(value), 1), place_mm)
        if cannot := unreadable(ear, "place", place_mm[None], self.thickest_mm):
            return replace(cannot, place_mm=place_mm)
        if abs(value - self.value) < self.error * max(1, ear.scan.slices_mm(place_mm[None])[0] / FINE_MM):
            return answer.doubted("That is within its error of the threshold.")
        return replace(answer, present=bool((value < self.value) == (self.yes_if == "under")))


def unreadable(ear: Ear, part: str, points_mm: Array, thickest_mm: float) -> Answer | None:
    """The answer is cannot tell, with the reason, if the scan does not show a part well enough."""
    scan = ear.scan
    if scan.field.contains(points_mm).mean() < _LEAST_SHARE_IN_VIEW:
        return Answer(None, f"The scan does not hold all of the {part}.", of_the_scan=True)
    if any(slab.meets(points_mm, _BESIDE_A_BREAK_MM) for slab in scan.breaks):
        return Answer(None, f"The image is broken between slices through the {part}.")
    if is_over(slices_mm := float(scan.slices_mm(points_mm).max()), thickest_mm):
        return Answer(None, f"Slices of {slices_mm:.2g} mm are too thick to show it.", of_the_scan=True)
    return None


def unplaced(ear: Ear) -> Answer | None:
    """The answer is cannot tell if there is too little of an inner ear to fit the normal one to."""
    if ear.volume_mm3(INNER_EAR) < _LEAST_LABYRINTH_MM3:
        return Answer(None, "Too little of the inner ear is drawn: it may be absent or ossified.")
    return None


def is_fine(ear: Ear, points_mm: Array) -> bool:
    return not is_over(ear.scan.slices_mm(points_mm).max(), FINE_MM)
