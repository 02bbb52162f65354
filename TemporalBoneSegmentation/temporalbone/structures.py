"""The one table of labels, names, colours and codes."""

from dataclasses import dataclass
from typing import Literal

Side = Literal["left", "right"]
SIDES: tuple[Side, Side] = ("right", "left")


@dataclass(frozen=True)
class Code:
    """A coded concept, as DICOM and Slicer's terminologies use them."""

    scheme: str
    value: str
    meaning: str

    def __str__(self) -> str:
        return f"{self.scheme}^{self.value}^{self.meaning}"


@dataclass(frozen=True)
class Structure:
    label: int
    name: str
    colour: tuple[float, float, float]
    code: Code

    @property
    def id(self) -> str:
        """The segment's ID in Slicer, which stays when a user renames it."""
        return self.name.replace(" ", "_")


SINUS = Structure(1, "sigmoid sinus", (0.35, 0.35, 0.38), Code("99TEMPORALBONE", "1", "Sigmoid sinus"))
NERVE = Structure(2, "facial nerve", (1.0, 0.9, 0.1), Code("SCT", "56052001", "Facial nerve"))
INNER_EAR = Structure(3, "inner ear", (0.82, 0.82, 0.82), Code("SCT", "22945000", "Inner ear"))
MALLEUS = Structure(4, "malleus", (0.2, 0.4, 1.0), Code("SCT", "34080009", "Malleus"))
INCUS = Structure(5, "incus", (1.0, 0.45, 0.4), Code("SCT", "35395007", "Incus"))
STAPES = Structure(6, "stapes", (1.0, 0.6, 0.0), Code("SCT", "22718006", "Stapes"))
CAROTID = Structure(7, "internal carotid artery", (0.6, 0.05, 0.05), Code("SCT", "86117002", "Internal carotid artery"))
CANAL = Structure(8, "internal auditory canal", (1.0, 0.65, 0.8), Code("SCT", "361078006", "Internal auditory canal"))

EAR_CANAL = Structure(
    9, "external auditory canal", (0.35, 0.75, 0.6), Code("SCT", "84301002", "External auditory canal")
)

STRUCTURES = (SINUS, NERVE, INNER_EAR, MALLEUS, INCUS, STAPES, CAROTID, CANAL)
ALL_STRUCTURES = (*STRUCTURES, EAR_CANAL)
"""With the ninth, which only the authors' released model draws."""
OSSICLES = (MALLEUS, INCUS, STAPES)
BY_NAME = {structure.name: structure for structure in ALL_STRUCTURES}
BY_LABEL = {structure.label: structure for structure in ALL_STRUCTURES}

CATEGORY = Code("SCT", "123037004", "Anatomical Structure")
SIDE_CODES: dict[Side, Code] = {"right": Code("SCT", "24028007", "Right"), "left": Code("SCT", "7771000", "Left")}
TERMINOLOGY = "Temporal bone"


def terminology_entry(structure: Structure, side: Side) -> str:
    """The value of a segment's TerminologyEntry tag in Slicer."""
    return f"{TERMINOLOGY}~{CATEGORY}~{structure.code}~{SIDE_CODES[side]}~Anatomic codes - DICOM master list~^^~^^"
