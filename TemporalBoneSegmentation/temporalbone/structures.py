"""The one record of each structure. Importing this needs only the standard library.

A label is what a segmentation stores, and nothing more: it is no position in a list, channel or tissue code.
"""

from dataclasses import dataclass, field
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


@dataclass(frozen=True, kw_only=True)
class IslandRule:
    alone_mm3: float
    """A piece this large stays wherever it is."""
    reach_mm: float = 0.0
    """A smaller piece stays if it is this near to one that stays: a link of a broken nerve or canal."""
    least_mm3: float = 0.0
    """The largest piece stays too, if it has this much."""


@dataclass(frozen=True, kw_only=True)
class Expectations:
    """What holds in a normal adult ear, and which scans can show it."""

    volume_mm3: tuple[float, float]
    good_to_mm: float
    """On thicker slices the structure is never good."""
    drawn_to_mm: float
    """On thicker slices it is left empty."""
    tissue: Literal["soft", "bone"] | None = None
    """What the scan shows inside it, if it is thick enough to have an inside."""
    walled: bool = False
    """Bone lines most of it. That tells an artery with contrast in it from marrow."""
    touches_mm: dict[str, float] = field(default_factory=dict)
    """The widest normal gap to each of its neighbours."""
    passes_mm: dict[str, float] = field(default_factory=dict)
    """How near it comes to each of these landmarks of the atlas."""
    strays_mm: float | None = None
    """How far it may reach beyond its usual place, or fall short of it."""
    one_piece: bool = True
    loops: int = 0
    """How many closed rings it forms."""
    may_be_absent: bool = False


@dataclass(frozen=True, kw_only=True, eq=False)
class Structure:
    label: int
    """It lies from 1 to 255, and never changes, since results and models store it."""
    name: str
    aliases: tuple[str, ...] = ()
    """Other names under which a user's segment is recognised, in lower case."""
    colour: tuple[float, float, float]
    code: Code
    islands: IslandRule
    expected: Expectations
    picture_mm: float
    """The width of its slices in the report."""
    picture_planes: tuple[Literal["axial", "coronal"], ...] = ("axial",)

    @property
    def id(self) -> str:
        """The segment's ID in Slicer, which stays when a user renames it."""
        return self.name.replace(" ", "_")


