"""The content of `report.json`, as types. It holds no patient identifier and no path. Importing this needs no torch."""

import unicodedata
from dataclasses import asdict, dataclass, field, replace
from typing import Any, TypeVar

from ..assessment.records import Assessment, Position
from ..errors import UserError
from ..imaging.fingerprint import Fingerprint
from ..models.catalogue import NAMED
from ..operations.operation import Operation
from ..operations.table import OPERATIONS, operations_named
from ..options import DEFAULT_OPERATION, GridChoice, Options, SideChoice
from ..structures import BY_NAME, Side
from ..support.typed_json import from_json
from .migration import upgraded

PlanT = TypeVar("PlanT")

FORMAT = 1
LONGEST_LABEL = 80
PURPOSE = "For research and teaching. Not a medical device."
_NEWER = "The result comes from a newer release. Update the software to open it."


@dataclass(frozen=True)
class ToHounsfield:
    """HU = gain x value + offset."""

    gain: float
    offset: float


@dataclass(frozen=True, kw_only=True)
class EarRecord(Assessment):
    """One ear's assessment and plans, with all that opening it again needs. docs/results.md explains each key."""

    plans: dict[str, Any] = field(default_factory=dict)
    """They go by the operation's name. `plan_for` gives one with its type."""
    chosen_entry_mm: Position | None = None
    judged: dict[str, Fingerprint]
    scan_digest: str | None = None
    landmarks_lps_mm: dict[str, Position]
    model_drew: dict[str, Fingerprint]
    model_unsure_of: list[str]
    inferred: dict[str, str] = field(default_factory=dict)
    inferred_at_mm: dict[str, tuple[float, float, float] | None] = field(default_factory=dict)
    ear_canal_wall_mm: list[Position] | None = None
    atlas_sha256: str
    atlas_to_lps: list[list[float]]
    atlas_fit: float
    scan_voxel_mm: list[float]
    to_hu: ToHounsfield
    series: str | None

    @property
    def operations(self) -> list[Operation[Any]]:
        return operations_named(self.plans)

    def plan_for(self, operation: Operation[PlanT]) -> PlanT | None:
        return self.plans.get(operation.name)

    def to_json(self) -> dict[str, Any]:
        """A key that only a planned ear has is left out of any other."""
        data = asdict(self)
        for measurement in data["measurements"].values():
            if measurement["unit"] == "mm":
                measurement["value_mm"] = measurement["value"]
        for name, plan in data.pop("plans").items():
            if OPERATIONS[name].is_stored_with_the_ear:
                data |= plan
            else:
                data.setdefault("operations", {})[name] = plan
        if self.chosen_entry_mm is None:
            del data["chosen_entry_mm"]
        return data

    @staticmethod
    def from_json(data: dict[str, Any]) -> "EarRecord":
        stored = dict(data.get("operations", {}))
        if stored.keys() - OPERATIONS or data["structures"].keys() - BY_NAME:
            raise UserError(_NEWER)
        if data.get("implant"):
            stored[DEFAULT_OPERATION] = data
        plans = {name: from_json(OPERATIONS[name].plan_type, plan) for name, plan in stored.items()}
        return from_json(EarRecord, data | {"plans": plans})


@dataclass(frozen=True, kw_only=True)
class RecordedOptions:
    """The choices that shape a result. A folder's path is left out, like every path."""

    side: SideChoice
    model: str
    atlas: str | None
    overlap: int | None
    island_removal: bool
    grid: GridChoice
    plan: bool = False
    operations: tuple[str, ...] = ()
    """It is empty if `plan` says all."""

    @staticmethod
    def of(options: Options) -> "RecordedOptions":
        return RecordedOptions(
            side=options.side,
            model=options.model if options.model in NAMED else "custom",
            atlas=options.atlas if options.atlas in (*NAMED, None) else "custom",
            overlap=options.overlap,
            island_removal=options.remove_islands,
            grid=options.grid,
            plan=bool(options.planned),
            operations=() if options.planned == (DEFAULT_OPERATION,) else tuple(sorted(options.planned)),
        )


@dataclass(frozen=True, kw_only=True)
class Report:
    format: int = FORMAT
    software: str
    purpose: str = PURPOSE
    label: str = ""
    options: RecordedOptions
    weights_sha256: str | None
    notes: list[str]
    ears: dict[Side, EarRecord]

    def with_ear(self, side: Side, record: EarRecord) -> "Report":
        return replace(self, ears=self.ears | {side: record})

    def to_json(self) -> dict[str, Any]:
        data = asdict(replace(self, ears={}))
        if not self.options.operations:
            del data["options"]["operations"]
        return data | {"ears": {side: record.to_json() for side, record in self.ears.items()}}

    @staticmethod
    def from_json(data: dict[str, Any]) -> "Report":
        """It takes what any release has written. What is damaged raises ValueError, LookupError or TypeError."""
        if data["format"] > FORMAT:
            raise UserError(_NEWER)
        data = upgraded(data)
        ears = {side: EarRecord.from_json(ear) for side, ear in data["ears"].items()}
        return from_json(Report, data | {"ears": ears})


def checked_label(label: str) -> str:
    label = " ".join(label.split())
    if len(label) > LONGEST_LABEL or any(unicodedata.category(letter) in ("Cc", "Cs") for letter in label):
        raise UserError(f"The label must be plain text of at most {LONGEST_LABEL} characters.")
    return label
