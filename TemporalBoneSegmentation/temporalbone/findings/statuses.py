"""Judge each structure: good, check or not drawn. Unusual anatomy is flagged, never corrected."""

from collections.abc import Iterator, Mapping

import numpy as np

from ..doubt import Doubt
from ..ear import Finding, Verdict
from ..imaging.fingerprint import EMPTY
from ..imaging.geometry import Array, apply
from ..imaging.masks import voxels_mm
from ..structures import Structure
from .checklist.table import CHECKLIST
from .doubts import labyrinth, nerve, scan, shape, tissue
from .view import EarView

_MOSTLY_IN_VIEW = 0.5


def _source(structure: Structure, view: EarView) -> Iterator[Doubt]:
    if view.stored is not None and view.stored.get(structure, EMPTY) == EMPTY:
        yield Doubt("it was drawn by the user")
        return
    when = "before the user's edit, " if view.edits[structure] else ""
    if structure in view.unsure:
        yield Doubt(f"{when}the network {'was' if when else 'is'} unsure of it")
    if structure in view.inferred:
        yield Doubt(when + view.inferred[structure].text, view.inferred[structure].place_mm)


_OF_THE_SCAN = (scan.cut_off, scan.thick_slices, scan.breaks, scan.clipping)
"""No review clears these, since a person sees no more in the scan than it holds."""
_OF_THE_OUTLINE = (
    scan.poor_fit,
    _source,
    tissue.wrong_filling,
    tissue.no_bone,
    tissue.no_wall,
    nerve.wrong_tissue,
    nerve.second_canal,
    shape.size,
    shape.pieces,
    shape.open_loops,
    shape.neighbours,
    shape.unusual_place,
    labyrinth.unusual_wall,
)


def judge(view: EarView, findings: Mapping[str, Finding]) -> dict[str, Verdict]:
    return {structure.name: _verdict(structure, view, findings) for structure in view.fingerprints}


def _verdict(structure: Structure, view: EarView, findings: Mapping[str, Finding]) -> Verdict:
    found = [
        Doubt(f"finding: {name}") if each.place_mm is None else Doubt.at(each.place_mm[None], f"finding: {name}")
        for name, each in findings.items()
        if each.present and structure in CHECKLIST[name].lowers
    ]
    reviewed = structure in view.reviewed
    if structure not in view.outlines:
        why = Doubt.joined([*found, Doubt(_why_empty(structure, view))])
        return Verdict(
            0.0, "not drawn", why.text, reviewed, _place_lps_mm(why, view.atlas.usual_place_mm(structure), view)
        )
    checks = _OF_THE_SCAN if reviewed else _OF_THE_SCAN + _OF_THE_OUTLINE
    why = Doubt.joined(found + [doubt for check in checks for doubt in check(structure, view)])
    place_lps_mm = _place_lps_mm(why, None if why.place_mm else voxels_mm(view.outlines[structure].mask), view)
    return Verdict(view.volumes_mm3[structure], "check" if why.text else "good", why.text, reviewed, place_lps_mm)


def _place_lps_mm(doubt: Doubt, structure_mm: Array | None, view: EarView) -> list[float] | None:
    place_mm = doubt.place_mm
    if place_mm is None and structure_mm is not None:  # Unlike the median, the mean leaves no tie between voxels.
        place_mm = structure_mm[np.linalg.norm(structure_mm - structure_mm.mean(0), axis=1).argmin()]
    return None if place_mm is None else list(apply(view.survey.pose.atlas_to_patient, place_mm).round(3).tolist())


def _why_empty(structure: Structure, view: EarView) -> str:
    if view.edits[structure]:
        return "it was removed by the user"
    if scan.share_in_view(structure, view) < _MOSTLY_IN_VIEW:
        return "it lies outside the scan"
    if view.survey.is_too_coarse_for(structure):
        slices_mm = view.survey.usual_slices_mm(structure)
        return f"slices of {slices_mm:.3g} mm are too thick to show it (limit {structure.expected.drawn_to_mm:g} mm)"
    if structure.expected.may_be_absent:
        return "it was not seen: it may be absent, eroded or too faint"
    return "it was not seen"