# Where the limits below come from:
# - `good_to_mm` and `drawn_to_mm` of the first eight follow their Dice by slice thickness on simulated ears, as
#   docs/statuses.md gives it. Those of the other five are guesses.
# - Each `volume_mm3` is a guess. Where real volumes are known, they stand beside it.
# - The island rules, `touches_mm`, `passes_mm` and `strays_mm` are guesses.
SIGMOID_SINUS = Structure(
    label=1,
    name="sigmoid sinus",
    aliases=("sinus",),
    colour=(0.35, 0.35, 0.38),
    code=Code("99TEMPORALBONE", "1", "Sigmoid sinus"),
    islands=IslandRule(alone_mm3=300, least_mm3=20),
    expected=Expectations(volume_mm3=(800, 6000), good_to_mm=3.0, drawn_to_mm=5.0, tissue="soft", strays_mm=9.0),
    picture_mm=50,
)
FACIAL_NERVE = Structure(
    label=2,
    name="facial nerve",
    aliases=("nerve", "fn"),
    colour=(1.0, 0.9, 0.1),
    code=Code("SCT", "56052001", "Facial nerve"),
    islands=IslandRule(alone_mm3=2, reach_mm=2.5, least_mm3=0.3),
    expected=Expectations(
        volume_mm3=(30, 120),
        good_to_mm=1.25,
        drawn_to_mm=2.5,
        touches_mm={"internal auditory canal": 2.0},
        passes_mm={"geniculate ganglion": 2.5, "stylomastoid foramen": 5.5},
        strays_mm=1.8,
    ),
    picture_mm=30,
    picture_planes=("axial", "coronal"),
)
INNER_EAR = Structure(
    label=3,
    name="inner ear",
    aliases=("bony inner ear", "labyrinth", "bony labyrinth"),
    colour=(0.82, 0.82, 0.82),
    code=Code("SCT", "22945000", "Inner ear"),
    islands=IslandRule(alone_mm3=4, reach_mm=2.5, least_mm3=1),
    expected=Expectations(
        volume_mm3=(120, 290),  # The 73 real labyrinths have 140 to 265.
        good_to_mm=2.0,
        drawn_to_mm=5.0,
        tissue="soft",
        touches_mm={"internal auditory canal": 1.5},
        loops=3,
    ),
    picture_mm=30,
)
MALLEUS = Structure(
    label=4,
    name="malleus",
    colour=(0.2, 0.4, 1.0),
    code=Code("SCT", "34080009", "Malleus"),
    islands=IslandRule(alone_mm3=1.5, reach_mm=1.5, least_mm3=0.5),
    expected=Expectations(
        volume_mm3=(6.5, 22),  # A synchrotron study found 13.9 ± 2.2.
        good_to_mm=1.5,
        drawn_to_mm=3.0,
        tissue="bone",
        strays_mm=1.5,
        touches_mm={"incus": 0.7},
        may_be_absent=True,
    ),
    picture_mm=18,
)
INCUS = Structure(
    label=5,
    name="incus",
    colour=(1.0, 0.45, 0.4),
    code=Code("SCT", "35395007", "Incus"),
    islands=IslandRule(alone_mm3=1.5, reach_mm=1.5, least_mm3=0.5),
    expected=Expectations(
        volume_mm3=(7, 29),  # A synchrotron study found 17.6 ± 4.1.
        good_to_mm=1.25,
        drawn_to_mm=2.5,
        tissue="bone",
        strays_mm=1.5,
        touches_mm={"malleus": 0.7, "stapes": 0.9},
        may_be_absent=True,
    ),
    picture_mm=18,
)
STAPES = Structure(
    label=6,
    name="stapes",
    colour=(1.0, 0.6, 0.0),
    code=Code("SCT", "22718006", "Stapes"),
    islands=IslandRule(alone_mm3=0.2, reach_mm=2.0),
    expected=Expectations(
        volume_mm3=(0.6, 5),  # A synchrotron study found 1.24 ± 0.29.
        good_to_mm=0.35,
        drawn_to_mm=1.25,
        touches_mm={"incus": 0.9, "inner ear": 0.9},
        may_be_absent=True,
    ),
    picture_mm=18,
)
CAROTID = Structure(
    label=7,
    name="internal carotid artery",
    aliases=("carotid", "carotid artery", "ica"),
    colour=(0.6, 0.05, 0.05),
    code=Code("SCT", "86117002", "Internal carotid artery"),
    islands=IslandRule(alone_mm3=100, least_mm3=10),
    expected=Expectations(
        volume_mm3=(350, 1900), good_to_mm=2.0, drawn_to_mm=5.0, walled=True, tissue="soft", strays_mm=5.5
    ),
    picture_mm=40,
)
INTERNAL_AUDITORY_CANAL = Structure(
    label=8,
    name="internal auditory canal",
    aliases=("iac", "internal acoustic meatus", "internal auditory meatus", "internal auditory canal and dura"),
    colour=(1.0, 0.65, 0.8),
    code=Code("SCT", "361078006", "Internal auditory canal"),
    islands=IslandRule(alone_mm3=30, least_mm3=3),
    # PMID 28333782 found 74 to 502 mm³.
    expected=Expectations(volume_mm3=(70, 520), good_to_mm=2.0, drawn_to_mm=5.0, tissue="soft", strays_mm=3.5),
    picture_mm=30,
)
EAR_CANAL = Structure(
    label=9,
    name="external auditory canal",
    aliases=("eac", "ear canal"),
    colour=(0.35, 0.75, 0.6),
    code=Code("SCT", "84301002", "External auditory canal"),
    islands=IslandRule(alone_mm3=100, least_mm3=10),
    expected=Expectations(volume_mm3=(200, 2500), good_to_mm=2.0, drawn_to_mm=5.0, may_be_absent=True),
    picture_mm=40,
)
CHORDA_TYMPANI = Structure(
    label=10,
    name="chorda tympani",
    aliases=("chorda",),
    colour=(0.7, 0.95, 0.2),
    code=Code("99TEMPORALBONE", "10", "Chorda tympani"),
    islands=IslandRule(alone_mm3=0.3, reach_mm=2.5),
    expected=Expectations(volume_mm3=(0.6, 8), good_to_mm=0.7, drawn_to_mm=1.25),
    picture_mm=18,
)
JUGULAR_BULB = Structure(
    label=11,
    name="jugular bulb",
    colour=(0.15, 0.2, 0.55),
    code=Code("99TEMPORALBONE", "11", "Jugular bulb"),
    islands=IslandRule(alone_mm3=100, least_mm3=10),
    expected=Expectations(
        volume_mm3=(60, 2500), good_to_mm=2.0, drawn_to_mm=5.0, tissue="soft", touches_mm={"sigmoid sinus": 1.0}
    ),
    picture_mm=40,
)
VESTIBULAR_AQUEDUCT = Structure(
    label=12,
    name="vestibular aqueduct",
    colour=(0.2, 0.8, 0.9),
    code=Code("99TEMPORALBONE", "12", "Vestibular aqueduct"),
    islands=IslandRule(alone_mm3=1, reach_mm=2.0),
    expected=Expectations(volume_mm3=(0.4, 40), good_to_mm=0.7, drawn_to_mm=1.25),
    picture_mm=18,
)
DURA = Structure(
    label=13,
    name="dura",
    aliases=("dura mater",),
    colour=(0.65, 0.5, 0.75),
    code=Code("SCT", "18545000", "Dura mater"),
    islands=IslandRule(alone_mm3=200, least_mm3=20),
    expected=Expectations(volume_mm3=(500, 10000), good_to_mm=2.0, drawn_to_mm=5.0, one_piece=False),
    picture_mm=50,
)

