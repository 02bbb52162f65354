"""What a DICOM SEG takes over from its series.

highdicom refuses headers that break the standard, as many real ones do. So it is given a clean stand-in for each
slice, and the true identity and references are put in afterwards.
"""

import re
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from copy import deepcopy
from datetime import datetime
from functools import cache

import pydicom
from pydicom import Dataset
from pydicom.uid import CTImageStorage, ExplicitVRLittleEndian, generate_uid

from ..errors import UserError
from ..imaging.geometry import Array
from ..scans.archives import File
from ..scans.dicom_header import Slice, frames_in

_NEEDED = ("StudyInstanceUID", "SeriesInstanceUID", "SOPInstanceUID", "SOPClassUID")
_TEXTS = ("PatientID", "PatientName", "AccessionNumber", "StudyID", "ReferringPhysicianName")
_OPTIONAL_TEXTS = ("IssuerOfPatientID", "StudyDescription", "PatientIdentityRemoved", "DeidentificationMethod")


def _date(text: str) -> str:
    digits = re.sub(r"[-./]", "", text)
    with suppress(ValueError):
        return digits if len(digits) == 8 and datetime.strptime(digits, "%Y%m%d").year > 1800 else ""
    return ""


def _time(text: str) -> str:
    found = re.fullmatch(r"([01]\d|2[0-3])([0-5]\d([0-5]\d(\.\d{1,6})?)?)?", text.replace(":", ""))
    return found[0] if found else ""


# Each gives the value as the standard writes it, or nothing, which there means unknown.
_CODED: dict[str, Callable[[str], str]] = {
    "PatientBirthDate": _date,
    "StudyDate": _date,
    "StudyTime": _time,
    "PatientSex": lambda text: text.upper() if text.upper() in ("M", "F", "O") else "",
}


class Sources:
    def __init__(self, slices: list[Slice], gap_mm: float) -> None:
        read = cache(_read)
        self._real_slices = {generate_uid(): (one, read(one.path)) for one in slices}
        self._first = first = read(slices[0].path)
        shared = {
            "StudyInstanceUID": first.StudyInstanceUID,
            "SeriesInstanceUID": first.SeriesInstanceUID,
            "FrameOfReferenceUID": first.get("FrameOfReferenceUID") or generate_uid(),
            "SliceThickness": f"{slices[0].thickness_mm or gap_mm:.6g}",
        }
        shared |= dict.fromkeys((*_TEXTS, *_CODED), "")
        self.stand_ins = [
            _stand_in(one, slices[0], shared | {"SOPInstanceUID": uid}) for uid, (one, _) in self._real_slices.items()
        ]

    def restore(self, segmentation: Dataset) -> None:
        segmentation.SpecificCharacterSet = "ISO_IR 192"  # UTF-8 holds any name, and those of the user's segments.
        for key in (*_TEXTS, *filter(self._first.__contains__, _OPTIONAL_TEXTS)):
            setattr(segmentation, key, str(self._first.get(key) or ""))
        for key, cleaned in _CODED.items():
            setattr(segmentation, key, cleaned(str(self._first.get(key) or "").strip()))
        segmentation.pop("SourceImageSequence", None)  # Each frame names its own.
        for frame in segmentation.PerFrameFunctionalGroupsSequence:
            frame.DerivationImageSequence = deepcopy(frame.DerivationImageSequence)  # Frames share them.
            for reference in (each for item in frame.DerivationImageSequence for each in item.SourceImageSequence):
                one, data = self._real_slices[reference.ReferencedSOPInstanceUID]
                reference.update(_reference_to(data))
                if frames_in(data) > 1:
                    reference.ReferencedFrameNumber = one.frame + 1
        by_series = defaultdict[str, dict[str, Dataset]](dict)
        for _, data in self._real_slices.values():
            by_series[data.SeriesInstanceUID][data.SOPInstanceUID] = _reference_to(data)
        segmentation.ReferencedSeriesSequence = [
            _dataset({"SeriesInstanceUID": uid, "ReferencedInstanceSequence": list(references.values())})
            for uid, references in by_series.items()
        ]


def _read(path: File) -> Dataset:
    with path.open("rb") as file:
        data = pydicom.dcmread(file, stop_before_pixels=True, force=True)
    if lacking := [key for key in _NEEDED if not data.get(key)]:
        raise UserError(
            f"DICOM SEG must refer to its slices, and their {lacking[0]} is blank. "
            "Anonymise them again with new UIDs in place of the old, or choose another format."
        )
    return data


def _stand_in(one: Slice, first: Slice, values: dict[str, str]) -> Dataset:
    spacing_mm = (first.steps_mm**2).sum(1) ** 0.5
    data = _dataset({**values, "SOPClassUID": CTImageStorage, "Modality": "CT"})
    data.Rows, data.Columns = one.shape
    data.PixelSpacing = _texts(spacing_mm)
    data.ImageOrientationPatient = _texts((first.steps_mm / spacing_mm[:, None])[::-1].ravel())
    data.ImagePositionPatient = _texts(one.corner_mm)
    data.file_meta = pydicom.dataset.FileMetaDataset()
    data.file_meta.TransferSyntaxUID = ExplicitVRLittleEndian
    return data


def _reference_to(data: Dataset) -> Dataset:
    return _dataset({"ReferencedSOPClassUID": data.SOPClassUID, "ReferencedSOPInstanceUID": data.SOPInstanceUID})


def _dataset(values: dict[str, object]) -> Dataset:
    data = Dataset()
    for key, value in values.items():
        setattr(data, key, value)
    return data


def _texts(numbers: Array) -> list[str]:
    return [f"{number:.9g}" for number in numbers]
