"""The departures from a healthy ear that no other finding accounts for."""

from collections.abc import Iterable

import numpy as np

from ...anatomy import departures
from ...anatomy.departure_network import GRID
from ...anatomy.ear import Ear
from ...anatomy.spaces import Region, usual_place_mm
from ...imaging.geometry import Array
from ...imaging.masks import indices_of
from ..spaces import listed
from .answers import CHOSEN_IN_SIMULATION, Answer, Threshold
from .departed import Explanation, unmapped

UNEXPLAINED = Threshold(
    yes_if="over",
    value=departures.LEAST_MM3[Region.MIDDLE_EAR],
    unit="mm³",
    of_what="in the middle ear",
    source=CHOSEN_IN_SIMULATION,
    error=0,
    thickest_mm=1.25,
)
_MOST_LISTED = 3


def unexplained_tissue(ear: Ear, explanations: Iterable[tuple[Explanation, Array | None]]) -> Answer:
    """Each explanation comes with the place of its finding."""
    index = indices_of(ear.departure_mask.array)
    for explanation, place_mm in explanations:
        index = index[~explanation.covers(ear, place_mm, index)]
    left = np.zeros(GRID.shape, bool)
    left[*index.T] = True
    if found := departures.departures_among(left, ear.spaces, ear.scan.voxel_mm[2]):
        words = "; ".join(listed(each, ear).words for each in found[:_MOST_LISTED])
        more = f"; and {len(found) - _MOST_LISTED} more" if len(found) > _MOST_LISTED else ""
        return Answer(True, f"The scan shows {words}{more}.", place_mm=found[0].place_mm)
    core_mm = usual_place_mm(Region.ATTIC, Region.MIDDLE_EAR, Region.ANTRUM)
    if cannot := unmapped(ear, "middle ear and antrum", core_mm, UNEXPLAINED.thickest_mm):
        return cannot
    return Answer(False, "Nothing else departs from a healthy ear by enough to be told.")
