"""Judge each structure: good, check or not drawn. Unusual anatomy is flagged, never corrected."""

from collections.abc import Iterator, Mapping, Sequence

from ...anatomy.doubt import Doubt
from ...anatomy.ear import Ear
from ...anatomy.outline import most_central
from ...structures import Structure
from ..findings.answers import Answer
from ..records import Verdict
from . import coverage, departures, labyrinth, nerve, shape, tissue

_MOSTLY_IN_VIEW = 0.5  # A structure lies outside a scan that holds less of its usual place. A guess.


def _how_it_was_drawn(structure: Structure, ear: Ear) -> Iterator[Doubt]:
    if ear.is_drawn_by_the_user(structure):
        yield Doubt("it was drawn by the user")
        return
    when = "before the user's edit, " if ear.edits[structure] else ""
    is_usual = coverage.is_poorly_shown(structure, ear)
    if structure in ear.unsure:
        yield Doubt(f"{when}the network {'was' if when else 'is'} unsure of it", of_the_scan=is_usual)
    if structure in ear.inferred:
        yield Doubt(when + ear.inferred[structure].text, ear.inferred[structure].place_mm, is_usual)


# No review clears these, since a person sees no more in the scan than it holds.
_OF_THE_SCAN = (coverage.cut_off, coverage.thick_slices, coverage.breaks, coverage.clipping, coverage.noise)
_OF_THE_OUTLINE = (
    coverage.poor_fit,
    _how_it_was_drawn,
    departures.touched,
    departures.walled_up,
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


def doubts_about(structure: Structure, ear: Ear, findings: Mapping[str, Answer], reviewed: bool) -> list[Doubt]:
    """`findings` are those that are a yes, and cast doubt on this structure. A structure without doubts is good."""
    doubts = [
        Doubt(f"finding: {name}") if each.place_mm is None else Doubt.at(each.place_mm[None], f"finding: {name}")
        for name, each in findings.items()
    ]
    if structure not in ear.outlines:
        return [*doubts, _why_empty(structure, ear)]
    doubts += ear.once(_doubts_of_the_scan)[structure]
    return doubts if reviewed else doubts + ear.once(_doubts_of_the_outlines)[structure]


def verdict_on(structure: Structure, ear: Ear, doubts: Sequence[Doubt], reviewed: bool) -> Verdict:
    """What is particular to this ear is said first, and gives the place."""
    why = Doubt.joined(sorted(doubts, key=lambda doubt: doubt.of_the_scan))
    if structure not in ear.outlines:
        usual_mm = ear.atlas.usual_place_mm(structure)
        place_mm = why.place_mm or (None if usual_mm is None else most_central(usual_mm))
        return Verdict(0.0, "not drawn", why.text, reviewed, None if place_mm is None else ear.lps_mm(place_mm, 3))
    place_lps_mm = ear.lps_mm(why.place_mm or ear.outlines[structure].middle_mm, 3)
    return Verdict(ear.volume_mm3(structure), "check" if why.text else "good", why.text, reviewed, place_lps_mm)


def _doubts_of_the_scan(ear: Ear) -> dict[Structure, list[Doubt]]:
    return {each: [doubt for check in _OF_THE_SCAN for doubt in check(each, ear)] for each in ear.outlines}


def _doubts_of_the_outlines(ear: Ear) -> dict[Structure, list[Doubt]]:
    return {each: [doubt for check in _OF_THE_OUTLINE for doubt in check(each, ear)] for each in ear.outlines}


def _why_empty(structure: Structure, ear: Ear) -> Doubt:
    if ear.edits[structure]:
        return Doubt("it was removed by the user")
    if coverage.share_in_view(structure, ear) < _MOSTLY_IN_VIEW:
        return Doubt("it lies outside the scan", of_the_scan=True)
    if ear.scan.is_too_coarse_for(structure):
        slices_mm = ear.scan.usual_slices_mm(structure)
        limit_mm = structure.expected.drawn_to_mm
        return Doubt(f"slices of {slices_mm:.3g} mm are too thick to show it (limit {limit_mm:g} mm)", of_the_scan=True)
    if structure.expected.may_be_absent:
        return Doubt("it was not seen: it may be absent, eroded or too faint")
    return Doubt("it was not seen")
