"""What segmenting a scan gives."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from .atlas.atlas import Atlas
from .atlas.calibration import Calibration
from .atlas.pose import Pose
from .doubt import Doubt
from .imaging.fingerprint import Fingerprint
from .imaging.geometry import Array, Grid, Volume
from .imaging.masks import split_labels
from .imaging.own_segment import OwnSegment
from .options import Options
from .plan import Plan
from .structures import BY_LABEL, Side, Structure


@dataclass(frozen=True)
class Verdict:
    volume_mm3: float
    status: Literal["good", "check", "not drawn"]
    reason: str
    """Empty when the status is good."""
    reviewed: bool = False
    place_lps_mm: list[float] | None = field(default=None, compare=False)
    """Where the first doubt lies that has a place, or else the structure's middle."""


@dataclass(frozen=True)
class Markup:
    """Where a measurement was taken. An angle lies at the second of its three points."""

    kind: Literal["point", "line", "curve", "angle"]
    points_lps_mm: list[list[float]]


@dataclass(frozen=True, kw_only=True)
class Measurement:
    value: float | None
    unit: str
    status: Literal["good", "check", "not measured"]
    reason: str
    under: bool = False
    """The scan does not resolve it, and the value is a limit that it lies under."""
    normal_range: tuple[float, float] | None = None
    error: float | None = None
    """On fine scans, 95 % of good values were this near to the truth. docs/measurements.md says on which."""
    markup: Markup | None = None

    @property
    def value_mm(self) -> float | None:
        return self.value if self.unit == "mm" else None


@dataclass(frozen=True, kw_only=True)
class Criterion:
    """How a finding of the pre-operative checklist is told from its number."""

    unit: str
    threshold: str
    source: str
    plane: Literal["axial", "coronal"]
    """The one that shows it best."""


@dataclass(frozen=True)
class Finding:
    present: bool | None
    """None where the scan cannot tell."""
    reason: str
    value: float | None = None
    place_mm: Array | None = field(default=None, compare=False)
    """In the atlas frame."""
    criterion: Criterion | None = None


@dataclass(frozen=True, kw_only=True, eq=False)
class Ear:
    atlas: Atlas
    pose: Pose
    labels: Volume
    """In patient space, cropped to the ear."""
    hu: Volume
    """The scan around the ear, with metal at its full value."""
    calibration: Calibration
    voxel_mm: Array
    """The scan's true voxel size at this ear, smallest first."""
    series: str | None
    scan_digest: str
    landmarks_lps_mm: dict[str, Array]
    structures: dict[str, Verdict]
    measurements: dict[str, Measurement]
    findings: dict[str, Finding]
    warnings: list[str]
    unsure: frozenset[Structure]
    """The structures that the model drew with little confidence."""
    inferred: Mapping[Structure, Doubt]
    """What was drawn of a structure without having been seen."""
    drawn: Mapping[Structure, Fingerprint]
    """What the model drew, whatever has become of it."""
    judged: Mapping[Structure, Fingerprint]
    """What the statuses and measurements are of."""
    edits: Mapping[Structure, bool | None]
    """Whether the user has changed each structure. None where that cannot be told."""
    ear_canal_wall_mm: Array | None
    """Its back wall in the atlas frame, if the model has seen it."""
    whole_grid: Grid | None = None
    """The scan's own grid, if the labels are a part of it and are to be written on all of it."""
    own_segments: tuple[OwnSegment, ...] = ()
    plan: Plan | None = None

    @property
    def edited(self) -> frozenset[Structure]:
        return frozenset(structure for structure, changed in self.edits.items() if changed)

    @cached_property
    def masks(self) -> dict[Structure, Volume]:
        return masks_of(self.labels)


@dataclass(frozen=True, eq=False)
class Result:
    ears: dict[Side, Ear]
    options: Options
    weights_sha256: str | None
    notes: list[str] = field(default_factory=list)
    label: str = ""
    """The user's own words for the report's head."""


def masks_of(labels: Volume) -> dict[Structure, Volume]:
    """Each structure that is drawn, cropped to its box."""
    return {BY_LABEL[label]: mask for label, mask in split_labels(labels).items()}
