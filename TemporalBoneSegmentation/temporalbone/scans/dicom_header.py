"""What one DICOM file says of its slices, read as exporters really write it."""

import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pydicom
from pydicom import Dataset
from pydicom.multival import MultiValue

from ..imaging.geometry import Array
from .archives import File
from .scan import stated_thickness_mm

_BONE_KERNEL = re.compile(r"BONE|EDGE|SHARP|\b[BHU][A-Z]?[6-9]\d|\bFC(3\d|8\d)|\bY[A-F]\b", re.IGNORECASE)
# A stack of parallel slices from any of these is a CT or a cone-beam CT.
_X_RAY_MODALITIES = ("CT", "OT", "", "CBCT", "DX", "XA", "PX", "IO", "RF")
RECONSTRUCTION = ("ConvolutionKernel", "SeriesDescription", "ImageType", "FrameOfReferenceUID")
_MOST_FRAMES = 20_000  # A guess at more than one file has.


@dataclass(frozen=True, eq=False)
class Slice:
    path: File
    frame: int
    corner_mm: Array
    steps_mm: Array
    """The step from one row to the next, and the step from one column to the next."""
    shape: tuple[int, int]
    thickness_mm: float
    """It is 0 if the header does not say."""
    slope: float
    intercept: float
    acquisition: tuple[int, int]
    """The acquisition's number, and the frame's place in time."""
    instance: int
    seconds: float
    """The time of day at which it was acquired, or 0."""
    reconstruction: dict[str, str]
    monochrome1: bool
    stacked: bool
    """Only the first frame has a position. The rest follow it in a direction that is assumed."""

    @property
    def order(self) -> tuple[int, ...]:
        return *self.acquisition, self.instance, self.frame

    @property
    def bone_kernel(self) -> bool:
        return bool(_BONE_KERNEL.search(self.reconstruction["ConvolutionKernel"]))

    @property
    def normal(self) -> Array:
        normal = np.cross(self.steps_mm[1], self.steps_mm[0])
        return np.asarray(normal / np.linalg.norm(normal))


@dataclass(frozen=True, order=True)
class Heading:
    """What the slices of one series share. None of it but `number` may be shown."""

    patient: tuple[str, ...]
    uid: str
    number: str
    study: str
    date: str
    modality: str

    @property
    def is_ct(self) -> bool:
        return self.modality in _X_RAY_MODALITIES


@dataclass(frozen=True, eq=False)
class Header:
    heading: Heading
    frames: int
    slices: list[Slice]
    """Those of its frames that can be placed."""
    lacks: str
    """What keeps the others from being placed."""


class _MissingGeometry(Exception):
    """A frame cannot be placed. The message names what it lacks."""


def is_dicom(path: File) -> bool:
    if isinstance(path, Path) and not path.is_file():
        return False
    with path.open("rb") as file:
        start = file.read(132)
    return start[128:] == b"DICM" or start[:2] in (b"\x08\x00", b"\x02\x00")


def read_header(path: File) -> Header | None:
    """Return None for a scout, and for whatever is not a grey DICOM image."""
    if not is_dicom(path):
        return None
    with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
        try:
            data = pydicom.dcmread(file, stop_before_pixels=True, force=True)
            if "LOCALIZER" in _text(data, "ImageType") or data.get("SamplesPerPixel", 1) != 1 or "Rows" not in data:
                return None
            return _header(path, data)
        except MemoryError:
            raise
        except Exception:  # pydicom parses lazily, and a damaged header can fail in any way.
            return None


def _header(path: File, data: Dataset) -> Header:
    heading = Heading(
        patient=tuple(str(data.get(key) or "").strip("^ ") for key in ("PatientID", "PatientName", "PatientBirthDate")),
        uid=_text(data, "SeriesInstanceUID"),
        number=str(int(_number(data, "SeriesNumber"))),
        study=_text(data, "StudyInstanceUID"),
        date=_text(data, "StudyDate"),
        modality=_text(data, "Modality").upper(),
    )
    count = frames_in(data)
    slices = []
    lacks = ""
    for frame in range(min(count, _MOST_FRAMES)):
        try:
            slices.append(_slice(path, data, frame))
        except _MissingGeometry as error:
            lacks = str(error)
    return Header(heading, count, slices, lacks)


