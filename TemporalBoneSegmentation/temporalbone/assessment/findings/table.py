"""The one table of findings. Each threshold stands beside the function that uses it, with its source and error."""

from ...anatomy.content import Content
from ...anatomy.ear import Ear
from ...anatomy.spaces import MASTOID, Region
from ...structures import (
    CHORDA_TYMPANI,
    DURA,
    EAR_CANAL,
    FACIAL_NERVE,
    INNER_EAR,
    INTERNAL_AUDITORY_CANAL,
    JUGULAR_BULB,
    OSSICLES,
    SIGMOID_SINUS,
    STAPES,
    VESTIBULAR_AQUEDUCT,
)
from ..names import EAR_CANAL_TO_SINUS, FindingName
from . import canals, channels, cochlea, erosions, fillings, mastoid, middle_ear, nerve, unexplained, veins
from .answers import Answer
from .check import Check
from .departed import Explanation

_INNER_EAR = (Region.LABYRINTH, Region.OTIC_CAPSULE)
_TYMPANUM = (Region.MIDDLE_EAR, Region.ATTIC)
_SOFT = (Content.FILLED_SPACE, Content.FILLED_EAR_CANAL)
_LOST = (Content.LOST_BONE,)
_NEW = (Content.NEW_BONE,)


def _unexplained(ear: Ear) -> Answer:
    answers = ((check.explains, check.answer_for(ear)) for check in FINDINGS.values() if check.explains)
    explanations = [(explains, answer.place_mm) for explains, answer in answers if answer.present]
    return unexplained.unexplained_tissue(ear, explanations)


