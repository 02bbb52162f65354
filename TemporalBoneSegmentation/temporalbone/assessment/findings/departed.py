"""What the findings share that rest on the map of departures."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from ...anatomy import departures
from ...anatomy.content import Content
from ...anatomy.departure_network import GRID
from ...anatomy.ear import Ear
from ...anatomy.spaces import Region
from ...imaging.geometry import Array, apply
from ...imaging.masks import indices_of
from .answers import Answer, unreadable

_OVERFLOW_VOXELS = 6  # What a finding explains may run on 2.4 mm beyond its regions, whose borders are no walls.


def departed(ear: Ear, contents: tuple[Content, ...], regions: tuple[Region, ...]) -> Array:
    """The mask of the departures' voxels that are of some kinds and lie in some regions."""
    return np.asarray(ear.departure_mask.array & ear.scan.contents.mask(*contents) & ear.spaces.within(*regions))


def points_of(mask: Array) -> Array:
    return apply(GRID.index_to_mm, indices_of(mask))


def unmapped(ear: Ear, part: str, points_mm: Array, thickest_mm: float) -> Answer | None:
    """The answer is cannot tell, with the reason, if the scan would not show a departure in a part."""
    if why := departures.why_not_sought(ear.scan):
        return Answer(None, why, of_the_scan=True)
    if ear.scan.is_noisy:
        return Answer(None, "The scan is too noisy to show it.", of_the_scan=True)
    return unreadable(ear, part, points_mm, thickest_mm)


@dataclass(frozen=True)
class Explanation:
    """The departures that a finding accounts for, when it is a yes."""

    contents: tuple[Content, ...]
    regions: tuple[Region, ...] = tuple(Region)
    within_mm: float = np.inf
    """It reaches no further from the finding's place."""

    def covers(self, ear: Ear, place_mm: Array | None, index: Array) -> Array:
        """Which of some voxels of the contents it accounts for."""
        near = ndimage.maximum_filter(ear.spaces.within(*self.regions), 2 * _OVERFLOW_VOXELS + 1)[*index.T]
        if place_mm is not None:
            near &= np.linalg.norm(apply(GRID.index_to_mm, index) - place_mm, axis=1) < self.within_mm
        return np.asarray(near & np.isin(ear.scan.contents.classes[*index.T], self.contents))
