"""The table of measurements. Each is one function of the view, and carries the flags of the structures it rests on."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Literal

from ..ear import Markup, Measurement, Verdict
from ..imaging.geometry import Array, apply, length_mm
from ..imaging.masks import nearest_pair_mm
from ..structures import CAROTID, EAR_CANAL, FACIAL_NERVE, INNER_EAR, SIGMOID_SINUS, STAPES, Structure
from . import bone
from .cochlea import duct_length_mm
from .nerve import centre_line_mm
from .view import EarView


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
    rests_on: tuple[Structure, ...]
    unit: str = "mm"
    markup: Literal["point", "line", "curve", "angle"] = "line"
    normal_range: tuple[float, float] | None = None
    """docs/measurements.md gives the source of each."""


def _along(line_mm: Array | None) -> Reading | None:
    return None if line_mm is None else Reading(round(length_mm(line_mm), 2), line_mm)


def _between(a_mm: Array | None, b_mm: Array | None) -> Reading | None:
    if a_mm is None or b_mm is None or not len(a_mm) or not len(b_mm):
        return None
    return _along(nearest_pair_mm(a_mm, b_mm))


def cochlear_a(view: EarView) -> Reading | None:
    return _along(view.cochlea.a_mm()) if view.cochlea else None


def cochlear_b(view: EarView) -> Reading | None:
    return _along(view.cochlea.b_mm()) if view.cochlea else None


def cochlear_h(view: EarView) -> Reading | None:
    return _along(view.cochlea.h_mm()) if view.cochlea else None


def cochlear_duct_length(view: EarView) -> Reading | None:
    a = cochlear_a(view)
    return Reading(round(duct_length_mm(a.value), 1)) if a else None


def facial_nerve_length(view: EarView) -> Reading | None:
    return _along(centre_line_mm(view.masks[FACIAL_NERVE], view.atlas.places.fundus_mm))


def facial_nerve_to_cochlea(view: EarView) -> Reading | None:
    return _between(view.surfaces_mm[FACIAL_NERVE], view.cochlea.wall_mm()) if view.cochlea else None


def facial_nerve_to_stapes(view: EarView) -> Reading | None:
    return _between(view.surfaces_mm[FACIAL_NERVE], view.surfaces_mm[STAPES])


def facial_nerve_to_sinus(view: EarView) -> Reading | None:
    return _between(view.surfaces_mm[FACIAL_NERVE], view.surfaces_mm[SIGMOID_SINUS])


def cochlea_to_carotid(view: EarView) -> Reading | None:
    return _between(view.cochlea.wall_mm(), view.surfaces_mm[CAROTID]) if view.cochlea else None


def ear_canal_to_sinus(view: EarView) -> Reading | None:
    wall_mm = view.surfaces_mm.get(EAR_CANAL)
    if wall_mm is None:
        wall_mm = bone.ear_canal_wall_mm(view.hu, view.atlas.places.bony_ear_canal)
    return _between(wall_mm, view.surfaces_mm[SIGMOID_SINUS])


def bone_over_superior_canal(view: EarView) -> Reading | None:
    top_mm = view.atlas.landmarks_mm["top of superior canal"]
    cover = _along(bone.superior_canal_cover_mm(view.masks[INNER_EAR], view.hu, top_mm))
    if cover and cover.value < view.voxel_mm.max():
        return replace(cover, doubt="bone thinner than a voxel cannot be told from none")
    return cover


METHODS = {
    "cochlear A": Method(take=cochlear_a, rests_on=(INNER_EAR,), normal_range=(8.4, 10.0)),
    "cochlear B": Method(take=cochlear_b, rests_on=(INNER_EAR,), normal_range=(5.9, 7.4)),
    "cochlear H": Method(take=cochlear_h, rests_on=(INNER_EAR,), normal_range=(2.4, 3.7)),
    "facial nerve length": Method(take=facial_nerve_length, rests_on=(FACIAL_NERVE,), markup="curve"),
    "facial nerve to cochlea": Method(
        take=facial_nerve_to_cochlea, rests_on=(FACIAL_NERVE, INNER_EAR), normal_range=(0.2, 1.0)
    ),
    "facial nerve to stapes": Method(take=facial_nerve_to_stapes, rests_on=(FACIAL_NERVE, STAPES)),
    "facial nerve to sigmoid sinus": Method(
        take=facial_nerve_to_sinus, rests_on=(FACIAL_NERVE, SIGMOID_SINUS), normal_range=(3.5, 12.7)
    ),
    "cochlea to carotid": Method(take=cochlea_to_carotid, rests_on=(INNER_EAR, CAROTID), normal_range=(0.2, 6.0)),
    "ear canal to sigmoid sinus": Method(take=ear_canal_to_sinus, rests_on=(SIGMOID_SINUS,), normal_range=(6.9, 20.7)),
    "bone over superior canal": Method(take=bone_over_superior_canal, rests_on=(INNER_EAR,)),
    "cochlear duct length": Method(take=cochlear_duct_length, rests_on=(INNER_EAR,), normal_range=(30.9, 37.6)),
}


def measure(view: EarView, verdicts: Mapping[str, Verdict]) -> dict[str, Measurement]:
    return {name: _measurement(method, view, verdicts) for name, method in METHODS.items()}


def _measurement(method: Method, view: EarView, verdicts: Mapping[str, Verdict]) -> Measurement:
    untaken = Measurement(
        value=None, unit=method.unit, status="not measured", reason="", normal_range=method.normal_range
    )
    if missing := [structure.name for structure in method.rests_on if structure not in view.masks]:
        return replace(untaken, reason=f"the {missing[0]} is not drawn")
    reading = method.take(view)
    if reading is None:
        return replace(untaken, reason="the place where it is taken was not found, or lies outside the scan")
    flagged = [structure.name for structure in method.rests_on if verdicts[structure.name].status != "good"]
    inherited = ". ".join(f"{name}: {verdicts[name].reason}" for name in flagged)
    reason = "; ".join(filter(None, (inherited, reading.doubt)))
    markup = None
    if reading.points_mm is not None:
        markup = Markup(method.markup, apply(view.pose.atlas_to_patient, reading.points_mm).round(2).tolist())
    return replace(untaken, value=reading.value, status="check" if reason else "good", reason=reason, markup=markup)
