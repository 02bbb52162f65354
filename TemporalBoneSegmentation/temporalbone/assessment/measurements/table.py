"""The one table of measurements. Each is taken by one function of an ear."""

from collections.abc import Callable
from dataclasses import replace

from ...anatomy.bone import ear_canal_wall_mm
from ...anatomy.cochlea import duct_length_mm
from ...anatomy.ear import Ear
from ...anatomy.recess import recess_width_mm
from ...imaging.geometry import Array, length_mm
from ...imaging.masks import nearest_pair_mm
from ...structures import CAROTID, CHORDA_TYMPANI, EAR_CANAL, FACIAL_NERVE, INNER_EAR, SIGMOID_SINUS, STAPES, Structure
from ..names import EAR_CANAL_TO_SINUS, NO_NORMAL_SPIRAL, RECESS_WIDTH, FindingName
from .method import Method, Reading


def _along(line_mm: Array | None) -> Reading | None:
    return None if line_mm is None else Reading(round(length_mm(line_mm), 2), line_mm)


def _between(a_mm: Array | None, b_mm: Array) -> Reading | None:
    return None if a_mm is None or not len(a_mm) else _along(nearest_pair_mm(a_mm, b_mm))


def cochlear_duct_length(ear: Ear) -> Reading | None:
    a = _along(ear.cochlea.a_mm())
    return a and Reading(round(duct_length_mm(a.value), 1))


def _from_nerve_to(structure: Structure) -> Callable[[Ear], Reading | None]:
    return lambda ear: _between(ear.outlines[FACIAL_NERVE].surface_mm, ear.outlines[structure].surface_mm)


def _from_cochlea_to(structure: Structure) -> Callable[[Ear], Reading | None]:
    return lambda ear: _between(ear.cochlea.wall_mm(), ear.outlines[structure].surface_mm)


def ear_canal_to_sinus(ear: Ear) -> Reading | None:
    sinus_mm = ear.outlines[SIGMOID_SINUS].surface_mm
    usual = ear.atlas.places.bony_ear_canal
    unchanged = ear.ear_canal_wall_mm is not None and not ear.edits.get(EAR_CANAL)
    if not unchanged and (canal := ear.outlines.get(EAR_CANAL)):
        along_mm = canal.surface_mm[:, 0]
        return _between(canal.surface_mm[(along_mm > usual.low_mm[0]) & (along_mm < usual.high_mm[0])], sinus_mm)
    if not ear.scan.field.contains(usual.corners_mm).all():
        return None
    if ear.ear_canal_wall_mm is not None:
        return _between(ear.ear_canal_wall_mm, sinus_mm)
    reading = _between(ear_canal_wall_mm(ear.scan.hu, usual), sinus_mm)
    return reading and replace(reading, doubt="the ear canal's wall was found by threshold, and may be a cell's")


def facial_recess_width(ear: Ear) -> Reading | None:
    nerve_mm, chorda_mm = (ear.outlines[each].surface_mm for each in (FACIAL_NERVE, CHORDA_TYMPANI))
    return _along(recess_width_mm(nerve_mm, chorda_mm, ear.labyrinth.landmarks_mm["round window"]))


