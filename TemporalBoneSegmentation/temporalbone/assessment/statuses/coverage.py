"""Faults of the scan. Each lowers only the structures that it touches."""

from collections.abc import Iterator

import numpy as np

from ...anatomy.doubt import Doubt
from ...anatomy.ear import Ear
from ...anatomy.outline import AXES, some_of
from ...anatomy.posed_scan import POOR_FIT, is_over
from ...imaging.resampling import at_points
from ...structures import INNER_EAR, Structure
from .places import where

_WHOLLY_IN_VIEW = 0.93  # The scan must hold this share of a structure's usual place. A guess.
_AT_THE_EDGE_MM = 0.6  # A structure that comes this near to the scan's edge is cut off. A guess.
_BESIDE_A_BREAK_MM = 0.3  # A structure that comes this near to a break in the image crosses it. A guess.
_TOLERABLE_CEILING_HU = 1000.0  # Clipping below this hides the edge of bone. A guess, at half the otic capsule's value.
_WALL_DEPTH_MM = 0.8  # Clipped bone is sought this far around an outline. A guess.
_MOST_SHARE_CLIPPED = 0.25  # It may lie along this share of the outline. A guess.
# In three real and three simulated ears, the labyrinth's fit was 0.65 or more, and 0.31 or less in a pose 2.6 mm off.
_POOR_FIT_OF_THE_LABYRINTH = 0.5
_SURROUNDINGS_MM = np.vstack([1.0 * AXES, 2.5 * AXES])
_NEAR_THE_LABYRINTH_MM = 11.0  # The nerve and the internal auditory canal lie mostly within this, and no vessel does.


def share_in_view(structure: Structure, ear: Ear) -> float:
    """The share of a structure's usual place that the scan holds. It is 1 if the atlas knows no such place."""
    place_mm = ear.atlas.usual_place_mm(structure)
    return 1.0 if place_mm is None else float(ear.scan.field.contains(some_of(place_mm)).mean())


def is_cut_off(structure: Structure, ear: Ear) -> bool:
    return any(cut_off(structure, ear))


def is_poorly_shown(structure: Structure, ear: Ear) -> bool:
    """Where the slices are too thick for a structure, or the noise is heavy, the network is unsure of a healthy one."""
    return ear.scan.is_noisy or is_over(ear.scan.usual_slices_mm(structure), structure.expected.good_to_mm)


def poor_fit(structure: Structure, ear: Ear) -> Iterator[Doubt]:
    """A drilled or solid mastoid spoils the whole fit. If the labyrinth fits, the pose is right near it."""
    if ear.scan.pose.fit >= POOR_FIT:
        return
    if ear.once(_labyrinths_fit) < _POOR_FIT_OF_THE_LABYRINTH:
        yield Doubt("the ear fits the atlas poorly")
    elif np.median(np.linalg.norm(ear.outlines[structure].samples_mm, axis=1)) > _NEAR_THE_LABYRINTH_MM:
        yield Doubt("away from the labyrinth, the ear fits the atlas poorly")


def _labyrinths_fit(ear: Ear) -> float:
    """The correlation of the scan with the atlas, in and around the inner ear's outline."""
    if INNER_EAR not in ear.outlines:
        return 0.0
    points_mm = (some_of(ear.outlines[INNER_EAR].surface_mm)[::4, None] + _SURROUNDINGS_MM).reshape(-1, 3)
    return float(np.corrcoef(at_points(ear.scan.hu, points_mm), at_points(ear.atlas.template, points_mm))[0, 1])


def noise(structure: Structure, ear: Ear) -> Iterator[Doubt]:
    if ear.scan.is_noisy:
        yield Doubt("the scan is very noisy", of_the_scan=True)


def cut_off(structure: Structure, ear: Ear) -> Iterator[Doubt]:
    points_mm = ear.outlines[structure].samples_mm
    at_the_edge = ear.scan.field.depth_mm(points_mm) < _AT_THE_EDGE_MM
    if at_the_edge.any():
        place = where(points_mm[at_the_edge], points_mm, ear.atlas)
        yield Doubt.at(points_mm[at_the_edge], f"the scan ends {place}, so the rest lies outside it", of_the_scan=True)
    elif share_in_view(structure, ear) < _WHOLLY_IN_VIEW:
        yield Doubt("part of its usual place lies outside the scan", of_the_scan=True)


def thick_slices(structure: Structure, ear: Ear) -> Iterator[Doubt]:
    points_mm = ear.outlines[structure].samples_mm
    slices_mm = ear.scan.slices_mm(points_mm)
    limit_mm = structure.expected.good_to_mm
    if is_over(slices_mm.min(), limit_mm):
        yield Doubt(f"slices of {np.median(slices_mm):.2g} mm show it poorly", of_the_scan=True)
    elif is_over(slices_mm.max(), limit_mm):
        in_the_thickest_mm = points_mm[slices_mm == slices_mm.max()]
        place = where(in_the_thickest_mm, points_mm, ear.atlas)
        yield Doubt.at(in_the_thickest_mm, f"the slices are {slices_mm.max():.2g} mm apart {place}", of_the_scan=True)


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
            yield Doubt("the values of the bone at its edge are cut off", of_the_scan=True)
