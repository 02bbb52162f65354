"""What Slicer can ask of its child process. Each request has a folder, in which its files lie under these names."""

from dataclasses import dataclass, field
from pathlib import Path

from ..options import DeviceChoice, Options
from ..structures import Side
from .serving import Request

STOP = "stop"
RESULT = "result"
ADDED = "added.seg.nrrd"
BONE = "bone.seg.nrrd"
DEPARTURES = "departures.seg.nrrd"
BONE_SURFACES = "bone.npz"


def surfaces_beside(segmentation: Path) -> Path:
    """This file holds the surface of each of its segments, by ID."""
    return segmentation.with_suffix(".npz")


@dataclass(frozen=True)
class Segment(Request):
    options: Options
    landmarks_lps_mm: dict[str, list[float]]
    source: Path | None
    """The scan was loaded from this file, whose header tells whether left and right are known."""


@dataclass(frozen=True)
class RunBatch(Request):
    inputs: list[Path]
    output: Path
    options: Options
    overwrite: bool


@dataclass(frozen=True)
class Open(Request):
    """Without a scan in the folder, the result is a case of a batch, whose scan is read and left there."""

    result: Path
    sides: tuple[Side, ...]


@dataclass(frozen=True)
class Judge(Request):
    """The answer is the ear's record, as it is for `Save` and `Plan`."""

    marks: dict[str, bool] = field(default_factory=dict)


@dataclass(frozen=True)
class Save(Request):
    result: Path
    opened_sha256: str | None


@dataclass(frozen=True)
class Plan(Request):
    """The structures that are new go into a file of their own."""

    operation: str
    device: DeviceChoice


@dataclass(frozen=True)
class FindBone(Request):
    pass


@dataclass(frozen=True)
class OutlineDepartures(Request):
    pass


@dataclass(frozen=True)
class DrawBone(Request):
    """It needs the ear's report, and not its segmentation."""


@dataclass(frozen=True)
class ExportEar(Request):
    file_format: str
    output: Path
    scale: float
    overwrite: bool
    process: str
    dicom: Path | None = None
    """A format that refers to the source series gets a copy of its files, and no other scan."""


@dataclass(frozen=True)
class WriteReport(Request):
    path: Path
    label: str


@dataclass(frozen=True)
class AddModel(Request):
    source: Path | None


@dataclass(frozen=True)
class Train(Request):
    cases: Path
    output: Path
    start: str | None
    steps: int | None
    config: Path | None
    scans: Path | None
    device: DeviceChoice
