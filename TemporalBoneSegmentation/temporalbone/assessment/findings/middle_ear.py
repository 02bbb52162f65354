"""What the middle ear holds: air or fluid, and any metal between the eardrum and the oval window."""

import numpy as np
from scipy import ndimage

from ...anatomy.ear import Ear
from ...imaging.geometry import Array, Bounds
from ...imaging.masks import loops_of
from ...imaging.resampling import at_points
from ...imaging.tubes import evenly_spaced
from ...scans.reduction import LOWEST_HU
from ...structures import BONE_HU, INCUS, MALLEUS, MOSTLY_AIR_HU, STAPES
from .answers import CHOSEN_IN_SIMULATION, Answer, Threshold, unreadable

# The walls and ligaments of an aerated cavity make a tenth or two.
OPACIFIED = Threshold(
    yes_if="over", value=60, unit="%", of_what="of soft tissue", source=CHOSEN_IN_SIMULATION, error=25, thickest_mm=2.0
)
# A crus of the stapes is not so dense.
DENSE_SHAFT = Threshold(
    yes_if="over", value=700, unit="HU", of_what="in a shaft", source=CHOSEN_IN_SIMULATION, error=0, thickest_mm=1.25
)

# These two places are model-labelled on the atlas.
_CAVITY = Bounds((-7.0, -7.0, -8.0), (-0.5, 2.0, 3.0))  # It lies medial to the eardrum, from the floor to the attic.
BEYOND_THE_HEAD_MM = np.array([-5.2, -1.9, -3.6])  # It is on the stapes's axis, halfway from head to eardrum.

_ALWAYS_AIR_HU = -600.0  # The cavity is read where the atlas is under this. A guess.
_LEAST_SHARE_FREE_OF_BONE = 0.3  # With less, the cavity cannot be judged. A guess.
_PROSTHESIS_REACH_MM = 1.2  # A prosthesis is sought this far from the stapes's axis. A guess.
_SPACING_MM = 0.2
_SHORTEST_ROD_MM = 1.0  # What is shorter is a speck, and no prosthesis. A guess.
_AROUND_MM = (0.6, 0.9, 1.2)  # A rod's surroundings are read at these distances. A guess.
_STANDS_OUT_HU = 500.0  # A rod is this much denser than its surroundings, on all sides but one. A guess.


def opacification(ear: Ear) -> Answer:
    points_mm = _CAVITY.grid(0.5).points_mm().reshape(-1, 3)
    points_mm = points_mm[at_points(ear.atlas.template, points_mm) < _ALWAYS_AIR_HU]
    if cannot := unreadable(ear, "middle ear", points_mm, OPACIFIED.thickest_mm):
        return cannot
    values = at_points(ear.scan.hu, points_mm)
    if ear.scan.floor_hu > _ALWAYS_AIR_HU or (values < BONE_HU).mean() < _LEAST_SHARE_FREE_OF_BONE:
        return Answer(None, "The scan's values do not tell air from soft tissue here, or bone fills the cavity.")
    share = float((values[values < BONE_HU] > MOSTLY_AIR_HU).mean())
    if 100 * share < OPACIFIED.clear_value:
        return Answer(False, f"Air fills {1 - share:.0%} of the cavity.")
    present = True if 100 * share > OPACIFIED.value else None
    return Answer(present, f"Fluid or soft tissue fills {share:.0%} of the cavity.")


def prosthesis(ear: Ear) -> Answer:
    """Partial volume makes a thin piston as faint as bone. It is then known by standing in for the stapes."""
    line_mm = np.array([ear.atlas.landmarks_mm["stapes footplate"], BEYOND_THE_HEAD_MM])
    shaft_hu = _densest_rod_hu(ear, line_mm)
    if shaft_hu > ear.labyrinth.metal_hu:
        return Answer(True, f"Metal of {shaft_hu:,.0f} HU lies between the eardrum and the oval window.")
    if cannot := unreadable(ear, "oval window", np.linspace(*line_mm), DENSE_SHAFT.thickest_mm):
        return cannot
    if STAPES not in ear.sought:
        return Answer(None, "No metal shows, but the model does not look for the stapes.")
    has_arch = STAPES in ear.outlines and loops_of(ear.outlines[STAPES].mask.array) > 0
    if not has_arch and shaft_hu > DENSE_SHAFT.value:
        present = None if STAPES in ear.outlines and INCUS in ear.outlines else True
        return Answer(present, f"A single shaft of {shaft_hu:,.0f} HU stands in place of the stapes's arch.")
    if STAPES not in ear.outlines:
        return Answer(None, "Neither a stapes nor a dense shaft shows. A plastic prosthesis would not.")
    if INCUS not in ear.outlines:
        return Answer(None, "No incus shows, so a strut may stand on the stapes's head.")
    if ear.scan.ceiling_hu < ear.labyrinth.metal_hu:
        return Answer(
            None, "The scan's highest values are cut off, so metal cannot be told from bone.", of_the_scan=True
        )
    return Answer(False, "The incus and the stapes show, and no metal.")


def _densest_rod_hu(ear: Ear, line_mm: Array) -> float:
    """The value that a rod near a line keeps for a millimetre. A rod stands out on all sides, and a wall does not."""
    line_mm = evenly_spaced(line_mm, _SPACING_MM)
    sideways = np.linalg.svd((line_mm[-1] - line_mm[0])[None])[2][1:]
    steps = np.arange(-_PROSTHESIS_REACH_MM, _PROSTHESIS_REACH_MM + 0.01, _SPACING_MM)
    points_mm = line_mm[:, None, None] + np.stack(np.meshgrid(steps, steps), -1) @ sideways
    angles = np.radians(np.arange(0, 360, 45))
    ring_mm = np.c_[np.cos(angles), np.sin(angles)] @ sideways
    values = at_points(ear.scan.hu, points_mm)
    dips = np.min([at_points(ear.scan.hu, points_mm[..., None, :] + reach * ring_mm) for reach in _AROUND_MM], 0)
    in_reach = np.hypot(*np.meshgrid(steps, steps)) <= _PROSTHESIS_REACH_MM
    rods = np.where(in_reach & (values > np.sort(dips)[..., -2] + _STANDS_OUT_HU), values, LOWEST_HU)
    for ossicle in filter(None, map(ear.outlines.get, (MALLEUS, INCUS))):
        rods[ossicle.contains(points_mm) & (values < ear.labyrinth.metal_hu)] = LOWEST_HU
    chains = rods
    for _ in range(round(_SHORTEST_ROD_MM / _SPACING_MM)):  # Each step may also lean by one place.
        chains = np.minimum(ndimage.maximum_filter(chains[:-1], (1, 3, 3)), rods[-len(chains) + 1 :])
    return float(chains.max())
