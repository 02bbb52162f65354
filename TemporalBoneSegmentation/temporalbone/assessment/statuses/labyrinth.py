"""The inner ear's outline against the normal labyrinth that is most like it."""

from collections.abc import Iterator

import numpy as np
from scipy.spatial import KDTree

from ...anatomy.doubt import Doubt
from ...anatomy.ear import Ear
from ...atlas.labyrinth import WALL
from ...imaging.geometry import thin
from ...structures import INNER_EAR, Structure
from .places import where

_SPACING_MM = 0.45
_APART_MM = 1.2  # The wall is unusual where it lies this far from the normal one. A guess.
_MOST_POINTS_APART = 25  # So many points are about 4 mm² of the wall. A guess.


def unusual_wall(structure: Structure, ear: Ear) -> Iterator[Doubt]:
    if structure is not INNER_EAR:
        return
    drawn_mm = thin(ear.outlines[INNER_EAR].surface_mm, _SPACING_MM)
    normal_mm = ear.labyrinth.parts_mm[WALL]
    for verb, these, those in (("falls short of", normal_mm, drawn_mm), ("bulges beyond", drawn_mm, normal_mm)):
        apart = np.isinf(KDTree(those).query(these, distance_upper_bound=_APART_MM)[0])
        if apart.sum() > _MOST_POINTS_APART:
            yield Doubt.at(these[apart], f"it {verb} any normal labyrinth {where(these[apart], normal_mm, ear.atlas)}")
