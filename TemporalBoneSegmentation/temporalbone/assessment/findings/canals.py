"""Is each semicircular canal there, and has the superior one a roof?"""

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from ...anatomy.ear import Ear
from ...anatomy.posed_scan import DENSE_BONE_HU
from ...atlas.labyrinth import CANALS
from ...imaging.geometry import Array, length_mm
from ...structures import INNER_EAR
from .answers import CHOSEN_IN_SIMULATION, FINE_MM, Answer, Threshold, is_fine, unplaced, unreadable

FILLED = Threshold(yes_if="over", value=2.5, of_what="of bone", source=CHOSEN_IN_SIMULATION, error=0, thickest_mm=2.0)
ROOFLESS = Threshold(
    yes_if="under",
    value=0.15,
    unit="",
    of_what="of the otic capsule's density",
    source=CHOSEN_IN_SIMULATION,
    error=0.07,  # It was chosen on simulated ears too.
    thickest_mm=FINE_MM,  # Failures on simulated ears prompted this limit.
)

_DRAWN_WITHIN_MM = 1.3  # A canal counts as drawn where the outline comes this near to its normal course. A guess.
_SEARCH_MM = 0.5  # Its lumen is sought this far to each side. A guess.
_BONE_DENSITY = 0.8  # Over this share of the otic capsule's density, the lumen is bone. A guess.
_SHORTEST_GAP_MM = 1.0  # A longer gap in the outline makes the answer cannot tell. A guess.
_ARCH_MM = 1.5  # The scan must show this much of the arch's top, and as much above it. A guess.


def absence(ear: Ear) -> Answer:
    if cannot := unplaced(ear):
        return cannot
    answers = {name: _canal(name, ear) for name in CANALS}
    for present in (True, None):
        if reasons := {name: answer.reason for name, answer in answers.items() if answer.present is present}:
            line_mm = ear.labyrinth.parts_mm[next(iter(reasons))]
            return Answer(present, " ".join(dict.fromkeys(reasons.values())), place_mm=line_mm[len(line_mm) // 2])
    return Answer(False, "All three can be followed round.")


def _canal(name: str, ear: Ear) -> Answer:
    line_mm, drawn = _course(name, ear)
    if cannot := unreadable(ear, f"{name} canal", line_mm, FILLED.thickest_mm):
        return cannot
    step_mm = length_mm(line_mm) / len(line_mm)
    bone_mm = step_mm * _longest_run(ear.labyrinth.density_along(line_mm, _SEARCH_MM).min(1) > _BONE_DENSITY)
    if bone_mm > FILLED.value and ear.scan.ceiling_hu < DENSE_BONE_HU:
        return Answer(None, "The scan's highest values are cut off, so a narrow semicircular canal looks like bone.")
    if bone_mm > FILLED.value and is_fine(ear, line_mm):
        return Answer(True, f"Bone fills {bone_mm:.0f} mm of the {name} canal's course: it is absent or ossified.")
    if step_mm * _longest_run(~drawn) > _SHORTEST_GAP_MM:
        return Answer(None, f"Part of the {name} canal is too faint to follow.")
    return Answer(False, "")


def _course(name: str, ear: Ear) -> tuple[Array, Array]:
    """The normal labyrinth's line, moved to the middle of the outline, and at which points there is one."""
    line_mm = ear.labyrinth.parts_mm[name]
    samples_mm = ear.outlines[INNER_EAR].samples_mm
    near = KDTree(samples_mm).query_ball_point(line_mm, _DRAWN_WITHIN_MM)
    drawn = np.array([len(rows) > 0 for rows in near])
    along = np.gradient(line_mm, axis=0)
    along /= np.linalg.norm(along, axis=1, keepdims=True)
    middles_mm = [samples_mm[rows].mean(0) if rows else at for rows, at in zip(near, line_mm, strict=True)]
    shifts_mm = np.array(middles_mm) - line_mm
    return line_mm + shifts_mm - along * (shifts_mm * along).sum(1, keepdims=True), drawn


def _longest_run(chosen: Array) -> int:
    return int(np.bincount(ndimage.label(chosen)[0])[1:].max(initial=0))


def dehiscence(ear: Ear) -> Answer:
    """Even a no needs fine slices, since thicker ones blur the bone beside a gap across it."""
    line_mm = ear.labyrinth.parts_mm["superior"]
    top_mm = line_mm[line_mm[:, 2] > line_mm[:, 2].max() - _ARCH_MM]
    with_its_roof_mm = np.vstack([top_mm, top_mm + np.array([0, 0, _ARCH_MM])])
    if cannot := unreadable(ear, "superior canal's roof", with_its_roof_mm, ROOFLESS.thickest_mm):
        return cannot
    roof = ear.roof
    if roof is None or _canal("superior", ear).present:
        return Answer(None, "The top of the superior canal was not found.")
    no_roof_hu, clear_hu = (ear.labyrinth.hu_of(density) for density in (ROOFLESS.value, ROOFLESS.clear_value))
    if roof.faintest_hu > clear_hu:
        return Answer(False, f"Bone of {roof.faintest_hu:,.0f} HU or more covers the whole arch.")
    if ear.labyrinth.is_drained:
        return Answer(None, "Little or no bone shows over the arch, but a drained specimen's roof may have broken.")
    if roof.faintest_hu < no_roof_hu and roof.faint_patch_hu < clear_hu:
        words = f"No bone shows over the arch ({roof.faintest_hu:,.0f} HU). On CT, a very thin roof looks the same."
        return Answer(True, words, place_mm=roof.thinnest_mm.mean(0))
    return Answer(None, f"The roof is too faint to tell thin bone from none ({roof.faintest_hu:,.0f} HU).")
