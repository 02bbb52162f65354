"""The findings that every ear gets, and what each casts doubt on."""

from collections.abc import Callable
from dataclasses import dataclass

from ...ear import Finding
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
    lowers: tuple[Structure, ...] = ()
    """If the answer is yes, none of these is good."""


CHECKLIST = {
    OSSIFICATION: Item(cochlea.ossification, lowers=(INNER_EAR,)),
    MALFORMED_COCHLEA: Item(cochlea.malformation, lowers=(INNER_EAR,)),
    ABSENT_CANAL: Item(canals.absence, lowers=(INNER_EAR,)),
    DEHISCENCE: Item(canals.dehiscence),
    ELECTRODE: Item(cochlea.electrode, lowers=(INNER_EAR,)),
    PROSTHESIS: Item(middle_ear.prosthesis, lowers=(MALLEUS, INCUS, STAPES)),
    OPACIFIED: Item(middle_ear.opacification, lowers=(STAPES,)),
}


def findings_of(view: EarView) -> dict[str, Finding]:
    return {name: item.look(view) for name, item in CHECKLIST.items()}
