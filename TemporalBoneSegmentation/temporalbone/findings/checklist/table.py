"""The findings that every ear gets, and what each casts doubt on."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from ...ear import Finding
from ...imaging.geometry import Array
from ...structures import INCUS, INNER_EAR, MALLEUS, STAPES, Structure
from ..view import EarView
from . import canals, cochlea, middle_ear

OSSIFICATION = "cochlear ossification"
MALFORMED_COCHLEA = "malformed cochlea"
ABSENT_CANAL = "absent semicircular canal"
DEHISCENCE = "superior canal dehiscence"
ELECTRODE = "electrode"
PROSTHESIS = "ossicular prosthesis"
OPACIFIED = "opacified middle ear"


@dataclass(frozen=True)
class Item:
    look: Callable[[EarView], Finding]
    near: str
    """The landmark that is its place, unless it gives one."""
    lowers: tuple[Structure, ...] = ()
    """If the answer is yes, none of these is good."""


CHECKLIST = {
    OSSIFICATION: Item(cochlea.ossification, near="cochlea centre", lowers=(INNER_EAR,)),
    MALFORMED_COCHLEA: Item(cochlea.malformation, near="cochlea centre", lowers=(INNER_EAR,)),
    ABSENT_CANAL: Item(canals.absence, near="vestibule", lowers=(INNER_EAR,)),
    DEHISCENCE: Item(canals.dehiscence, near="top of superior canal"),
    ELECTRODE: Item(cochlea.electrode, near="cochlea centre", lowers=(INNER_EAR,)),
    PROSTHESIS: Item(middle_ear.prosthesis, near="stapes footplate", lowers=(MALLEUS, INCUS, STAPES)),
    OPACIFIED: Item(middle_ear.opacification, near="oval window", lowers=(STAPES,)),
}


def findings_of(view: EarView) -> dict[str, Finding]:
    return {name: _placed(item.look(view), view.atlas.landmarks_mm[item.near]) for name, item in CHECKLIST.items()}


def _placed(finding: Finding, usual_mm: Array) -> Finding:
    return replace(finding, place_mm=usual_mm) if finding.place_mm is None else finding
