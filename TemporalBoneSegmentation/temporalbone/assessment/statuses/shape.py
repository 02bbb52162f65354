"""Does an outline have the size, pieces, neighbours and place that it has in normal ears?"""

from collections.abc import Iterator

import numpy as np

from ...anatomy.doubt import Doubt
from ...anatomy.ear import Ear
from ...anatomy.outline import some_of
from ...imaging.masks import loops_of, tree_for_far_points
from ...structures import BY_NAME, Structure
from .coverage import is_cut_off, is_poorly_shown
from .places import where

_MOST_SHARE_ASTRAY = 0.03  # This share of an outline may lie beyond its usual place. A guess.
_MOST_SHARE_LACKING = 3 * _MOST_SHARE_ASTRAY  # It may fall short of this share of that place. A guess.
_POSSIBLE = 0.1  # A structure may be where the atlas's probability has this share of its peak. A guess.
_USUAL = 0.7  # It nearly always is where the probability has this share. A guess.


def size(structure: Structure, ear: Ear) -> Iterator[Doubt]:
    low, high = structure.expected.volume_mm3
    volume_mm3 = ear.volume_mm3(structure)
    if not low <= volume_mm3 <= high:
        is_small = volume_mm3 < low
        words = f"it is unusually {'small' if is_small else 'large'} (usually {low:g} to {high:g} mm³)"
        yield Doubt(words, of_the_scan=is_small and is_cut_off(structure, ear))


def pieces(structure: Structure, ear: Ear) -> Iterator[Doubt]:
    outline = ear.outlines[structure]
    if len(outline.counts) > 1 and structure.expected.one_piece:
        place = where(outline.apart_mm, outline.samples_mm, ear.atlas)
        words = f"it is in {len(outline.counts)} pieces, with one apart {place}"
        yield Doubt.at(outline.apart_mm, words, is_poorly_shown(structure, ear))


def open_loops(structure: Structure, ear: Ear) -> Iterator[Doubt]:
    wanted = structure.expected.loops
    if wanted and (loops := loops_of(ear.outlines[structure].mask.array)) < wanted:
        yield Doubt(f"only {loops} of its {wanted} loops are closed", of_the_scan=is_poorly_shown(structure, ear))


def neighbours(structure: Structure, ear: Ear) -> Iterator[Doubt]:
    surface_mm = ear.outlines[structure].surface_mm
    for name, widest_mm in structure.expected.touches_mm.items():
        if other := ear.outlines.get(BY_NAME[name]):
            low_mm, high_mm = surface_mm.min(0) - widest_mm, surface_mm.max(0) + widest_mm
            near = (other.surface_mm > low_mm) & (other.surface_mm < high_mm)
            tree = tree_for_far_points(other.surface_mm[near.all(1)])
            if np.isinf(tree.query(surface_mm, distance_upper_bound=widest_mm)[0]).all():
                yield Doubt(f"it does not reach the {name}")
    for name, reach_mm in structure.expected.passes_mm.items():
        landmark_mm = ear.atlas.landmarks_mm[name][None]
        if np.linalg.norm(surface_mm - landmark_mm, axis=1).min() > reach_mm:
            yield Doubt.at(landmark_mm, f"it does not reach the {name}", not ear.scan.field.contains(landmark_mm).all())


def unusual_place(structure: Structure, ear: Ear) -> Iterator[Doubt]:
    strays_mm = structure.expected.strays_mm
    possible_mm, usual_mm = (ear.atlas.usual_place_mm(structure, share) for share in (_POSSIBLE, _USUAL))
    if strays_mm is None or possible_mm is None or usual_mm is None:
        return
    points_mm = ear.outlines[structure].samples_mm
    astray = np.isinf(tree_for_far_points(possible_mm).query(points_mm, distance_upper_bound=strays_mm)[0])
    if astray.mean() > _MOST_SHARE_ASTRAY:
        place = where(points_mm[astray], points_mm, ear.atlas)
        yield Doubt.at(points_mm[astray], f"it leaves the usual course {place}")
    usual_mm = some_of(usual_mm)
    usual_mm = usual_mm[ear.scan.field.contains(usual_mm)]
    lacking = np.isinf(tree_for_far_points(points_mm).query(usual_mm, distance_upper_bound=strays_mm)[0])
    if lacking.sum() > _MOST_SHARE_LACKING * len(usual_mm):
        place = where(usual_mm[lacking], usual_mm, ear.atlas)
        yield Doubt.at(usual_mm[lacking], f"it falls short of its usual place {place}")
