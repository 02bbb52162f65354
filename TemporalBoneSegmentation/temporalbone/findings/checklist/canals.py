"""Is each semicircular canal there, and has the superior one a roof?"""

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from ...atlas.labyrinth import CANALS
from ...ear import Finding
from ...imaging.geometry import Array, length_mm
from ...structures import INNER_EAR
from ..survey import DENSE_BONE_HU
from ..view import EarView
from .limits import FINE_MM, is_fine, unplaced, unreadable

_THICKEST_MM = 2.0
_DRAWN_WITHIN_MM = 1.3
_SEARCH_MM = 0.5
_BONE_DENSITY = 0.8
_SHORTEST_ABSENCE_MM = 2.5
_SHORTEST_GAP_MM = 1.0

_NO_ROOF = 0.15
_CLEAR_ROOF = 0.22
"""The density of the thinnest part of the roof, against the otic capsule's."""


def absence(view: EarView) -> Finding:
    if cannot := unplaced(view):
        return cannot
    answers = {name: _canal(name, view) for name in CANALS}
    for present in (True, None):
        if reasons := {name: answer.reason for name, answer in answers.items() if answer.present is present}:
            line_mm = view.labyrinth.parts_mm[next(iter(reasons))]
            return Finding(present, " ".join(dict.fromkeys(reasons.values())), place_mm=line_mm[len(line_mm) // 2])
    return Finding(False, "All three can be followed round.")


def _canal(name: str, view: EarView) -> Finding:
    line_mm, drawn = _course(name, view)
    if cannot := unreadable(view, f"{name} canal", line_mm, _THICKEST_MM):
        return cannot
    step_mm = length_mm(line_mm) / len(line_mm)
    bone_mm = step_mm * _longest_run(view.labyrinth.density_along(line_mm, _SEARCH_MM).min(1) > _BONE_DENSITY)
    if bone_mm > _SHORTEST_ABSENCE_MM and view.survey.ceiling_hu < DENSE_BONE_HU:
        return Finding(None, "The scan's highest values are cut off, so a narrow semicircular canal looks like bone.")
    if bone_mm > _SHORTEST_ABSENCE_MM and is_fine(view, line_mm):
        return Finding(True, f"Bone fills {bone_mm:.0f} mm of the {name} canal's course: it is absent or ossified.")
    if step_mm * _longest_run(~drawn) > _SHORTEST_GAP_MM:
        return Finding(None, f"Part of the {name} canal is too faint to follow.")
    return Finding(False, "")


def _course(name: str, view: EarView) -> tuple[Array, Array]:
    """The normal labyrinth's line, moved to the middle of the outline, and at which points there is one."""
    line_mm = view.labyrinth.parts_mm[name]
    samples_mm = view.outlines[INNER_EAR].samples_mm
    near = KDTree(samples_mm).query_ball_point(line_mm, _DRAWN_WITHIN_MM)
    drawn = np.array([len(rows) > 0 for rows in near])
    along = np.gradient(line_mm, axis=0)
    along /= np.linalg.norm(along, axis=1, keepdims=True)
    shifts_mm = np.array(
        [samples_mm[rows].mean(0) - at if rows else np.zeros(3) for rows, at in zip(near, line_mm, strict=True)]
    )
    return line_mm + shifts_mm - along * (shifts_mm * along).sum(1, keepdims=True), drawn


def _longest_run(chosen: Array) -> int:
    return int(np.bincount(ndimage.label(chosen)[0])[1:].max(initial=0))


def dehiscence(view: EarView) -> Finding:
    """Even a no needs fine slices, since thicker ones blur the bone beside a gap across it."""
    line_mm = view.labyrinth.parts_mm["superior"]
    top_mm = line_mm[line_mm[:, 2] > line_mm[:, 2].max() - 1.5]
    if cannot := unreadable(
        view, "superior canal's roof", np.vstack([top_mm, top_mm + np.array([0, 0, 1.5])]), FINE_MM
    ):
        return cannot
    roof = view.roof
    if roof is None or _canal("superior", view).present:
        return Finding(None, "The top of the superior canal was not found.")
    no_roof_hu, clear_hu = (view.labyrinth.hu_of(density) for density in (_NO_ROOF, _CLEAR_ROOF))
    if roof.faintest_hu > clear_hu:
        return Finding(False, f"Bone of {roof.faintest_hu:,.0f} HU or more covers the whole arch.")
    if view.labyrinth.is_drained:
        return Finding(None, "Little or no bone shows over the arch, but a drained specimen's roof may have broken.")
    if roof.faintest_hu < no_roof_hu and roof.faint_patch_hu < clear_hu:
        return Finding(
            True,
            f"No bone shows over the arch ({roof.faintest_hu:,.0f} HU). On CT, a very thin roof looks the same.",
            place_mm=roof.thinnest_mm.mean(0),
        )
    return Finding(None, f"The roof is too faint to tell thin bone from none ({roof.faintest_hu:,.0f} HU).")
