"""Does the scan show, inside and around an outline, the tissue that belongs there?"""

from collections.abc import Iterator

import numpy as np

from ...anatomy.doubt import Doubt
from ...anatomy.ear import Ear
from ...anatomy.outline import AXES, some_of
from ...imaging.resampling import at_points
from ...structures import AIR_IN_AN_OUTLINE_HU, NO_BONE_HU, Structure
from .places import where

_BONE_IN_AN_OUTLINE_HU = 950.0  # Over this, bone or metal lies where soft tissue should be. A guess.
_LEAST_DEPTH_MM = 0.45  # Nearer to the edge than this, a voxel also holds what lies beside the structure. A guess.
_DEPTH_PER_THICKNESS = 0.8  # On thick slices, that depth is this share of their thickness. A guess.
_MOST_SHARE_WRONG = 0.04  # This share of the core may hold the wrong tissue. A guess.
_LEAST_CORE_SHARE = 0.1  # A core counts as at least this share of its structure. A guess.
_THROUGHOUT_SHARE = 0.7  # Wrong tissue in more of the core than this is said to lie throughout. A guess.
_OSSICLE_PERCENTILE = 90  # An ossicle is judged by this percentile of its values. A guess.
_DENSEST_BLOOD_HU = 200.0  # Blood without contrast stays under this, even with the blur of its walls. A guess.
_WALL_REACH_MM = 1.2  # The carotid's wall is sought this far around its outline. A guess.
_FAINTEST_WALL_HU = 300.0  # A wall is this much denser than the inside. A guess: real carotid canals have 500 or more.


def wrong_filling(structure: Structure, ear: Ear) -> Iterator[Doubt]:
    if structure.expected.tissue != "soft":
        return
    outline = ear.outlines[structure]
    core_mm = outline.core_mm(max(_LEAST_DEPTH_MM, _DEPTH_PER_THICKNESS * ear.scan.voxel_mm[2]))
    values = at_points(ear.scan.hu, core_mm)
    bone_hu = min(_BONE_IN_AN_OUTLINE_HU, ear.scan.ceiling_hu - 1)
    for tissue, wrong in (("bone or metal", values > bone_hu), ("air", values < AIR_IN_AN_OUTLINE_HU)):
        if wrong.sum() > _MOST_SHARE_WRONG * max(len(values), _LEAST_CORE_SHARE * len(outline.samples_mm)):
            wrong_mm, median_hu = core_mm[wrong], np.median(values[wrong])
            place = "throughout" if wrong.mean() > _THROUGHOUT_SHARE else where(wrong_mm, outline.samples_mm, ear.atlas)
            yield Doubt.at(wrong_mm, f"the scan shows {tissue} inside it, {place} ({median_hu:,.0f} HU)")


def no_bone(structure: Structure, ear: Ear) -> Iterator[Doubt]:
    if structure.expected.tissue == "bone":
        densest_hu = np.percentile(at_points(ear.scan.hu, ear.outlines[structure].samples_mm), _OSSICLE_PERCENTILE)
        if densest_hu < NO_BONE_HU:
            yield Doubt(f"the scan shows little bone inside it ({densest_hu:,.0f} HU)")


def no_wall(structure: Structure, ear: Ear) -> Iterator[Doubt]:
    if structure.expected.walled:
        outline = ear.outlines[structure]
        inside_hu = np.median(at_points(ear.scan.hu, outline.samples_mm))
        wall_hu = at_points(ear.scan.hu, some_of(outline.surface_mm)[:, None] + _WALL_REACH_MM * AXES).max(1)
        if inside_hu > _DENSEST_BLOOD_HU and np.median(wall_hu) < inside_hu + _FAINTEST_WALL_HU:
            yield Doubt("it is as dense as marrow, and the scan shows no bony wall around most of it")
