"""CardinalSim's layout: an anonymous CT series, and nine masks on its grid."""

from pathlib import Path

import numpy as np
import pydicom
from pydicom.dataset import FileMetaDataset
from pydicom.uid import CTImageStorage, ExplicitVRLittleEndian, generate_uid

from ..geometry import Array, Volume, affine, apply
from ..itk import write_volume
from ..results.ear import Ear
from .bone import hu_on, labels_on, region_grid

_SPACING_MM = 0.2
_NAMES = {
    1: "Sigmoid_Sinus",
    2: "Facial_Nerve",
    3: "Bony_Inner_Ear",
    4: "Malleus",
    5: "Incus",
    6: "Stapes",
    7: "Carotid_Artery",
    8: "Internal_Auditory_Canal_and_Dura",
    9: "External_Auditory_Canal",
}


def write_cardinalsim(ear: Ear, folder: Path) -> None:
    side, grid = ear.pose.side, region_grid(ear, _SPACING_MM)
    grid = grid.moved(
        affine(None, grid.index_to_mm[:3, 3].round(3) - grid.index_to_mm[:3, 3])
    )  # Exact in DICOM's text.
    labels, series = labels_on(ear, grid), folder / f"{side}_dicom"
    for label, name in _NAMES.items():
        write_volume(Volume((labels == label).view(np.uint8), grid.index_to_mm), folder / f"{side}_{name}-label.nrrd")
    series.mkdir()
    shared = {key: generate_uid(None) for key in ("StudyInstanceUID", "SeriesInstanceUID", "FrameOfReferenceUID")}
    shared |= {"SeriesDescription": f"{side} temporal bone", "Laterality": side[0].upper()}  # type: ignore[dict-item]
    for n, plane in enumerate(hu_on(ear, grid)):
        image = _slice(plane, apply(grid.index_to_mm, (n, 0, 0)), n + 1)
        for key, value in shared.items():
            setattr(image, key, value)
        image.save_as(series / f"IMG{n + 1:04}.dcm")


def _slice(hu: Array, corner_mm: Array, number: int) -> pydicom.FileDataset:
    meta = FileMetaDataset()
    meta.FileMetaInformationGroupLength, meta.FileMetaInformationVersion = 0, b"\0\1"
    meta.MediaStorageSOPClassUID, meta.MediaStorageSOPInstanceUID = CTImageStorage, generate_uid(None)
    meta.TransferSyntaxUID, meta.ImplementationClassUID = ExplicitVRLittleEndian, pydicom.uid.PYDICOM_IMPLEMENTATION_UID
    image = pydicom.FileDataset("", pydicom.Dataset(), b"\0" * 128, meta, is_implicit_VR=False)
    for key in (
        "PatientBirthDate",
        "PatientSex",
        "StudyDate",
        "StudyTime",
        "StudyID",
        "AccessionNumber",
        "Manufacturer",
    ):
        setattr(image, key, "")
    image.SOPClassUID, image.SOPInstanceUID = CTImageStorage, meta.MediaStorageSOPInstanceUID
    image.PatientName, image.PatientID, image.Modality = "Anonymous", "ANONYMOUS", "CT"
    image.ImageType, image.SeriesNumber, image.InstanceNumber = ["DERIVED", "SECONDARY", "AXIAL"], 1, number
    image.ImagePositionPatient, image.ImageOrientationPatient = [f"{c:.3f}" for c in corner_mm], [1, 0, 0, 0, 1, 0]
    image.PixelSpacing, image.SliceThickness = [_SPACING_MM] * 2, _SPACING_MM
    image.Rows, image.Columns = hu.shape
    image.SamplesPerPixel, image.PhotometricInterpretation, image.PixelRepresentation = 1, "MONOCHROME2", 1
    image.BitsAllocated, image.BitsStored, image.HighBit = 16, 16, 15
    image.RescaleSlope, image.RescaleIntercept = 1, 0
    image.PixelData = hu.round().astype("<i2").tobytes()
    return image
