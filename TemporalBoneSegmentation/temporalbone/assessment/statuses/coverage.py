"""Faults of the scan. Each lowers only the structures that it touches."""

from collections.abc import Iterator

import numpy as np

from ...anatomy.doubt import Doubt
from ...anatomy.ear import Ear
from ...anatomy.outline import AXES, some_of
from ...anatomy.posed_scan import POOR_FIT, is_over
from ...imaging.resampling import at_points
from ...structures import Structure
from .places import where

_WHOLLY_IN_VIEW = 0.93  # The scan must hold this share of a structure's usual place. A guess.
_AT_THE_EDGE_MM = 0.6  # A structure that comes this near to the scan's edge is cut off. A guess.
_BESIDE_A_BREAK_MM = 0.3  # A structure that comes this near to a break in the image crosses it. A guess.
_TOLERABLE_CEILING_HU = 1000.0  # Clipping below this hides the edge of bone. A guess, at half the otic capsule's value.
_WALL_DEPTH_MM = 0.8  # Clipped bone is sought this far around an outline. A guess.
_MOST_SHARE_CLIPPED = 0.25  # It may lie along this share of the outline. A guess.


def share_in_view(structure: Structure, ear: Ear) -> float:
    """The share of a structure's usual place that the scan holds. It is 1 if the atlas knows no such place."""
    place_mm = ear.atlas.usual_place_mm(structure)
    return 1.0 if place_mm is None else float(ear.scan.field.contains(some_of(place_mm)).mean())


def poor_fit(structure: Structure, ear: Ear) -> Iterator[Doubt]:
    if ear.scan.pose.fit < POOR_FIT:
        yield Doubt("the ear fits the atlas poorly")


def cut_off(structure: Structure, ear: Ear) -> Iterator[Doubt]:
    points_mm = ear.outlines[structure].samples_mm
    at_the_edge = ear.scan.field.depth_mm(points_mm) < _AT_THE_EDGE_MM
    if at_the_edge.any():
        place = where(points_mm[at_the_edge], points_mm, ear.atlas)
        yield Doubt.at(points_mm[at_the_edge], f"the scan ends {place}, so the rest lies outside it")
    elif share_in_view(structure, ear) < _WHOLLY_IN_VIEW:
        yield Doubt("part of its usual place lies outside the scan")


def thick_slices(structure: Structure, ear: Ear) -> Iterator[Doubt]:
    points_mm = ear.outlines[structure].samples_mm
    slices_mm = ear.scan.slices_mm(points_mm)
    limit_mm = structure.expected.good_to_mm
    if is_over(slices_mm.min(), limit_mm):
        yield Doubt(f"slices of {np.median(slices_mm):.2g} mm show it poorly")
    elif is_over(slices_mm.max(), limit_mm):
        in_the_thickest_mm = points_mm[slices_mm == slices_mm.max()]
        place = where(in_the_thickest_mm, points_mm, ear.atlas)
        yield Doubt.at(in_the_thickest_mm, f"the slices are {slices_mm.max():.2g} mm apart {place}")


def breaks(structure: Structure, ear: Ear) -> Iterator[Doubt]:
    points_mm = ear.outlines[structure].samples_mm
    if any(slab.meets(points_mm, _BESIDE_A_BREAK_MM) for slab in ear.scan.field.blanks):
        yield Doubt("slices through it are blank")
    if any(slab.meets(points_mm, _BESIDE_A_BREAK_MM) for slab in ear.scan.steps):
        yield Doubt("the image jumps between two slices through it")


def clipping(structure: Structure, ear: Ear) -> Iterator[Doubt]:
    scan = ear.scan
    unknown_scale = scan.calibration.estimated and np.isfinite(scan.ceiling_hu)
    if scan.ceiling_hu < _TOLERABLE_CEILING_HU or unknown_scale:
        around_mm = some_of(ear.outlines[structure].surface_mm)[:, None] + _WALL_DEPTH_MM * AXES
        if (at_points(scan.hu, around_mm).max(1) > scan.ceiling_hu - 1).mean() > _MOST_SHARE_CLIPPED:
            yield Doubt("the values of the bone at its edge are cut off")
