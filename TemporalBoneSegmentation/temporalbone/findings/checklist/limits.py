"""When a scan cannot answer."""

from ...ear import Finding
from ...imaging.geometry import Array
from ...structures import INNER_EAR
from ..survey import is_over
from ..view import EarView

FINE_MM = 0.8
"""On thicker slices, partial volume makes a narrow lumen look like bone, and thin bone like none."""
_LEAST_LABYRINTH_MM3 = 30.0
_MOSTLY_IN_VIEW = 0.9
_BESIDE_A_BREAK_MM = 0.5


def unreadable(view: EarView, part: str, points_mm: Array, thickest_mm: float) -> Finding | None:
    """Cannot tell, and why, if the scan does not show a part well enough."""
    survey = view.survey
    if survey.field.contains(points_mm).mean() < _MOSTLY_IN_VIEW:
        return Finding(None, f"The scan does not hold all of the {part}.")
    if any(slab.meets(points_mm, _BESIDE_A_BREAK_MM) for slab in (*survey.steps, *survey.field.blanks)):
        return Finding(None, f"The image is broken between slices through the {part}.")
    if is_over(slices_mm := float(survey.slices_mm(points_mm).max()), thickest_mm):
        return Finding(None, f"Slices of {slices_mm:.2g} mm are too thick to show it.")
    return None


def unplaced(view: EarView) -> Finding | None:
    """Cannot tell, if there is too little of an inner ear to fit the normal one to."""
    if view.volumes_mm3.get(INNER_EAR, 0) < _LEAST_LABYRINTH_MM3:
        return Finding(None, "Too little of the inner ear is drawn: it may be absent or ossified.")
    return None


def is_fine(view: EarView, points_mm: Array) -> bool:
    return not is_over(view.survey.slices_mm(points_mm).max(), FINE_MM)
