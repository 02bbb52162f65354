"""What fills the cochlea, read along the spiral of the normal labyrinth that fits the ear best."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from ...anatomy.ear import Ear
from ...anatomy.labyrinth import NEARBY
from ...anatomy.posed_scan import is_over
from ...atlas.labyrinth import SPIRAL, SPIRAL_DEGREES
from ...imaging.geometry import Array, length_mm
from ...imaging.resampling import at_points
from .answers import CHOSEN_IN_SIMULATION, Answer, Threshold, is_fine, unplaced, unreadable

OSSIFIED = Threshold(
    yes_if="over",
    value=0.6,
    unit="",
    of_what="of the otic capsule's density",
    source=CHOSEN_IN_SIMULATION,
    error=0.15,
    thickest_mm=1.3,
)
SHORT = Threshold(
    yes_if="under", value=700, unit="degrees", of_what="of lumen", source=CHOSEN_IN_SIMULATION, error=0, thickest_mm=1.3
)
IMPLANTED = Threshold(
    yes_if="over", value=20, unit="degrees", of_what="of metal", source=CHOSEN_IN_SIMULATION, error=0, thickest_mm=3.0
)

_LUMEN_MM = 0.45  # The lumen's density is averaged this far around the spiral. A guess.
_TO_THE_WALL_MM = 0.65  # Metal is sought this far around the spiral. A guess.
_PAST_THE_WINDOW_DEGREES = 15  # The lumen is read from here on. A guess.
_LEAST_SHORT_COCHLEA_DEGREES = 180  # A lumen that ends sooner is taken for ossified, and not for short. A guess.
_OPEN_POINT_WEIGHT = 2  # In finding the lumen's end, an open point outweighs so many of bone. A guess.
_BASAL_DEGREES = 315  # Ossification is sought up to here. A guess.
_BEFORE_THE_END_DEGREES = 60  # It is not sought this near to where a short cochlea ends. A guess.
_UPPER_TURNS_DEGREES = SHORT.value - 180  # The upper turns are read from here on. A guess.
_PARTITION_DEGREES = 120  # Up to here, thick bone parts the basal turn from the next. A guess.
_NO_PARTITION_DENSITY = 0.35  # Under this share of the otic capsule's density, that bone is absent. A guess.
_CLEAR_PARTITION_DENSITY = 0.5  # Over this share, it is surely there. A guess.
_SMALLEST_A_MM = 7.5  # This is 4 SD under the mean of 8.75 ± 0.31 mm in PMC6449142.


@dataclass(frozen=True)
class _DensityLimits:
    """Between these two shares of the otic capsule's density, the lumen is neither open nor bone."""

    open_under: float
    bone_over: float


_ON_FINE_SLICES = _DensityLimits(open_under=OSSIFIED.clear_value, bone_over=OSSIFIED.value)
_ON_THICK_SLICES = _DensityLimits(open_under=0.6, bone_over=0.8)  # Blur makes an open lumen denser. Both are guesses.


def _spiral_mm(ear: Ear) -> Array:
    return ear.labyrinth.parts_mm[SPIRAL]


def _lumen(ear: Ear) -> tuple[Array, _DensityLimits]:
    """The lumen's density at each point of the spiral, and the limits that it is judged by on these slices."""
    density = ear.labyrinth.density_along(_spiral_mm(ear), _LUMEN_MM).mean(1)
    return ndimage.uniform_filter1d(density, 3), _ON_FINE_SLICES if is_fine(ear, _spiral_mm(ear)) else _ON_THICK_SLICES


def _open_to_degrees(density: Array, limits: _DensityLimits) -> float:
    """Where the lumen ends: the angle that best parts an open spiral before it from bone after it."""
    bone_beyond = np.cumsum(np.where(density > limits.bone_over, 1, -_OPEN_POINT_WEIGHT)[::-1])[::-1]
    return float(SPIRAL_DEGREES[bone_beyond.argmax() if bone_beyond.max() > 0 else -1])


def _densest_hu(ear: Ear) -> Array:
    """The highest value across the lumen, at each point of the spiral."""
    return at_points(ear.scan.hu, _spiral_mm(ear)[:, None] + _TO_THE_WALL_MM * NEARBY).max(1)


def _why_unreadable(ear: Ear, threshold: Threshold) -> Answer | None:
    if _densest_hu(ear).max() > ear.labyrinth.metal_hu:
        return Answer(None, "Metal hides the lumen.")
    return unreadable(ear, "cochlea", _spiral_mm(ear), threshold.thickest_mm) or unplaced(ear)


