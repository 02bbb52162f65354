"""The one table of findings. Each threshold stands beside the function that uses it, with its source and error."""

from ...structures import (
    CHORDA_TYMPANI,
    DURA,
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
from . import canals, channels, cochlea, mastoid, middle_ear, nerve, veins
from .check import Check

FINDINGS: dict[str, Check] = {
    FindingName.OSSIFICATION: Check(
        cochlea.ossification,
        cochlea.OSSIFIED,
        "cochlear",
        for_every_ear=True,
        near="cochlea centre",
        lowers=(INNER_EAR,),
    ),
    FindingName.MALFORMED_COCHLEA: Check(
        cochlea.malformation, cochlea.SHORT, for_every_ear=True, near="cochlea centre", lowers=(INNER_EAR,)
    ),
    FindingName.ABSENT_CANAL: Check(
        canals.absence, canals.FILLED, for_every_ear=True, near="vestibule", lowers=(INNER_EAR,)
    ),
    FindingName.DEHISCENCE: Check(
        canals.dehiscence, canals.ROOFLESS, "Pöschl", for_every_ear=True, near="top of superior canal"
    ),
    FindingName.ELECTRODE: Check(
        cochlea.electrode, cochlea.IMPLANTED, "cochlear", for_every_ear=True, near="cochlea centre", lowers=(INNER_EAR,)
    ),
    FindingName.PROSTHESIS: Check(
        middle_ear.prosthesis, middle_ear.DENSE_SHAFT, for_every_ear=True, near="stapes footplate", lowers=OSSICLES
    ),
    FindingName.OPACIFIED_MIDDLE_EAR: Check(
        middle_ear.opacification, middle_ear.OPACIFIED, for_every_ear=True, near="oval window", lowers=(STAPES,)
    ),
    FindingName.NARROW_RECESS: Check(nerve.narrow_recess, nerve.NARROW_RECESS, trusts=(FACIAL_NERVE, CHORDA_TYMPANI)),
    FindingName.HIGH_BULB: Check(veins.high_bulb, veins.HIGH_BULB, "coronal", rests_on=(JUGULAR_BULB, INNER_EAR)),
    FindingName.DEHISCENT_BULB: Check(veins.bare_bulb, veins.BARE_BULB, rests_on=(JUGULAR_BULB,)),
    FindingName.ANTERIOR_SINUS: Check(
        veins.anterior_sinus, veins.ANTERIOR_SINUS, rests_on=(SIGMOID_SINUS,), trusts_for_a_no=EAR_CANAL_TO_SINUS
    ),
    FindingName.LOW_TEGMEN: Check(mastoid.low_tegmen, mastoid.LOW_TEGMEN, "coronal", rests_on=(DURA, INNER_EAR)),
    FindingName.TEGMEN_DEHISCENCE: Check(mastoid.tegmen_gap, mastoid.TEGMEN_GAP, "coronal", rests_on=(DURA,)),
    FindingName.SMALL_MASTOID: Check(mastoid.small_mastoid, mastoid.SMALL_MASTOID),
    FindingName.LARGE_AQUEDUCT: Check(
        channels.large_aqueduct, channels.LARGE_AQUEDUCT, rests_on=(VESTIBULAR_AQUEDUCT,)
    ),
    FindingName.NARROW_INTERNAL_CANAL: Check(
        channels.narrow_canal, channels.NARROW_CANAL, rests_on=(INTERNAL_AUDITORY_CANAL,)
    ),
    FindingName.NARROW_APERTURE: Check(channels.narrow_aperture, channels.NARROW_APERTURE, rests_on=(INNER_EAR,)),
    FindingName.OVERHANGING_NERVE: Check(
        nerve.overhang, nerve.OVERHANG, "coronal", rests_on=(INNER_EAR,), trusts=(FACIAL_NERVE,)
    ),
}
