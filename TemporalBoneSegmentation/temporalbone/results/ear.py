"""What segmenting a scan gives."""

from dataclasses import dataclass, field
from typing import Literal

from ..atlas.pose import Pose
from ..geometry import Array, Grid, Volume
from ..options import Options
from ..structures import Side

Status = Literal["good", "check", "not drawn"]


@dataclass(frozen=True)
class Verdict:
    volume_mm3: float
    status: Status
    reason: str
    """Empty when the status is good."""


@dataclass(frozen=True, eq=False)
class Ear:
    pose: Pose
    labels: Volume
    """In patient space, cropped to the ear."""
    landmarks_lps_mm: dict[str, Array]
    structures: dict[str, Verdict]
    warnings: list[str]
    voxel_mm: Array
    """The scan's true voxel size at this ear, smallest first."""
    series: str | None = None
    whole_grid: Grid | None = None
    """The scan's own grid, if the labels are a part of it and are to be written on all of it."""


@dataclass(frozen=True, eq=False)
class Result:
    ears: dict[Side, Ear]
    options: Options
    notes: list[str] = field(default_factory=list)
