"""List the CT series in a DICOM folder, from the headers alone."""

import re
import warnings
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pydicom

from ..errors import UserError
from ..imaging.geometry import Array
from .scan import size_text, stated_thickness_mm

SAME_PLACE_MM = 0.005
_BONE_KERNEL = re.compile(r"BONE|EDGE|SHARP|\b[BHU][A-Z]?[6-9]\d|\bFC(3\d|8\d)|\bY[A-F]\b", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class Slice:
    path: Path
    frame: int
    corner_mm: Array
    steps_mm: Array
    """From one row to the next, and from one column to the next."""
    shape: tuple[int, int]
    thickness_mm: float
    """0 if the header does not say."""
    slope: float
    intercept: float
    order: tuple[int, int]
    """Acquisition and instance number. Of two slices in one place, the first is used."""


@dataclass(frozen=True)
class Heading:
    """What the slices of one series share. None of it but `number` may be shown."""

    uid: str
    number: str
    patient: tuple[str, ...]
    study: str
    modality: str
    bone_kernel: bool


@dataclass(frozen=True, eq=False)
class Series:
    id: str
    heading: Heading
    slices: list[Slice]
    """In order along their normal, one for each place."""

    @property
    def voxel_mm(self) -> Array:
        gaps = np.diff([one.corner_mm @ _normal(self.slices[0]) for one in self.slices])
        return np.array([*np.linalg.norm(self.slices[0].steps_mm, axis=1)[::-1], np.median(gaps)])

    @property
    def thickness_mm(self) -> float:
        """The least that is stated. Where it changes within a series, the distance between slices does too."""
        return min(one.thickness_mm for one in self.slices)

    def __str__(self) -> str:
        return f"series {self.id}: {len(self.slices)} slices, {size_text(self.voxel_mm)}"


def index_series(folder: Path) -> list[Series]:
    """Every stack of three or more parallel slices, the best for an ear first."""
    headings = {}
    slices = defaultdict[object, list[Slice]](list)
    for path in sorted(folder.rglob("*")) if folder.is_dir() else [folder]:
        if found := read_header(path):
            key = (found[0].patient, found[0].uid)
            headings[key] = found[0]
            slices[key] += found[1]
    stacks = {key: stack for key in sorted(headings) if len(stack := _main_stack(slices[key])) >= 3}
    numbers = Counter(headings[key].number for key in stacks)
    seen = Counter[str]()
    series = []
    for key, stack in stacks.items():
        number = headings[key].number
        seen[number] += 1
        series.append(Series(number if numbers[number] == 1 else f"{number}-{seen[number]}", headings[key], stack))
    return sorted(series, key=_coarseness)


def choose_series(series: list[Series], wanted: str | None) -> list[Series]:
    """The series to try, in order."""
    if not series:
        raise UserError(
            "No DICOM series of three or more slices was found there, and no NRRD, NIfTI or MetaImage file was named."
        )
    ct = [one for one in series if one.heading.modality in ("CT", "OT", "")]
    patients = sorted({one.heading.patient for one in ct})
    choices = "".join(f"\n  patient {patients.index(one.heading.patient) + 1}, {one}" for one in ct)
    chosen = ct if wanted is None else [one for one in ct if wanted in (one.id, one.heading.uid)]
    if not ct:
        kind = "an MRI" if any(one.heading.modality == "MR" for one in series) else "another kind of image"
        raise UserError(f"The DICOM files hold {kind}, not a CT. Only CT and cone-beam CT can be segmented.")
    if not chosen:
        raise UserError(f"No CT series has that ID. Choose one with --series:{choices}")
    if len({one.heading.patient for one in chosen}) > 1:
        raise UserError(
            f"The folder holds {len(patients)} patients. Give one patient's folder, or choose with --series:{choices}"
        )
    return chosen


def _coarseness(series: Series) -> float:
    """The thickest side of a voxel counts most. A bone kernel is worth a fifth."""
    voxel_mm = np.maximum(series.voxel_mm, (0, 0, series.thickness_mm))
    return float(voxel_mm.max() + voxel_mm.mean()) * (0.8 if series.heading.bone_kernel else 1)


def _normal(one: Slice) -> Array:
    normal = np.cross(one.steps_mm[1], one.steps_mm[0])
    return normal / np.linalg.norm(normal)


def _main_stack(slices: list[Slice]) -> list[Slice]:
    """The largest set of like slices: a series may also hold a scout or a reference picture."""
    groups: list[list[Slice]] = []
    for one in slices:
        alike = (g for g in groups if g[0].shape == one.shape and np.abs(g[0].steps_mm - one.steps_mm).max() < 5e-4)
        if group := next(alike, None):
            group.append(one)
        else:
            groups.append([one])
    largest = max(groups, key=len, default=[])
    places: list[list[Slice]] = []
    normal = _normal(largest[0]) if largest else None
    for one in sorted(largest, key=lambda one: one.corner_mm @ normal):
        if not places or (one.corner_mm - places[-1][0].corner_mm) @ normal > SAME_PLACE_MM:
            places.append([])
        places[-1].append(one)
    return [min(place, key=lambda one: one.order) for place in places]


def read_header(path: Path) -> tuple[Heading, list[Slice]] | None:
    """None for whatever is not a DICOM slice with a position."""
    if not path.is_file():
        return None
    with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
        start = file.read(132)
        if start[128:] != b"DICM" and start[:2] not in (b"\x08\x00", b"\x02\x00"):
            return None
        file.seek(0)
        try:
            data = pydicom.dcmread(file, stop_before_pixels=True, force=True)
            if "LOCALIZER" in data.get("ImageType", ()) or data.get("SamplesPerPixel", 1) != 1:
                return None
            heading = Heading(
                uid=str(data.get("SeriesInstanceUID", "")),
                number=str(_number(data.get("SeriesNumber"))),
                patient=tuple(
                    str(data.get(key) or "").strip("^ ") for key in ("PatientID", "PatientName", "PatientBirthDate")
                ),
                study=str(data.get("StudyInstanceUID", "")),
                modality=str(data.get("Modality", "")),
                bone_kernel=bool(_BONE_KERNEL.search(str(data.get("ConvolutionKernel", "")))),
            )
            return heading, list(_frames(path, data))
        except Exception:  # pydicom parses lazily, and a damaged header can fail in any way.
            return None


def _frames(path: Path, data: pydicom.Dataset) -> Iterator[Slice]:
    shared = data.get("SharedFunctionalGroupsSequence", [])[:1]
    for frame, own in enumerate(data.get("PerFrameFunctionalGroupsSequence") or [pydicom.Dataset()]):
        groups = [own, *shared]
        position = _find(data, groups, "PlanePositionSequence", "ImagePositionPatient")
        orientation = _find(data, groups, "PlaneOrientationSequence", "ImageOrientationPatient")
        spacing = _find(data, groups, "PixelMeasuresSequence", "PixelSpacing")
        slope, intercept = (
            _find(data, groups, "PixelValueTransformationSequence", f"Rescale{k}") for k in ("Slope", "Intercept")
        )
        corner = np.array(position, float).reshape(3)
        steps = np.array(orientation, float).reshape(2, 3)[::-1] * np.array(spacing, float).reshape(2, 1)
        if np.abs([*corner, *steps.ravel()]).max() < 1e6 and np.linalg.norm(np.cross(*steps)) > 1e-12:
            order = (_number(data.get("AcquisitionNumber")), _number(data.get("InstanceNumber")))
            shape = (int(data.Rows), int(data.Columns))
            thickness_mm = stated_thickness_mm(_find(data, groups, "PixelMeasuresSequence", "SliceThickness"))
            yield Slice(
                path, frame, corner, steps, shape, thickness_mm, float(slope or 1), float(intercept or 0), order
            )


def _find(data: pydicom.Dataset, groups: list[pydicom.Dataset], sequence: str, key: str) -> Any:
    """An attribute from the functional groups of an enhanced image, or else from the image itself."""
    holders = [*(item for group in groups for item in group.get(sequence, [])), data]
    return next((holder.get(key) for holder in holders if key in holder), None)


def _number(value: Any) -> int:
    return int(value or 0)
