"""An implant's plan, as `report.json` holds it."""

from dataclasses import dataclass
from typing import Literal

from ...assessment.records import Position

Status = Literal["good", "check"]


@dataclass(frozen=True, kw_only=True)
class CochlearMap:
    """Angles run about the modiolar axis, from 0° at the round window's centre."""

    status: Status
    reason: str
    centre_lps_mm: Position
    """The axis meets the plane of the basal turn here."""
    axis_lps: Position
    round_window_lps_mm: Position
    turns: float
    wall_deg: list[float]
    wall_mm: list[float]
    organ_of_corti_hz: list[int]
    """These two give the lateral wall's length up to each of those angles, and the frequency there."""
    scala_tympani_lps_mm: list[Position]


@dataclass(frozen=True, kw_only=True)
class Contact:
    angle_deg: float
    lps_mm: Position
    organ_of_corti_hz: int
    spiral_ganglion_hz: int | None
    """It is None beyond the ganglion's end."""


@dataclass(frozen=True, kw_only=True)
class Insertion:
    """An array, fully inserted through the round window."""

    maker: str
    shape: str
    angle_deg: float
    """Its deepest contact lies at this angle."""
    range_deg: tuple[float, float]
    coverage: float
    """The share of the organ of Corti that lies before its deepest contact."""
    contacts: list[Contact]
    """The deepest comes first. Those that would stay outside the cochlea are left out."""
    contacts_outside: int


@dataclass(frozen=True, kw_only=True)
class DrillPath:
    entry_lps_mm: Position
    target_lps_mm: Position
    drill_mm: float
    depth_mm: float
    clearance_mm: dict[str, float]
    """Each structure's distance from the drill's wall is negative where the drill cuts it."""
    needed_mm: dict[str, float]
    """Each structure's margin, with the error of its outline."""
    in_plane_deg: float
    out_of_plane_deg: float
    """The path meets the scala tympani at these angles: within the basal turn's plane, and across it."""
    feasible: bool
    reason: str
    """This says why it is not feasible."""
    chosen_by_user: bool


@dataclass(frozen=True, kw_only=True)
class Implant:
    cochlea: CochlearMap | None
    arrays: dict[str, Insertion]
    path: DrillPath | None
    notes: list[str]
    """These say why any of those is missing."""


@dataclass(frozen=True, kw_only=True)
class Electrode:
    status: Status
    reason: str
    line_lps_mm: list[Position]
    """It runs from the round window to the tip."""
    angle_deg: float
    """Its deepest point lies at this angle."""
    folded: bool | None
    contacts_lps_mm: list[Position]
    """There are none where they cannot be told apart."""


@dataclass(frozen=True)
class ImplantPlan:
    implant: Implant
    electrode: Electrode | None
