"""CardinalSim's layout: an anonymous CT series, and nine masks on its grid."""

import numpy as np
import pydicom
from pydicom.dataset import FileMetaDataset
from pydicom.uid import CTImageStorage, ExplicitVRLittleEndian, generate_uid

from ..imaging.geometry import Array, Volume, affine, apply
from ..imaging.itk import write_volume
from ..structures import (
    CAROTID,
    EAR_CANAL,
    FACIAL_NERVE,
    INCUS,
    INNER_EAR,
    INTERNAL_AUDITORY_CANAL,
    MALLEUS,
    SIGMOID_SINUS,
    STAPES,
)
from .bone import hu_on, labels_on, mask_on, region_grid
from .formats import Export
from .names import own_stems

_SPACING_MM = 0.2
_LEFT_BLANK = ("PatientBirthDate", "PatientSex", "StudyDate", "StudyTime", "StudyID", "AccessionNumber", "Manufacturer")
_NAMES = {
    SIGMOID_SINUS: "Sigmoid_Sinus",
    FACIAL_NERVE: "Facial_Nerve",
    INNER_EAR: "Bony_Inner_Ear",
    MALLEUS: "Malleus",
    INCUS: "Incus",
    STAPES: "Stapes",
    CAROTID: "Carotid_Artery",
    INTERNAL_AUDITORY_CANAL: "Internal_Auditory_Canal_and_Dura",
    EAR_CANAL: "External_Auditory_Canal",
}


def write_cardinalsim(export: Export) -> None:
    ear = export.ear
    folder = export.folder
    side = ear.side
    grid = region_grid(ear, _SPACING_MM)
    origin_mm = grid.index_to_mm[:3, 3]
    grid = grid.moved(affine(None, origin_mm.round(3) - origin_mm))  # The origin is then exact in DICOM's text.
    labels = labels_on(ear, grid)
    series = folder / f"{side}_dicom"

    def write_mask(name: str, mask: Array) -> None:
        write_volume(Volume(mask.view(np.uint8), grid.index_to_mm), folder / f"{side}_{name}-label.nrrd")

    for structure, name in ({each: each.id for each in ear.masks} | _NAMES).items():
        write_mask(name, labels == structure.label)
    for segment, stem in own_stems(ear, tuple(_NAMES.values())).items():
        write_mask(stem, mask_on(segment.mask, grid))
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
    meta.FileMetaInformationGroupLength = 0
    meta.FileMetaInformationVersion = b"\0\1"
    meta.MediaStorageSOPClassUID = CTImageStorage
    meta.MediaStorageSOPInstanceUID = generate_uid(None)
    meta.TransferSyntaxUID = ExplicitVRLittleEndian
    meta.ImplementationClassUID = pydicom.uid.PYDICOM_IMPLEMENTATION_UID
    image = pydicom.FileDataset("", pydicom.Dataset(), b"\0" * 128, meta, is_implicit_VR=False)
    for key in _LEFT_BLANK:
        setattr(image, key, "")
    image.SOPClassUID = CTImageStorage
    image.SOPInstanceUID = meta.MediaStorageSOPInstanceUID
    image.PatientName = "Anonymous"
    image.PatientID = "ANONYMOUS"
    image.Modality = "CT"
    image.ImageType = ["DERIVED", "SECONDARY", "AXIAL"]
    image.SeriesNumber = 1
    image.InstanceNumber = number
    image.ImagePositionPatient = [f"{c:.3f}" for c in corner_mm]
    image.ImageOrientationPatient = [1, 0, 0, 0, 1, 0]
    image.PixelSpacing = [_SPACING_MM] * 2
    image.SliceThickness = _SPACING_MM
    image.Rows, image.Columns = hu.shape
    image.SamplesPerPixel = 1
    image.PhotometricInterpretation = "MONOCHROME2"
    image.PixelRepresentation = 1
    image.BitsAllocated = 16
    image.BitsStored = 16
    image.HighBit = 15
    image.RescaleSlope = 1
    image.RescaleIntercept = 0
    image.PixelData = hu.round().astype("<i2").tobytes()
    return image
