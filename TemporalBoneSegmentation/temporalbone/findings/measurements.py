"""The table of measurements. Each is one function of the view, and carries the flags of the structures it rests on."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Literal

from ..ear import Finding, Markup, Measurement, Verdict
from ..imaging.geometry import Array, apply, length_mm
from ..imaging.masks import nearest_pair_mm
from ..structures import CAROTID, CHORDA_TYMPANI, EAR_CANAL, FACIAL_NERVE, INNER_EAR, SIGMOID_SINUS, STAPES, Structure
from . import bone
from .checklist.table import ABSENT_CANAL, DEHISCENCE, ELECTRODE, MALFORMED_COCHLEA, OSSIFICATION
from .cochlea import duct_length_mm
from .recess import recess_width_mm
from .view import EarView

_NARROWEST_DRAWN_MM = 0.4
"""Two voxels of the network that draws the small structures."""
_GAP_ERROR_MM = 0.3
"""By how much the outlines may understate a narrow gap."""


@dataclass(frozen=True, eq=False)
class Reading:
    value: float
    points_mm: Array | None = None
    """Where it was taken, in the atlas frame."""
    doubt: str = ""


@dataclass(frozen=True, kw_only=True)
class Method:
    take: Callable[[EarView], Reading | None]
    """Called only if all that it rests on is drawn. None means that the place was not found."""
    definition: str
    plane: Literal["cochlear", "modiolar", "Pöschl"] | None = None
    """The one that it is read in, if it has one of its own."""
    rests_on: tuple[Structure, ...]
    normal_range: tuple[float, float]
    error: float
    """docs/measurements.md gives the source of each range, and how each error was measured."""
    unit: str = "mm"
    markup: Literal["point", "line", "curve", "angle"] = "line"
    gap: bool = False
    """It may be narrower than a scan resolves."""
    voided_by: tuple[str, ...] = ()
    """The findings with which it does not mean what it should."""
    for_planning: bool = False


def _along(line_mm: Array | None) -> Reading | None:
    return None if line_mm is None else Reading(round(length_mm(line_mm), 2), line_mm)


def _between(a_mm: Array | None, b_mm: Array) -> Reading | None:
    return None if a_mm is None or not len(a_mm) else _along(nearest_pair_mm(a_mm, b_mm))


def cochlear_duct_length(view: EarView) -> Reading | None:
    a = _along(view.cochlea.a_mm())
    return a and Reading(round(duct_length_mm(a.value), 1))


def _from_nerve_to(structure: Structure) -> Callable[[EarView], Reading | None]:
    return lambda view: _between(view.outlines[FACIAL_NERVE].surface_mm, view.outlines[structure].surface_mm)


def _from_cochlea_to(structure: Structure) -> Callable[[EarView], Reading | None]:
    return lambda view: _between(view.cochlea.wall_mm(), view.outlines[structure].surface_mm)


def ear_canal_to_sinus(view: EarView) -> Reading | None:
    sinus_mm = view.outlines[SIGMOID_SINUS].surface_mm
    usual = view.atlas.places.bony_ear_canal
    unchanged = view.ear_canal_wall_mm is not None and not view.edits.get(EAR_CANAL)
    if not unchanged and (canal := view.outlines.get(EAR_CANAL)):
        along_mm = canal.surface_mm[:, 0]
        return _between(canal.surface_mm[(along_mm > usual.low_mm[0]) & (along_mm < usual.high_mm[0])], sinus_mm)
    if not view.survey.field.contains(usual.corners_mm).all():
        return None
    if view.ear_canal_wall_mm is not None:
        return _between(view.ear_canal_wall_mm, sinus_mm)
    reading = _between(bone.ear_canal_wall_mm(view.survey.hu, usual), sinus_mm)
    return reading and replace(reading, doubt="the ear canal's wall was found by threshold, and may be a cell's")


def facial_recess_width(view: EarView) -> Reading | None:
    nerve_mm, chorda_mm = (view.outlines[each].surface_mm for each in (FACIAL_NERVE, CHORDA_TYMPANI))
    return _along(recess_width_mm(nerve_mm, chorda_mm, view.labyrinth.landmarks_mm["round window"]))


NO_NORMAL_SPIRAL = (OSSIFICATION, MALFORMED_COCHLEA, ELECTRODE)

METHODS = {
    "cochlear A": Method(
        definition="From the round window, through the modiolus, to the far wall of the basal turn.",
        plane="cochlear",
        take=lambda view: _along(view.cochlea.a_mm()),
        rests_on=(INNER_EAR,),
        normal_range=(8.4, 9.8),
        error=0.6,
        voided_by=NO_NORMAL_SPIRAL,
    ),
    "cochlear B": Method(
        definition="The basal turn's width, at right angles to A.",
        plane="cochlear",
        take=lambda view: _along(view.cochlea.b_mm()),
        rests_on=(INNER_EAR,),
        normal_range=(5.9, 7.4),
        error=0.3,
        voided_by=NO_NORMAL_SPIRAL,
    ),
    "cochlear H": Method(
        definition="From the middle of the basal turn to the apex, along the modiolus.",
        plane="modiolar",
        take=lambda view: _along(view.cochlea.h_mm()),
        rests_on=(INNER_EAR,),
        normal_range=(2.6, 3.6),
        error=0.5,
        voided_by=NO_NORMAL_SPIRAL,
    ),
    "facial nerve length": Method(
        definition="Along its centre, from the fundus to the stylomastoid foramen.",
        take=lambda view: _along(view.nerve_line_mm),
        rests_on=(FACIAL_NERVE,),
        normal_range=(24.8, 37.3),
        error=1.3,
        markup="curve",
    ),
    "facial nerve to cochlea": Method(
        definition="The least gap between the nerve and the cochlea's wall.",
        take=_from_cochlea_to(FACIAL_NERVE),
        rests_on=(FACIAL_NERVE, INNER_EAR),
        normal_range=(0.2, 1.0),
        error=0.5,
        gap=True,
    ),
    "facial nerve to stapes": Method(
        definition="The least gap between the nerve and the stapes.",
        take=_from_nerve_to(STAPES),
        rests_on=(FACIAL_NERVE, STAPES),
        normal_range=(0.2, 1.1),
        error=0.4,
        gap=True,
    ),
    "facial nerve to sigmoid sinus": Method(
        definition="The least gap between the nerve and the sinus.",
        take=_from_nerve_to(SIGMOID_SINUS),
        rests_on=(FACIAL_NERVE, SIGMOID_SINUS),
        normal_range=(3.5, 12.7),
        error=0.8,
        gap=True,
    ),
    "cochlea to carotid": Method(
        definition="The least gap between the cochlea's wall and the artery.",
        take=_from_cochlea_to(CAROTID),
        rests_on=(INNER_EAR, CAROTID),
        normal_range=(0.2, 6.0),
        error=0.3,
        gap=True,
    ),
    "ear canal to sigmoid sinus": Method(
        definition="The least gap between the bony ear canal's wall and the sinus.",
        take=ear_canal_to_sinus,
        rests_on=(SIGMOID_SINUS,),
        normal_range=(6.9, 20.7),
        error=1.1,
        gap=True,
    ),
    "bone over superior canal": Method(
        definition="The shortest way from the top of the arch to the skull's cavity, cells included.",
        plane="Pöschl",
        take=lambda view: _along(view.roof.thinnest_mm) if view.roof else None,
        rests_on=(INNER_EAR,),
        normal_range=(0.0, 1.7),
        error=0.5,
        gap=True,
        voided_by=(ABSENT_CANAL, DEHISCENCE),
    ),
    "cochlear duct length": Method(
        definition="Along the organ of Corti. It is not traced, but estimated as 4.16 A - 4 mm.",
        take=cochlear_duct_length,
        rests_on=(INNER_EAR,),
        normal_range=(30.9, 36.8),
        error=2.5,
        voided_by=NO_NORMAL_SPIRAL,
    ),
    "facial recess width": Method(
        definition="From the nerve to the chorda tympani, at the round window's level.",
        take=facial_recess_width,
        rests_on=(FACIAL_NERVE, CHORDA_TYMPANI),
        normal_range=(1.5, 3.6),
        error=1.3,
        gap=True,
        for_planning=True,
    ),
}


def measure(view: EarView, verdicts: Mapping[str, Verdict], findings: Mapping[str, Finding]) -> dict[str, Measurement]:
    return {
        name: _measurement(method, view, verdicts, findings)
        for name, method in METHODS.items()
        if view.planned or not method.for_planning
    }


def _measurement(
    method: Method, view: EarView, verdicts: Mapping[str, Verdict], findings: Mapping[str, Finding]
) -> Measurement:
    untaken = Measurement(
        value=None,
        unit=method.unit,
        status="not measured",
        reason="",
        normal_range=method.normal_range,
        error=method.error,
    )
    if missing := [structure.name for structure in method.rests_on if structure not in view.outlines]:
        return replace(untaken, reason=f"the {missing[0]} is not drawn")
    reading = method.take(view)
    if reading is None:
        return replace(untaken, reason="the place where it is taken was not found, or lies outside the scan")
    limit_mm = _limit_mm(reading, view) if method.gap else None
    doubts = [f"it does not hold with the finding: {name}" for name in method.voided_by if findings[name].present]
    doubts += [f"the scan cannot rule out: {name}" for name in method.voided_by if findings[name].present is None]
    doubts += ["it is less than this scan resolves"] if limit_mm else _out_of_range(reading.value, *method.normal_range)
    doubts += filter(None, [reading.doubt])
    doubts += _of_its_place(reading, view)
    doubts += [f"check the {each.name}" for each in method.rests_on if verdicts[each.name].status != "good"]
    markup = None
    if reading.points_mm is not None:
        markup = Markup(method.markup, apply(view.survey.pose.atlas_to_patient, reading.points_mm).round(2).tolist())
    return replace(
        untaken,
        value=limit_mm or reading.value,
        under=limit_mm is not None,
        status="check" if doubts else "good",
        reason="; ".join(doubts),
        markup=markup,
    )


def _limit_mm(gap: Reading, view: EarView) -> float | None:
    """For a gap that reads narrower than a slice is thick: the width that it surely lies under."""
    slices_mm = view.survey.voxel_mm[2] if gap.points_mm is None else view.survey.slices_mm(gap.points_mm).max()
    resolved_mm = max(float(slices_mm), _NARROWEST_DRAWN_MM)
    return round(resolved_mm + _GAP_ERROR_MM, 1) if gap.value < resolved_mm else None


def _out_of_range(value: float, low: float, high: float) -> list[str]:
    return [] if low <= value <= high else [f"it is {'under' if value < low else 'over'} the normal range"]


def _of_its_place(reading: Reading, view: EarView) -> Iterator[str]:
    if reading.points_mm is None:
        return
    survey = view.survey
    if any(slab.meets(reading.points_mm) for slab in (*survey.steps, *survey.field.blanks)):
        yield "it is taken across a break in the image"
    if survey.field.depth_mm(reading.points_mm).min() < survey.voxel_mm[2]:
        yield "it is taken at the edge of the scan"
