"""What is said of an ear, as `report.json` holds it. Places are in patient space. Importing this needs no package."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from ..structures import BY_NAME, Structure
from .names import FindingName

Position = list[float]
Plane = Literal["axial", "coronal", "cochlear", "modiolar", "Pöschl"]
Markup = Literal["point", "line", "curve", "angle"]

ANSWERS = {True: "yes", False: "no", None: "cannot tell"}
_DOUBTFUL = ("check", "not drawn", ANSWERS[None])
NOTHING_TO_ATTEND_TO = "No finding or outline of this ear needs attention."
NOT_MAPPED = "An earlier release made this result, and did not look for chronic disease, fractures or stray vessels."
NOT_ASSESSED = (
    "Not assessed: lesions under about 3 mm, hairline fractures, a bare facial nerve, the eardrum, the petrous apex, "
    "the brain, and anything that differs only in its soft tissue, such as a tumour within its canal."
)


@dataclass(frozen=True)
class Verdict:
    """The status of one structure."""

    volume_mm3: float
    status: Literal["good", "check", "not drawn"]
    reason: str
    """It is empty when the status is good."""
    reviewed: bool = False
    place_lps_mm: Position | None = field(default=None, compare=False)
    """This is where the first doubt lies that has a place, or else the structure's middle."""

    @property
    def answer(self) -> str:
        """With this, a verdict reads like a finding."""
        return self.status


@dataclass(frozen=True, kw_only=True)
class Measurement:
    value: float | None
    unit: str = "mm"
    under: bool = False
    """The scan does not resolve it, and the value is a limit that it lies under."""
    error: float | None = None
    """On fine scans, 95 % of good values were this near to the truth. docs/measurements.md says on which."""
    normal_range: tuple[float, float] | None = None
    status: Literal["good", "check", "not measured"]
    reason: str
    markup: Markup | None = None
    points_lps_mm: list[Position] = field(default_factory=list)
    """It was taken along these. An angle lies at the second of its three points."""

    @property
    def value_mm(self) -> float | None:
        return self.value if self.unit == "mm" else None

    @property
    def number(self) -> str:
        """The value in words, without its unit."""
        if self.value is None:
            return ""
        return f"under {self.value:.1f}" if self.under else f"{self.value:.1f}"


@dataclass(frozen=True)
class Finding:
    present: bool | None
    """None means that the scan cannot tell."""
    reason: str
    place_lps_mm: Position | None = field(default=None, compare=False)

    @property
    def answer(self) -> str:
        return ANSWERS[self.present]


@dataclass(frozen=True, kw_only=True)
class ChecklistFinding(Finding):
    """A finding that an operation asks for is stored with its number, and the threshold that it was told by."""

    value: float | None
    unit: str
    threshold: str
    source: str
    plane: Plane

    @property
    def number(self) -> str:
        decimals = 0 if self.unit == "%" else 1
        return "" if self.value is None else f"{self.value:.{decimals}f} {self.unit}"

    @property
    def rule(self) -> str:
        return f"Yes if {self.threshold} ({self.source})."


@dataclass(frozen=True, kw_only=True)
class MeasuredSpace:
    """A space, whatever fills it. Its bone is the septa and walls that share its voxels."""

    volume_mm3: float
    air_percent: float
    soft_tissue_percent: float
    bone_percent: float
    whole: bool
    """If not, it runs on beyond the scan or the region that is mapped, and is larger."""

    @property
    def cells(self) -> tuple[str, ...]:
        """Its four numbers, for a table."""
        shares = (self.air_percent, self.soft_tissue_percent, self.bone_percent)
        return f"{'' if self.whole else 'over '}{self.volume_mm3:,.0f}", *(f"{share:.0f}" for share in shares)


@dataclass(frozen=True)
class ListedDeparture:
    """A place where the ear differs from a healthy one."""

    what: str
    where: str
    volume_mm3: float
    place_lps_mm: Position

    @property
    def words(self) -> str:
        return f"{self.volume_mm3:,.0f} mm³ of {self.what}, in the {self.where}"


@dataclass(frozen=True, kw_only=True)
class Assessment:
    attention: list[str]
    """These findings and structures need a look in this ear, gravest first."""
    structures: dict[str, Verdict]
    edited: dict[str, bool | None] = field(default_factory=dict)
    """This says of each structure whether the user has changed it. None means that this cannot be told."""
    warnings: list[str]
    measurements: dict[str, Measurement]
    findings: dict[str, ChecklistFinding | Finding] = field(default_factory=dict)
    spaces: dict[str, MeasuredSpace] = field(default_factory=dict)
    departures: list[ListedDeparture] = field(default_factory=list)

    @property
    def _said(self) -> dict[str, Finding | Verdict]:
        return {**self.findings, **self.structures}

    @property
    def needing_attention(self) -> dict[str, Finding | Verdict]:
        said = self._said
        return {name: said[name] for name in self.attention if name in said}

    @property
    def scan_limits(self) -> str:
        """One line for every doubt that needs no attention. It is empty if there is none."""
        usual = {name: each for name, each in self._said.items() if name not in self.attention}
        groups = {word: [name for name, each in usual.items() if each.answer == word] for word in _DOUBTFUL}
        listed = " ".join(f"{word.capitalize()}: {', '.join(names)}." for word, names in groups.items() if names)
        return listed and f"Limits of this scan, which a healthy ear would have too. {listed}"

    @property
    def flagged(self) -> dict[str, Verdict]:
        return {name: verdict for name, verdict in self.structures.items() if verdict.status != "good"}

    @property
    def flagged_measurements(self) -> list[str]:
        return [name for name, measurement in self.measurements.items() if measurement.status != "good"]

    @property
    def reviewed(self) -> frozenset[Structure]:
        return frozenset(BY_NAME[name] for name, verdict in self.structures.items() if verdict.reviewed)

    @property
    def checklist(self) -> dict[str, ChecklistFinding]:
        return {name: each for name, each in self.findings.items() if isinstance(each, ChecklistFinding)}

    def status_text(self, structure: str) -> str:
        """A structure's status, with what a person has done to it."""
        verdict = self.structures[structure]
        marks = {"edited": self.edited.get(structure), "reviewed": verdict.reviewed}
        done = [word for word, holds in marks.items() if holds]
        return f"{verdict.status} ({', '.join(done)})" if done else verdict.status


def as_a_sentence(reason: str) -> str:
    """A finding's reason is one already, and a structure's is a clause."""
    return f"{reason[:1].upper()}{reason[1:].removesuffix('.')}."


def most_urgent(findings: Mapping[str, Finding]) -> dict[str, Finding]:
    """The findings that are a yes, and then those that are cannot tell."""
    return {name: each for present in (True, None) for name, each in findings.items() if each.present is present}


def not_found(findings: Mapping[str, Finding]) -> str:
    """Every no, and then what is never looked for, so that the two cannot be read as a normal scan."""
    absent = [name for name, finding in findings.items() if finding.present is False]
    sentences = [f"Not found: {', '.join(absent)}."] if absent else []
    sentences.append(NOT_ASSESSED)
    if FindingName.UNEXPLAINED not in findings:
        sentences.append(NOT_MAPPED)
    return " ".join(sentences)