def frames_in(data: Dataset) -> int:
    return int(_number(data, "NumberOfFrames")) or len(data.get("PerFrameFunctionalGroupsSequence") or []) or 1


def _slice(path: File, data: Dataset, frame: int) -> Slice:
    own = list((data.get("PerFrameFunctionalGroupsSequence") or [])[frame : frame + 1])
    groups = [*own, *(data.get("SharedFunctionalGroupsSequence") or [])[:1]]

    def tag(sequence: str, key: str) -> tuple[Dataset, str]:
        """The dataset that holds a key for this frame, and the key. A multi-frame file nests it in a sequence."""
        return next((item for item in _items(groups, sequence) if key in item), data), key

    corner_mm = _numbers(*tag("PlanePositionSequence", "ImagePositionPatient"))
    directions = _numbers(*tag("PlaneOrientationSequence", "ImageOrientationPatient"))
    spacing_mm = _numbers(*tag("PixelMeasuresSequence", "PixelSpacing"))
    if len(corner_mm) != 3:
        raise _MissingGeometry("position")
    if len(directions) != 6 or np.linalg.norm(normal := np.cross(directions[:3], directions[3:])) < 0.5:
        raise _MissingGeometry("orientation")
    if len(spacing_mm) not in (1, 2) or spacing_mm.min() < 1e-6:
        raise _MissingGeometry("pixel spacing")
    thickness_mm = _number(*tag("PixelMeasuresSequence", "SliceThickness"))
    has_own_position = any("ImagePositionPatient" in each for each in _items(own, "PlanePositionSequence"))
    stacked = frames_in(data) > 1 and not has_own_position
    if stacked:
        step_mm = _number(*tag("PixelMeasuresSequence", "SpacingBetweenSlices")) or thickness_mm
        if not step_mm:
            raise _MissingGeometry("position of their own, and no spacing between them")
        corner_mm = corner_mm + frame * step_mm * normal / np.linalg.norm(normal)
    content = next(_items(own, "FrameContentSequence"), Dataset())
    return Slice(
        path=path,
        frame=frame,
        corner_mm=corner_mm,
        steps_mm=directions.reshape(2, 3)[::-1] * spacing_mm[:, None],
        shape=(int(data.Rows), int(data.Columns)),
        thickness_mm=stated_thickness_mm(thickness_mm),
        slope=_number(*tag("PixelValueTransformationSequence", "RescaleSlope")) or 1.0,
        intercept=_number(*tag("PixelValueTransformationSequence", "RescaleIntercept")),
        acquisition=(
            content.get("FrameAcquisitionNumber") or int(_number(data, "AcquisitionNumber")),
            content.get("TemporalPositionIndex") or 0,
        ),
        instance=int(_number(data, "InstanceNumber")),
        seconds=_seconds(_text(data, "AcquisitionTime")),
        reconstruction={key: _text(*tag("CTReconstructionSequence", key)) for key in RECONSTRUCTION},
        monochrome1=_text(data, "PhotometricInterpretation") == "MONOCHROME1",
        stacked=stacked,
    )


def _items(groups: list[Dataset], sequence: str) -> Iterator[Dataset]:
    return (item for group in groups for item in group.get(sequence) or [])


def _text(data: Dataset, key: str) -> str:
    """A tag's value as it is stored, since pydicom refuses a number that is not written as the standard says."""
    value = element.value if (element := data.get_item(key)) is not None else None
    if isinstance(value, bytes):
        return value.decode("latin-1").strip(" \0")
    return "\\".join(map(str, value)) if isinstance(value, MultiValue) else str("" if value is None else value)


def _numbers(data: Dataset, key: str) -> Array:
    """A tag's numbers, with decimal points or commas. There are none if any is not one that a scan could have."""
    try:
        numbers = np.array([float(part) for part in _text(data, key).replace(",", ".").split("\\")])
    except ValueError:
        return np.empty(0)
    return numbers if (np.abs(numbers) < 2**31).all() else np.empty(0)


def _number(data: Dataset, key: str) -> float:
    """A tag's first number, or 0 if it has none."""
    return float(next(iter(_numbers(data, key)), 0))


def _seconds(time: str) -> float:
    parts = re.match(r"(\d\d):?(\d\d):?(\d\d)", time)
    return float(np.dot(list(map(int, parts.groups())), (3600, 60, 1))) if parts else 0.0
