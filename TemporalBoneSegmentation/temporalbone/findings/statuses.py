"""Judge each structure: good, check or not drawn. Unusual anatomy is flagged, never corrected."""

from collections.abc import Iterator, Mapping

from ..ear import Finding, Verdict
from ..imaging.fingerprint import EMPTY
from ..structures import Structure
from .checklist.table import CHECKLIST
from .doubts import labyrinth, nerve, scan, shape, tissue
from .view import EarView

_MOSTLY_IN_VIEW = 0.5


def _source(structure: Structure, view: EarView) -> Iterator[str]:
    if view.stored is not None and view.stored.get(structure, EMPTY) == EMPTY:
        yield "it was drawn by the user"
        return
    when = "before the user's edit, " if view.edits[structure] else ""
    if structure in view.unsure:
        yield f"{when}the network {'was' if when else 'is'} unsure of it"
    if structure in view.inferred:
        yield when + view.inferred[structure]


_OF_THE_SCAN = (scan.cut_off, scan.thick_slices, scan.breaks, scan.clipping)
"""No review clears these, since a person sees no more in the scan than it holds."""
_OF_THE_OUTLINE = (
    scan.poor_fit,
    _source,
    tissue.wrong_filling,
    tissue.no_bone,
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
        f"finding: {name}" for name, each in findings.items() if each.present and structure in CHECKLIST[name].lowers
    ]
    reviewed = structure in view.reviewed
    if structure not in view.outlines:
        return Verdict(0.0, "not drawn", "; ".join([*found, _why_empty(structure, view)]), reviewed)
    checks = _OF_THE_SCAN if reviewed else _OF_THE_SCAN + _OF_THE_OUTLINE
    doubts = found + [doubt for check in checks for doubt in check(structure, view)]
    return Verdict(view.volumes_mm3[structure], "check" if doubts else "good", "; ".join(doubts), reviewed)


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
