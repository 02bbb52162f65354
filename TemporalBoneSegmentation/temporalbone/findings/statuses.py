"""Judge each structure: good, check or not drawn. Unusual anatomy is flagged, never corrected."""

from collections.abc import Iterator

import numpy as np
from scipy.spatial import KDTree

from ..ear import Verdict
from ..imaging.geometry import Array
from ..imaging.masks import loops_of, pieces_of
from ..structures import BY_NAME, STRUCTURES, Structure
from .view import EarView

POOR_FIT = 0.6
_SLICE_SLACK_MM = 0.01
"""A header's rounding must not take a scan past a limit."""
_WHOLLY_IN_VIEW = 0.93
_MOSTLY_IN_VIEW = 0.5
_LEAST_SHARE_OF_A_PIECE = 0.02
_MOST_SHARE_ASTRAY = 0.03


def judge(view: EarView) -> dict[str, Verdict]:
    present = view.sought | view.masks.keys()
    return {structure.name: _verdict(structure, view) for structure in STRUCTURES if structure in present}


def is_too_coarse_for(structure: Structure, voxel_mm: Array) -> bool:
    return bool(voxel_mm.max() > structure.expected.drawn_to_mm + _SLICE_SLACK_MM)


def _verdict(structure: Structure, view: EarView) -> Verdict:
    if structure not in view.masks:
        return Verdict(0.0, "not drawn", _why_empty(structure, view))
    checks = (_of_the_scan, _of_its_source, _of_its_size, _of_its_neighbours, _of_its_course)
    doubts = [doubt for check in checks for doubt in check(structure, view)]
    return Verdict(view.volumes_mm3[structure], "check" if doubts else "good", "; ".join(doubts))


def _share_in_view(structure: Structure, view: EarView) -> float:
    """Of its usual place or, where the atlas knows none, of the corners of a box just around it."""
    place_mm = view.atlas.usual_place_mm(structure)
    if place_mm is None and structure in view.masks:
        place_mm = view.masks[structure].padded(2).grid.corners_mm
    return 1.0 if place_mm is None else float(view.field_of_view.contains(place_mm).mean())


def _why_empty(structure: Structure, view: EarView) -> str:
    if structure in view.edited:
        return "it was removed by the user"
    if _share_in_view(structure, view) < _MOSTLY_IN_VIEW:
        return "it lies outside the scan"
    if is_too_coarse_for(structure, view.voxel_mm):
        limit_mm = structure.expected.drawn_to_mm
        return f"slices of {view.voxel_mm.max():.3g} mm are too thick to show it (limit {limit_mm:g} mm)"
    if structure.expected.may_be_absent:
        return "it was not seen: it may be absent, eroded or too faint"
    return "it was not seen"


def _of_the_scan(structure: Structure, view: EarView) -> Iterator[str]:
    if view.pose.fit < POOR_FIT:
        yield "the ear fits the atlas poorly"
    if _share_in_view(structure, view) < _WHOLLY_IN_VIEW:
        yield "part of it lies outside the scan"
    if view.voxel_mm.max() > structure.expected.good_to_mm + _SLICE_SLACK_MM:
        yield f"slices of {view.voxel_mm.max():.2g} mm show it poorly"


def _of_its_source(structure: Structure, view: EarView) -> Iterator[str]:
    if view.stored_mm3 is not None and not view.stored_mm3.get(structure):
        yield "it was drawn by the user"
        return
    when = "before the user's edit, " if structure in view.edited else ""
    if structure in view.unsure:
        yield f"{when}the network {'was' if when else 'is'} unsure of it"
    if structure in view.inferred:
        yield when + view.inferred[structure]


def _of_its_size(structure: Structure, view: EarView) -> Iterator[str]:
    low, high = structure.expected.volume_mm3
    volume_mm3 = view.volumes_mm3[structure]
    if not low <= volume_mm3 <= high:
        yield f"it is unusually {'small' if volume_mm3 < low else 'large'} (usually {low:g} to {high:g} mm³)"
    counts = pieces_of(view.masks[structure].array)[1]
    pieces = int((counts > _LEAST_SHARE_OF_A_PIECE * counts.sum()).sum())
    if pieces > 1 and structure.expected.one_piece:
        yield f"it is in {pieces} pieces"
    if structure.expected.loops and (loops := loops_of(view.masks[structure].array)) < structure.expected.loops:
        yield f"only {loops} of its {structure.expected.loops} loops are closed"


def _of_its_neighbours(structure: Structure, view: EarView) -> Iterator[str]:
    for name, widest_mm in structure.expected.touches_mm.items():
        if BY_NAME[name] in view.masks:
            neighbour = KDTree(view.voxels_mm[BY_NAME[name]], balanced_tree=False)
            reach_mm = widest_mm + view.labels.grid.spacing_mm.max()
            if np.isinf(neighbour.query(view.voxels_mm[structure], distance_upper_bound=reach_mm)[0]).all():
                yield f"it does not reach the {name}"


def _of_its_course(structure: Structure, view: EarView) -> Iterator[str]:
    expected = structure.expected
    if expected.strays_mm is not None:
        usual = KDTree(view.atlas.usual_place_mm(structure, share_of_peak=0.1))
        if (usual.query(view.voxels_mm[structure])[0] > expected.strays_mm).mean() > _MOST_SHARE_ASTRAY:
            yield "it leaves the usual course"
    for name, reach_mm in expected.passes_mm.items():
        if np.linalg.norm(view.voxels_mm[structure] - view.atlas.landmarks_mm[name], axis=1).min() > reach_mm:
            yield f"it does not reach the {name}"
