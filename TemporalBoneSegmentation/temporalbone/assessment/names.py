"""The names of the findings and measurements. Their tables need torch, so the panel cannot import those."""

from enum import StrEnum


class FindingName(StrEnum):
    OSSIFICATION = "cochlear ossification"
    MALFORMED_COCHLEA = "malformed cochlea"
    ABSENT_CANAL = "absent semicircular canal"
    DEHISCENCE = "superior canal dehiscence"
    ELECTRODE = "electrode"
    PROSTHESIS = "ossicular prosthesis"
    OPACIFIED_MIDDLE_EAR = "opacified middle ear"
    ATTIC_SOFT_TISSUE = "attic soft tissue"
    OPACIFIED_MASTOID = "opacified mastoid"
    SCLEROTIC_MASTOID = "sclerotic mastoid"
    ERODED_OSSICLES = "eroded ossicles"
    ERODED_SCUTUM = "eroded scutum"
    FISTULA = "lateral canal fistula"
    MASTOID_CAVITY = "mastoid cavity"
    ATRESIA = "ear canal atresia"
    OTOSCLEROSIS = "otosclerosis"
    UNEXPLAINED = "unexplained tissue"
    NARROW_RECESS = "narrow facial recess"
    HIGH_BULB = "high jugular bulb"
    DEHISCENT_BULB = "dehiscent jugular bulb"
    ANTERIOR_SINUS = "anterior sigmoid sinus"
    LOW_TEGMEN = "low tegmen"
    TEGMEN_DEHISCENCE = "tegmen dehiscence"
    SMALL_MASTOID = "small mastoid"
    LARGE_AQUEDUCT = "large vestibular aqueduct"
    NARROW_INTERNAL_CANAL = "narrow internal auditory canal"
    NARROW_APERTURE = "narrow cochlear aperture"
    OVERHANGING_NERVE = "overhanging facial nerve"


# Other code rests on these two measurements.
RECESS_WIDTH = "facial recess width"
EAR_CANAL_TO_SINUS = "ear canal to sigmoid sinus"

# With any of these, what is derived from the cochlea's spiral does not hold.
NO_NORMAL_SPIRAL = (FindingName.OSSIFICATION, FindingName.MALFORMED_COCHLEA, FindingName.ELECTRODE)
