"""Does the scan show, inside and around an outline, the tissue that belongs there?"""

from collections.abc import Iterator

import numpy as np

from ...anatomy.doubt import Doubt
from ...anatomy.ear import Ear
from ...anatomy.outline import AXES, some_of
from ...imaging.resampling import at_points
from ...structures import Structure
from .places import where

AIR_IN_AN_OUTLINE_HU = -400.0
_BONE_IN_AN_OUTLINE_HU = 950.0
_LEAST_DEPTH_MM = 0.45
_DEPTH_PER_THICKNESS = 0.8
"""Nearer to the edge than this, a voxel also holds what lies beside the structure."""
_MOST_SHARE_WRONG = 0.04
_OSSICLE_PERCENTILE = 90
_FAINTEST_OSSICLE_HU = 200.0
_DENSEST_BLOOD_HU = 200.0
"""Without contrast, and with the blur of its walls."""
_WALL_REACH_MM = 1.2
_FAINTEST_WALL_HU = 300.0
"""Above what is inside. Real carotid canals have 500 or more."""


def wrong_filling(structure: Structure, ear: Ear) -> Iterator[Doubt]:
    if structure.expected.tissue != "soft":
        return
    outline = ear.outlines[structure]
    core_mm = outline.core_mm(max(_LEAST_DEPTH_MM, _DEPTH_PER_THICKNESS * ear.scan.voxel_mm[2]))
    values = at_points(ear.scan.hu, core_mm)
    bone_hu = min(_BONE_IN_AN_OUTLINE_HU, ear.scan.ceiling_hu - 1)
    for tissue, wrong in (("bone or metal", values > bone_hu), ("air", values < AIR_IN_AN_OUTLINE_HU)):
        if wrong.sum() > _MOST_SHARE_WRONG * max(len(values), 0.1 * len(outline.samples_mm)):
            place = "throughout" if wrong.mean() > 0.7 else where(core_mm[wrong], outline.samples_mm, ear.atlas)
            yield Doubt.at(
                core_mm[wrong], f"the scan shows {tissue} inside it, {place} ({np.median(values[wrong]):,.0f} HU)"
            )


def no_bone(structure: Structure, ear: Ear) -> Iterator[Doubt]:
    if structure.expected.tissue == "bone":
        densest_hu = np.percentile(at_points(ear.scan.hu, ear.outlines[structure].samples_mm), _OSSICLE_PERCENTILE)
        if densest_hu < _FAINTEST_OSSICLE_HU:
            yield Doubt(f"the scan shows little bone inside it ({densest_hu:,.0f} HU)")


def no_wall(structure: Structure, ear: Ear) -> Iterator[Doubt]:
    if structure.expected.walled:
        outline = ear.outlines[structure]
        inside_hu = np.median(at_points(ear.scan.hu, outline.samples_mm))
        wall_hu = at_points(ear.scan.hu, some_of(outline.surface_mm)[:, None] + _WALL_REACH_MM * AXES).max(1)
        if inside_hu > _DENSEST_BLOOD_HU and np.median(wall_hu) < inside_hu + _FAINTEST_WALL_HU:
            yield Doubt("it is as dense as marrow, and the scan shows no bony wall around most of it")