def electrode(ear: Ear) -> Answer:
    spiral_mm = _spiral_mm(ear)
    values = _densest_hu(ear)
    metal = values > ear.labyrinth.metal_hu
    if metal.sum() * SPIRAL_DEGREES[1] >= IMPLANTED.value:
        return Answer(True, f"Metal of {values.max():,.0f} HU lies along the cochlea's lumen.")
    if cannot := unreadable(ear, "cochlea", spiral_mm, IMPLANTED.thickest_mm):
        return cannot
    density, limits = _lumen(ear)
    dense = density[(SPIRAL_DEGREES >= _PAST_THE_WINDOW_DEGREES) & (SPIRAL_DEGREES < 360)].max() > limits.open_under
    if dense and ear.scan.ceiling_hu < ear.labyrinth.metal_hu:
        return Answer(None, "The scan's highest values are cut off, so metal cannot be told from bone.")
    if dense and not is_fine(ear, spiral_mm):
        words = "Something dense lies in the lumen, and on slices this thick metal can look like bone."
        return Answer(None, words, of_the_scan=is_over(ear.scan.slices_mm(spiral_mm).max(), OSSIFIED.thickest_mm))
    if metal.any():
        return Answer(None, f"One spot in the cochlea reads {values.max():,.0f} HU, more than its bone.")
    return Answer(False, "Nothing in the cochlea is denser than its bone.")


def ossification(ear: Ear) -> Answer:
    if cannot := _why_unreadable(ear, OSSIFIED):
        return cannot
    density, limits = _lumen(ear)
    open_to = _open_to_degrees(density, limits)
    end: float = _BASAL_DEGREES
    if open_to >= _LEAST_SHORT_COCHLEA_DEGREES:
        end = min(open_to - _BEFORE_THE_END_DEGREES, end)
    density = np.where((SPIRAL_DEGREES >= _PAST_THE_WINDOW_DEGREES) & (end >= SPIRAL_DEGREES), density, 0)
    worst = int(density.argmax())
    worst_mm = _spiral_mm(ear)[worst]
    worst_hu = at_points(ear.scan.hu, worst_mm + _LUMEN_MM * NEARBY).mean()
    if density[worst] > limits.bone_over:
        first, last = SPIRAL_DEGREES[density > limits.bone_over][[0, -1]]
        place = f"from {first:.0f}° to {last:.0f}° past the round window"
        return Answer(True, f"Bone of up to {worst_hu:,.0f} HU fills the lumen {place}.", place_mm=worst_mm)
    if density[worst] > limits.open_under:
        place = f"at {SPIRAL_DEGREES[worst]:.0f}° past the round window"
        return Answer(None, f"The lumen reads {worst_hu:,.0f} HU {place}, between fluid and bone.", place_mm=worst_mm)
    return Answer(False, "The basal turn is open. Fibrosis does not show on CT.")


def malformation(ear: Ear) -> Answer:
    if cannot := _why_unreadable(ear, SHORT):
        return cannot
    density, limits = _lumen(ear)
    open_to = _open_to_degrees(density, limits)
    if open_to < _LEAST_SHORT_COCHLEA_DEGREES:
        return Answer(None, "Too little of the lumen is seen: the cochlea may be absent, or ossified.")
    if open_to < SHORT.value:
        return Answer(True, f"The lumen ends in bone after {open_to / 360:.1f} turns, of a normal 2.5.")
    partition = _partition_density(ear)
    if partition < _NO_PARTITION_DENSITY:
        return Answer(True, "Fluid lies where bone should part the basal turn from the next: the cochlea is cystic.")
    if (a_mm := ear.cochlea.a_mm()) is not None and length_mm(a_mm) < _SMALLEST_A_MM:
        return Answer(True, f"The cochlea is small: A is {length_mm(a_mm):.1f} mm.")
    if partition < _CLEAR_PARTITION_DENSITY:
        return Answer(None, "The bone between the basal turn and the next is faint.")
    if density[SPIRAL_DEGREES >= _UPPER_TURNS_DEGREES].mean() > limits.open_under:
        return Answer(None, "The upper turns read between fluid and bone.")
    return Answer(False, "It has two turns or more, with bone after the first. A fault of the apex alone may not show.")


def _partition_density(ear: Ear) -> float:
    """The mean density of the densest point between each point of the basal turn and the turn above it."""
    spiral_mm = _spiral_mm(ear)
    lower = np.flatnonzero(SPIRAL_DEGREES <= _PARTITION_DEGREES)
    upper = np.searchsorted(SPIRAL_DEGREES, SPIRAL_DEGREES[lower] + 360)
    return float(ear.labyrinth.density(np.linspace(spiral_mm[lower], spiral_mm[upper], 13)[2:-2]).max(0).mean())
