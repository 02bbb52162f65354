"""Join the jugular bulb to the sigmoid sinus, across the short stretch that the network gives to neither."""

from ...anatomy.doubt import NO_DOUBT, Doubt
from ...imaging.geometry import Array, Volume, apply, length_mm
from ...imaging.masks import indices_of, nearest_pair_mm, split_labels, surface_mm
from ...imaging.resampling import at_points
from ...imaging.tubes import evenly_spaced, outside_balls_mm, tube
from ...structures import BONE_HU, JUGULAR_BULB, MOSTLY_AIR_HU

_GAP_MM = (1.0, 8.0)  # A narrower gap counts as touching, and a wider one is left open. Both are guesses.
_RADIUS_MM = 1.2  # The link is drawn with this radius. A guess.
_STEP_MM = 0.2


def join_bulb(new: Volume, free: Array, sinus_mm: Array, hu: Volume) -> Doubt:
    """Draw into the labels `new` where they are `free`, and never across bone or air. All is in the atlas frame."""
    bulb = split_labels(new).get(JUGULAR_BULB.label)
    if bulb is None:
        return NO_DOUBT
    ends_mm = nearest_pair_mm(surface_mm(bulb), sinus_mm)
    gap_mm = length_mm(ends_mm)
    values = at_points(hu, evenly_spaced(ends_mm, _STEP_MM))
    if not _GAP_MM[0] < gap_mm < _GAP_MM[1] or values.min() < MOSTLY_AIR_HU or values.max() > BONE_HU:
        return NO_DOUBT
    box = new.grid.box_around(ends_mm, _RADIUS_MM / new.grid.spacing_mm)
    part = new.crop(box)
    index = indices_of((outside_balls_mm(part.grid, tube(ends_mm, _RADIUS_MM)) < 0) & free[box] & (part.array == 0))
    index = index[at_points(hu, apply(part.index_to_mm, index)) < BONE_HU]
    part.array[*index.T] = JUGULAR_BULB.label
    return Doubt.at(ends_mm, f"its last {gap_mm:.0f} mm to the sigmoid sinus are inferred")