# Each error covers 95 % of those on simulated ears, unless its comment says otherwise. See docs/measurements.md.
METHODS = {
    "cochlear A": Method(
        definition="From the round window, through the modiolus, to the far wall of the basal turn.",
        plane="cochlear",
        take=lambda ear: _along(ear.cochlea.a_mm()),
        rests_on=(INNER_EAR,),
        normal_range=(8.4, 9.8),  # This is the mean ± 2 SD of 73 real labyrinths, as for B, H and the duct length.
        error=0.6,  # This is twice the spread on real specimens, as for H and the duct length.
        voided_by=NO_NORMAL_SPIRAL,
    ),
    "cochlear B": Method(
        definition="The basal turn's width, at right angles to A.",
        plane="cochlear",
        take=lambda ear: _along(ear.cochlea.b_mm()),
        rests_on=(INNER_EAR,),
        normal_range=(5.9, 7.4),
        error=0.3,
        voided_by=NO_NORMAL_SPIRAL,
    ),
    "cochlear H": Method(
        definition="From the middle of the basal turn to the apex, along the modiolus.",
        plane="modiolar",
        take=lambda ear: _along(ear.cochlea.h_mm()),
        rests_on=(INNER_EAR,),
        normal_range=(2.6, 3.6),
        error=0.5,
        voided_by=NO_NORMAL_SPIRAL,
    ),
    "facial nerve length": Method(
        definition="Along its centre, from the fundus to the stylomastoid foramen.",
        take=lambda ear: _along(ear.nerve_line_mm),
        rests_on=(FACIAL_NERVE,),
        normal_range=(24.8, 37.3),  # It spans the mean ± 2 SD of 14 source ears and of 10.15953/j.ctta.2026.163.
        error=1.3,
        markup="curve",
    ),
    "facial nerve to cochlea": Method(
        definition="The least gap between the nerve and the cochlea's wall.",
        take=_from_cochlea_to(FACIAL_NERVE),
        rests_on=(FACIAL_NERVE, INNER_EAR),
        normal_range=(0.2, 1.0),  # This is the mean ± 2 SD in a CT study of 405 ears.
        error=0.5,
        gap=True,
    ),
    "facial nerve to stapes": Method(
        definition="The least gap between the nerve and the stapes.",
        take=_from_nerve_to(STAPES),
        rests_on=(FACIAL_NERVE, STAPES),
        normal_range=(0.2, 1.1),  # This is the mean ± 2 SD of only 4 source ears.
        error=0.4,
        gap=True,
    ),
    "facial nerve to sigmoid sinus": Method(
        definition="The least gap between the nerve and the sinus.",
        take=_from_nerve_to(SIGMOID_SINUS),
        rests_on=(FACIAL_NERVE, SIGMOID_SINUS),
        normal_range=(3.5, 12.7),  # It spans the mean ± 2 SD of both sides in 10.1186/s40463-019-0324-0.
        error=0.8,
        gap=True,
    ),
    "cochlea to carotid": Method(
        definition="The least gap between the cochlea's wall and the artery.",
        take=_from_cochlea_to(CAROTID),
        rests_on=(INNER_EAR, CAROTID),
        normal_range=(0.2, 6.0),  # This span is reported from CT angiography and casts. A few lie further.
        error=0.3,
        gap=True,
    ),
    EAR_CANAL_TO_SINUS: Method(
        definition="The least gap between the bony ear canal's wall and the sinus.",
        take=ear_canal_to_sinus,
        rests_on=(SIGMOID_SINUS,),
        normal_range=(6.9, 20.7),  # It spans the mean ± 2 SD of both sides in 10.1186/s40463-019-0324-0.
        error=1.1,
        gap=True,
    ),
    "bone over superior canal": Method(
        definition="The shortest way from the top of the arch to the skull's cavity, cells included.",
        plane="Pöschl",
        take=lambda ear: _along(ear.roof.thinnest_mm) if ear.roof else None,
        rests_on=(INNER_EAR,),
        normal_range=(0.0, 1.7),  # This is the span of ten real specimens.
        error=0.5,
        gap=True,
        voided_by=(FindingName.ABSENT_CANAL, FindingName.DEHISCENCE),
    ),
    "cochlear duct length": Method(
        definition="Along the organ of Corti. It is not traced, but estimated as 4.16 A - 4 mm.",
        take=cochlear_duct_length,
        rests_on=(INNER_EAR,),
        normal_range=(30.9, 36.8),
        error=2.5,
        voided_by=NO_NORMAL_SPIRAL,
    ),
    RECESS_WIDTH: Method(
        definition="From the nerve to the chorda tympani, at the round window's level.",
        take=facial_recess_width,
        rests_on=(FACIAL_NERVE, CHORDA_TYMPANI),
        normal_range=(1.5, 3.6),  # This is the mean ± 2 SD of pooled studies (PMID 28196000, an unchecked identifier).
        error=1.3,
        gap=True,
        for_every_ear=False,
    ),
}