# The paper (Nikan et al. 2021) has these eight.
CORE_STRUCTURES = (SIGMOID_SINUS, FACIAL_NERVE, INNER_EAR, MALLEUS, INCUS, STAPES, CAROTID, INTERNAL_AUDITORY_CANAL)
PLANNING_STRUCTURES = (EAR_CANAL, CHORDA_TYMPANI, JUGULAR_BULB, VESTIBULAR_AQUEDUCT, DURA)
STRUCTURES = (*CORE_STRUCTURES, *PLANNING_STRUCTURES)
OSSICLES = (MALLEUS, INCUS, STAPES)
BY_NAME = {structure.name: structure for structure in STRUCTURES}
BY_LABEL = {structure.label: structure for structure in STRUCTURES}

BONE_HU = 500.0  # Above this a voxel counts as bone. It is a guess, at about a quarter of the otic capsule's value.
MOSTLY_AIR_HU = -300.0  # Under this a voxel counts as air. It is a guess, well clear of fat at -100 HU and its noise.
NO_BONE_HU = 200.0  # Soft tissue stays under this, for all its noise. A guess.
AIR_IN_AN_OUTLINE_HU = -400.0  # Under this, air lies where fluid or a nerve should be. A guess.
BONE_COLOUR = (0.95, 0.89, 0.76)
DEPARTURE_COLOUR = (1.0, 0.27, 0.78)

CATEGORY = Code("SCT", "123037004", "Anatomical Structure")
SIDE_CODES: dict[Side, Code] = {"right": Code("SCT", "24028007", "Right"), "left": Code("SCT", "7771000", "Left")}
TERMINOLOGY = "Temporal bone"


def terminology_entry(structure: Structure, side: Side) -> str:
    """The value of a segment's TerminologyEntry tag in Slicer."""
    return f"{TERMINOLOGY}~{CATEGORY}~{structure.code}~{SIDE_CODES[side]}~Anatomic codes - DICOM master list~^^~^^"
