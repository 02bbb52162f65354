"""Write DICOM as scanners do."""

import numpy as np
import pydicom
from pydicom.datadict import dictionary_VR
from pydicom.dataelem import RawDataElement
from pydicom.dataset import Dataset, FileMetaDataset
from pydicom.tag import Tag
from pydicom.uid import CTImageStorage, EnhancedCTImageStorage, ExplicitVRLittleEndian, generate_uid

from temporalbone.imaging.geometry import apply

NAME, PATIENT_ID = "Doe^Jane", "MRN4711"


def _text(numbers):
    return [f"{number:.8g}" for number in numbers]


def _image(pixels, number, sop_class, tags):
    data = Dataset()
    data.file_meta = FileMetaDataset()
    data.file_meta.TransferSyntaxUID = ExplicitVRLittleEndian
    data.SOPClassUID, data.SOPInstanceUID = sop_class, generate_uid()
    data.PatientName, data.PatientID, data.PatientBirthDate, data.PatientSex = NAME, PATIENT_ID, "19570101", "F"
    data.StudyInstanceUID, data.FrameOfReferenceUID, data.Modality = "2.25.1", "2.25.2", "CT"
    data.StudyDate, data.StudyTime, data.StudyID, data.AccessionNumber = "20200101", "120000", "1", "1"
    data.SeriesNumber, data.SeriesInstanceUID = number, f"2.25.{100 + number}"
    data.ImageType = ["ORIGINAL", "PRIMARY", "AXIAL"]
    data.Rows, data.Columns = pixels.shape[-2:]
    data.SamplesPerPixel, data.PhotometricInterpretation = 1, "MONOCHROME2"
    data.BitsAllocated, data.BitsStored, data.HighBit = 16, 16, 15
    data.PixelRepresentation, data.PixelData = int(pixels.dtype.kind == "i"), pixels.tobytes()
    data.update(tags)
    return data


def _plane(volume):
    spacing = volume.grid.spacing_mm
    across, down = volume.index_to_mm[:3, 2] / spacing[2], volume.index_to_mm[:3, 1] / spacing[1]
    return _text([*across, *down]), _text(spacing[1:]), f"{spacing[0]:.6g}"


def write_series(folder, volume, number=2, keep=None, intercept=lambda n: -1024, **tags):
    """A file for each slice, with no extension, named against the order of the slices."""
    folder.mkdir(parents=True, exist_ok=True)
    paths = []
    for n in range(len(volume.array)) if keep is None else keep:
        data = _image((volume.array[n] - intercept(n)).astype(np.uint16), number, CTImageStorage, tags)
        data.ImageOrientationPatient, data.PixelSpacing, thickness = _plane(volume)
        data.SliceThickness = tags.get("SliceThickness", thickness)
        data.ImagePositionPatient = _text(apply(volume.index_to_mm, (n, 0, 0)))
        data.RescaleSlope, data.RescaleIntercept, data.InstanceNumber = 1, intercept(n), n + 1
        paths.append(folder / f"S{number}I{n * 7919 % 10007}")
        pydicom.dcmwrite(paths[-1], data, enforce_file_format=True)
    return paths


def _group(**sequences):
    group = Dataset()
    for name, values in sequences.items():
        item = Dataset()
        item.update(values)
        setattr(group, name, [item])
    return group


def write_enhanced(path, volume):
    """One file, whose frames each have their own intercept."""
    intercepts = -1024 - np.arange(len(volume.array))
    data = _image((volume.array - intercepts[:, None, None]).astype(np.uint16), 3, EnhancedCTImageStorage, {})
    orientation, spacing, thickness = _plane(volume)
    data.NumberOfFrames = len(volume.array)
    data.SharedFunctionalGroupsSequence = [
        _group(
            PlaneOrientationSequence={"ImageOrientationPatient": orientation},
            PixelMeasuresSequence={"PixelSpacing": spacing, "SliceThickness": thickness},
        )
    ]
    data.PerFrameFunctionalGroupsSequence = [
        _group(
            PlanePositionSequence={"ImagePositionPatient": _text(apply(volume.index_to_mm, (n, 0, 0)))},
            PixelValueTransformationSequence={"RescaleSlope": 1, "RescaleIntercept": int(intercept)},
        )
        for n, intercept in enumerate(intercepts)
    ]
    pydicom.dcmwrite(path, data, enforce_file_format=True)


def compress(paths, syntax):
    """Recode files in place with GDCM, in a process of its own: SimpleITK carries another copy of it."""
    import subprocess
    import sys

    script = f"""
import gdcm, sys
for path in sys.argv[1:]:
    reader, change, writer = gdcm.ImageReader(), gdcm.ImageChangeTransferSyntax(), gdcm.ImageWriter()
    reader.SetFileName(path); assert reader.Read()
    change.SetTransferSyntax(gdcm.TransferSyntax(gdcm.TransferSyntax.{syntax}))
    change.SetInput(reader.GetImage()); assert change.Change()
    writer.SetFileName(path + ".new"); writer.SetFile(reader.GetFile()); writer.SetImage(change.GetOutput())
    assert writer.Write()
"""
    subprocess.run([sys.executable, "-c", script, *map(str, paths)], check=True)
    for path in paths:
        recoded = path.with_name(path.name + ".new")
        data, new = pydicom.dcmread(path), pydicom.dcmread(recoded)
        data["PixelData"], data.file_meta.TransferSyntaxUID = new["PixelData"], new.file_meta.TransferSyntaxUID
        assert data.file_meta.TransferSyntaxUID.is_compressed
        data.save_as(path)
        recoded.unlink()


def rewrite(paths, change=lambda data, n: None, **tags):
    """Change files in place. A tag given as None goes, and one given as bytes is stored as it is, however wrong."""
    for n, path in enumerate(paths):
        data = pydicom.dcmread(path)
        change(data, n)
        for key, value in tags.items():
            value = value(data, n) if callable(value) else value
            if value is None:
                data.pop(key, None)
            elif isinstance(value, bytes):
                tag, value = Tag(key), value.ljust(len(value) + len(value) % 2)
                data[tag] = RawDataElement(tag, dictionary_VR(tag), len(value), value, 0, False, True)
            else:
                setattr(data, key, value)
        data.save_as(path)
    return paths


def write_stacked(path, volume, **tags):
    """Every frame in one CT file, with one position, as cone-beam scanners export."""
    data = _image((volume.array + 1024).astype(np.uint16), 4, CTImageStorage, {})
    data.ImageOrientationPatient, data.PixelSpacing, data.SliceThickness = _plane(volume)
    data.ImagePositionPatient, data.NumberOfFrames = _text(volume.index_to_mm[:3, 3]), len(volume.array)
    data.RescaleSlope, data.RescaleIntercept = 1, -1024
    data.update(tags)
    pydicom.dcmwrite(path, data, enforce_file_format=True)
    return path
