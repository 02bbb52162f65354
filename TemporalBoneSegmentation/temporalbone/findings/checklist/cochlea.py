"""What fills the cochlea, read along the spiral of the normal labyrinth that fits the ear best."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from ...atlas.labyrinth import SPIRAL, SPIRAL_DEGREES
from ...ear import Finding
from ...imaging.geometry import Array, length_mm
from ...imaging.resampling import at_points
from ..labyrinth import NEARBY
from ..view import EarView
from .limits import is_fine, unplaced, unreadable

_THICKEST_MM = 1.3
_THICKEST_FOR_METAL_MM = 3.0
_LUMEN_MM = 0.45
_TO_THE_WALL_MM = 0.65
_LEAST_ELECTRODE_DEGREES = 20
_PAST_THE_WINDOW_DEGREES = 15
_LEAST_SHORT_COCHLEA_DEGREES = 180
"""A lumen that ends sooner is taken for ossified, and one that ends later for short."""
_LEAST_NORMAL_DEGREES = 700
_WORTH_OF_AN_OPEN_POINT = 2
_BASAL_DEGREES = 315
_PARTITION_DEGREES = 120
"""Up to here, thick bone parts the basal turn from the next."""
_NO_PARTITION = 0.35
_CLEAR_PARTITION = 0.5
_SMALLEST_A_MM = 7.5
"""Four standard deviations under the mean."""


@dataclass(frozen=True)
class _Limits:
    """Of the lumen's density, against the otic capsule's."""

    open_under: float
    bone_over: float


_FINE = _Limits(open_under=0.45, bone_over=0.6)
_COARSE = _Limits(open_under=0.6, bone_over=0.8)


def _spiral_mm(view: EarView) -> Array:
    return view.labyrinth.parts_mm[SPIRAL]


def _lumen(view: EarView) -> tuple[Array, _Limits]:
    density = view.labyrinth.density_along(_spiral_mm(view), _LUMEN_MM).mean(1)
    return ndimage.uniform_filter1d(density, 3), _FINE if is_fine(view, _spiral_mm(view)) else _COARSE


def _open_to_degrees(density: Array, limits: _Limits) -> float:
    """Where the lumen ends: the angle that best parts an open spiral before it from bone after it."""
    bone_beyond = np.cumsum(np.where(density > limits.bone_over, 1, -_WORTH_OF_AN_OPEN_POINT)[::-1])[::-1]
    return float(SPIRAL_DEGREES[bone_beyond.argmax() if bone_beyond.max() > 0 else -1])


def _densest_hu(view: EarView) -> Array:
    """Across the lumen, at each point of the spiral."""
    return at_points(view.survey.hu, _spiral_mm(view)[:, None] + _TO_THE_WALL_MM * NEARBY).max(1)


def _hidden(view: EarView) -> Finding | None:
    if _densest_hu(view).max() > view.labyrinth.metal_hu:
        return Finding(None, "Metal hides the lumen.")
    return unreadable(view, "cochlea", _spiral_mm(view), _THICKEST_MM) or unplaced(view)


def electrode(view: EarView) -> Finding:
    spiral_mm = _spiral_mm(view)
    values = _densest_hu(view)
    metal = values > view.labyrinth.metal_hu
    if metal.sum() * SPIRAL_DEGREES[1] >= _LEAST_ELECTRODE_DEGREES:
        return Finding(True, f"Metal of {values.max():,.0f} HU lies along the cochlea's lumen.")
    if cannot := unreadable(view, "cochlea", spiral_mm, _THICKEST_FOR_METAL_MM):
        return cannot
    density, limits = _lumen(view)
    dense = density[(SPIRAL_DEGREES >= _PAST_THE_WINDOW_DEGREES) & (SPIRAL_DEGREES < 360)].max() > limits.open_under
    if dense and view.survey.ceiling_hu < view.labyrinth.metal_hu:
        return Finding(None, "The scan's highest values are cut off, so metal cannot be told from bone.")
    if dense and not is_fine(view, spiral_mm):
        return Finding(None, "Something dense lies in the lumen, and on slices this thick metal can look like bone.")
    if metal.any():
        return Finding(None, f"One spot in the cochlea reads {values.max():,.0f} HU, more than its bone.")
    return Finding(False, "Nothing in the cochlea is denser than its bone.")


def ossification(view: EarView) -> Finding:
    if cannot := _hidden(view):
        return cannot
    density, limits = _lumen(view)
    open_to = _open_to_degrees(density, limits)
    end = min(open_to - 60, _BASAL_DEGREES) if open_to >= _LEAST_SHORT_COCHLEA_DEGREES else _BASAL_DEGREES
    density = np.where((SPIRAL_DEGREES >= _PAST_THE_WINDOW_DEGREES) & (end >= SPIRAL_DEGREES), density, 0)
    worst = int(density.argmax())
    worst_hu = at_points(view.survey.hu, _spiral_mm(view)[worst] + _LUMEN_MM * NEARBY).mean()
    if density[worst] > limits.bone_over:
        first, last = SPIRAL_DEGREES[density > limits.bone_over][[0, -1]]
        return Finding(
            True,
            f"Bone of up to {worst_hu:,.0f} HU fills the lumen from {first:.0f}° to {last:.0f}° past the round window.",
            place_mm=_spiral_mm(view)[worst],
        )
    if density[worst] > limits.open_under:
        place = f"{SPIRAL_DEGREES[worst]:.0f}° past the round window"
        return Finding(
            None,
            f"The lumen reads {worst_hu:,.0f} HU at {place}, between fluid and bone.",
            place_mm=_spiral_mm(view)[worst],
        )
    return Finding(False, "The basal turn is open. Fibrosis does not show on CT.")


def malformation(view: EarView) -> Finding:
    if cannot := _hidden(view):
        return cannot
    density, limits = _lumen(view)
    open_to = _open_to_degrees(density, limits)
    if open_to < _LEAST_SHORT_COCHLEA_DEGREES:
        return Finding(None, "Too little of the lumen is seen: the cochlea may be absent, or ossified.")
    if open_to < _LEAST_NORMAL_DEGREES:
        return Finding(True, f"The lumen ends in bone after {open_to / 360:.1f} turns, of a normal 2.5.")
    partition = _partition(view)
    if partition < _NO_PARTITION:
        return Finding(True, "Fluid lies where bone should part the basal turn from the next: the cochlea is cystic.")
    if (a_mm := view.cochlea.a_mm()) is not None and length_mm(a_mm) < _SMALLEST_A_MM:
        return Finding(True, f"The cochlea is small: A is {length_mm(a_mm):.1f} mm.")
    if partition < _CLEAR_PARTITION:
        return Finding(None, "The bone between the basal turn and the next is faint.")
    if density[SPIRAL_DEGREES >= _LEAST_NORMAL_DEGREES - 180].mean() > limits.open_under:
        return Finding(None, "The upper turns read between fluid and bone.")
    return Finding(
        False, "It has two turns or more, with bone after the first. A fault of the apex alone may not show."
    )


def _partition(view: EarView) -> float:
    """The mean density of the densest point between each point of the basal turn and the turn above it."""
    spiral_mm = _spiral_mm(view)
    lower = np.flatnonzero(SPIRAL_DEGREES <= _PARTITION_DEGREES)
    upper = np.searchsorted(SPIRAL_DEGREES, SPIRAL_DEGREES[lower] + 360)
    return float(view.labyrinth.density(np.linspace(spiral_mm[lower], spiral_mm[upper], 13)[2:-2]).max(0).mean())