FINDINGS: dict[str, Check] = {
    FindingName.OSSIFICATION: Check(
        cochlea.ossification,
        cochlea.OSSIFIED,
        "cochlear",
        for_every_ear=True,
        near="cochlea centre",
        lowers=(INNER_EAR,),
        explains=Explanation(_NEW, _INNER_EAR),
    ),
    FindingName.MALFORMED_COCHLEA: Check(
        cochlea.malformation,
        cochlea.SHORT,
        for_every_ear=True,
        near="cochlea centre",
        lowers=(INNER_EAR,),
        explains=Explanation(_NEW + _LOST, _INNER_EAR, within_mm=6),
    ),
    FindingName.ABSENT_CANAL: Check(
        canals.absence,
        canals.FILLED,
        for_every_ear=True,
        near="vestibule",
        lowers=(INNER_EAR,),
        explains=Explanation(_NEW, _INNER_EAR),
    ),
    FindingName.DEHISCENCE: Check(
        canals.dehiscence,
        canals.ROOFLESS,
        "Pöschl",
        for_every_ear=True,
        near="top of superior canal",
        explains=Explanation(_LOST, within_mm=5),
    ),
    FindingName.ELECTRODE: Check(
        cochlea.electrode,
        cochlea.IMPLANTED,
        "cochlear",
        for_every_ear=True,
        near="cochlea centre",
        lowers=(INNER_EAR,),
        explains=Explanation(_NEW),
    ),
    FindingName.PROSTHESIS: Check(
        middle_ear.prosthesis,
        middle_ear.DENSE_SHAFT,
        for_every_ear=True,
        near="stapes footplate",
        lowers=OSSICLES,
        explains=Explanation(_NEW + _LOST, _TYMPANUM, within_mm=6),
    ),
    FindingName.OPACIFIED_MIDDLE_EAR: Check(
        middle_ear.opacification,
        middle_ear.OPACIFIED,
        for_every_ear=True,
        near="oval window",
        lowers=(STAPES,),
        explains=Explanation(_SOFT, _TYMPANUM),
    ),
    FindingName.ATTIC_SOFT_TISSUE: Check(
        fillings.attic_soft_tissue,
        fillings.IN_THE_ATTIC,
        "coronal",
        for_every_ear=True,
        near="top of malleus head",
        explains=Explanation(_SOFT, (Region.ATTIC,)),
    ),
    FindingName.OPACIFIED_MASTOID: Check(
        fillings.opacified_mastoid, fillings.IN_THE_MASTOID, for_every_ear=True, explains=Explanation(_SOFT, MASTOID)
    ),
    FindingName.SCLEROTIC_MASTOID: Check(fillings.sclerotic_mastoid, fillings.SCLEROTIC, for_every_ear=True),
    FindingName.ERODED_OSSICLES: Check(
        erosions.eroded_ossicles,
        erosions.BROKEN_CHAIN,
        "coronal",
        for_every_ear=True,
        near="top of malleus head",
        lowers=OSSICLES,
        explains=Explanation(_LOST, _TYMPANUM, within_mm=5),
    ),
    FindingName.ERODED_SCUTUM: Check(
        erosions.eroded_scutum,
        erosions.BLUNTED,
        "coronal",
        for_every_ear=True,
        near="top of malleus head",
        explains=Explanation(_LOST + _SOFT, (Region.ATTIC, Region.EAR_CANAL), within_mm=7),
    ),
    FindingName.FISTULA: Check(
        erosions.lateral_canal_fistula,
        erosions.OPENED,
        for_every_ear=True,
        near="vestibule",
        lowers=(INNER_EAR,),
        explains=Explanation(_LOST, within_mm=5),
    ),
    FindingName.MASTOID_CAVITY: Check(
        erosions.mastoid_cavity,
        erosions.DRILLED,
        for_every_ear=True,
        explains=Explanation(_LOST, (*MASTOID, Region.ATTIC, Region.EAR_CANAL)),
    ),
    FindingName.ATRESIA: Check(
        fillings.atresia,
        fillings.ATRETIC,
        for_every_ear=True,
        lowers=(*OSSICLES, EAR_CANAL),
        explains=Explanation(_NEW + _SOFT, (Region.EAR_CANAL,)),
    ),
    FindingName.OTOSCLEROSIS: Check(
        fillings.otosclerosis,
        fillings.LUCENT,
        for_every_ear=True,
        near="oval window",
        lowers=(INNER_EAR,),
        explains=Explanation((Content.LUCENT_BONE,)),
    ),
    FindingName.UNEXPLAINED: Check(_unexplained, unexplained.UNEXPLAINED, for_every_ear=True),
    FindingName.NARROW_RECESS: Check(
        nerve.narrow_recess, nerve.NARROW_RECESS, trusts=(FACIAL_NERVE,), leans_on=(CHORDA_TYMPANI,)
    ),
    FindingName.HIGH_BULB: Check(
        veins.high_bulb,
        veins.HIGH_BULB,
        "coronal",
        rests_on=(JUGULAR_BULB, INNER_EAR),
        explains=Explanation(_LOST + _SOFT, within_mm=8),
    ),
    FindingName.DEHISCENT_BULB: Check(veins.bare_bulb, veins.BARE_BULB, rests_on=(JUGULAR_BULB,)),
    FindingName.ANTERIOR_SINUS: Check(
        veins.anterior_sinus, veins.ANTERIOR_SINUS, rests_on=(SIGMOID_SINUS,), trusts_for_a_no=EAR_CANAL_TO_SINUS
    ),
    FindingName.LOW_TEGMEN: Check(mastoid.low_tegmen, mastoid.LOW_TEGMEN, "coronal", rests_on=(DURA, INNER_EAR)),
    FindingName.TEGMEN_DEHISCENCE: Check(mastoid.tegmen_gap, mastoid.TEGMEN_GAP, "coronal", rests_on=(DURA,)),
    FindingName.SMALL_MASTOID: Check(mastoid.small_mastoid, mastoid.SMALL_MASTOID),
    FindingName.LARGE_AQUEDUCT: Check(
        channels.large_aqueduct,
        channels.LARGE_AQUEDUCT,
        rests_on=(VESTIBULAR_AQUEDUCT,),
        explains=Explanation(_LOST, within_mm=6),
    ),
    FindingName.NARROW_INTERNAL_CANAL: Check(
        channels.narrow_canal, channels.NARROW_CANAL, rests_on=(INTERNAL_AUDITORY_CANAL,)
    ),
    FindingName.NARROW_APERTURE: Check(channels.narrow_aperture, channels.NARROW_APERTURE, rests_on=(INNER_EAR,)),
    FindingName.OVERHANGING_NERVE: Check(
        nerve.overhang, nerve.OVERHANG, "coronal", rests_on=(INNER_EAR,), trusts=(FACIAL_NERVE,)
    ),
}
