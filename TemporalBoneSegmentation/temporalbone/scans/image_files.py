"""Read NRRD, MetaImage and NIfTI files."""

import re
import zlib
from pathlib import Path
from typing import Any

import numpy as np
import SimpleITK as sitk

from ..errors import UserError
from ..imaging.geometry import RAS_TO_LPS, Array, Grid, Volume, affine
from ..imaging.itk import index_to_mm, plain_name, shared_array
from .scan import Scan, check_grid

SUFFIXES = (".nrrd", ".nhdr", ".mha", ".mhd", ".nii", ".nii.gz")
_DAMAGED = "The scan file is damaged, cut short, or not what its extension says. Copy or export it again."
_NOT_GREY = "The file holds a colour or multi-channel image, not a CT. Export the scan with one value a voxel."


def is_image_file(path: Path) -> bool:
    return path.name.lower().endswith(SUFFIXES)


def read_image_file(path: Path) -> Scan:
    return _read_nifti(path) if path.name.lower().endswith((".nii", ".nii.gz")) else _read_with_itk(path)


def _check_dimensions(sizes: tuple[int, ...]) -> None:
    if len(sizes) < 3:
        raise UserError("The file holds a 2D image, not a 3D scan. Give the whole series.")
    if max(sizes[3:], default=1) > 1:
        raise UserError("The file holds a 4D image. Export the one volume that you want segmented.")


def states_orientation(path: Path) -> bool:
    """False for an image file whose header does not say which way the patient lies."""
    if not (is_image_file(path) and path.is_file()):
        return True
    if path.name.lower().endswith((".nii", ".nii.gz")):
        import nibabel

        image: Any = nibabel.load(path)
        return _nifti_geometry(image.header)[1]
    nrrd = path.suffix.lower() in (".nrrd", ".nhdr")
    with path.open("rb") as file:
        header = re.split(rb"\r?\n\r?\n" if nrrd else rb"ElementDataFile", file.read(2**16))[0]
    stated = (
        rb"(?im)^space: *(left|right|ras|las|lps)" if nrrd else rb"(?m)^\s*(TransformMatrix|Orientation|Rotation)\s*="
    )
    return bool(re.search(stated, header))


def _read_with_itk(path: Path) -> Scan:
    nrrd = path.suffix.lower() in (".nrrd", ".nhdr")
    oriented = states_orientation(path)
    reader = sitk.ImageFileReader()
    reader.SetImageIO("NrrdImageIO" if nrrd else "MetaImageIO")
    try:
        with plain_name(path) as name:
            reader.SetFileName(name)
            reader.ReadImageInformation()
            _check_dimensions(reader.GetSize())
            if reader.GetNumberOfComponents() > 1:
                raise UserError(_NOT_GREY.replace("colour or multi-channel", "colour, multi-channel or 4D"))
            grid = Grid(reader.GetSize()[2::-1], index_to_mm(reader))
            check_grid(grid)
            array = shared_array(reader.Execute())
    except RuntimeError as error:
        raise UserError(_DAMAGED) from error
    return Scan(Volume(array.reshape(grid.shape), grid.index_to_mm), oriented)


def _read_nifti(path: Path) -> Scan:
    # ITK straightens a sheared sform, as a tilted gantry gives, and fills a file that is cut short with zeros.
    import nibabel

    damage = (nibabel.filebasedimages.ImageFileError, nibabel.spatialimages.HeaderDataError, zlib.error)
    try:
        image: Any = nibabel.load(path, mmap=False)
        if image.get_data_dtype().kind not in "iuf" or max(image.shape[4:], default=1) > 1:
            raise UserError(_NOT_GREY)
        _check_dimensions(image.shape)
        to_mm, oriented = _nifti_geometry(image.header)
        grid = Grid(image.shape[2::-1], to_mm @ affine(np.eye(3)[::-1]))
        check_grid(grid)
        stored = image.dataobj.get_unscaled()
        slope = image.dataobj.slope
        intercept = image.dataobj.inter
    except (*damage, OSError, EOFError, ValueError, KeyError, OverflowError) as error:
        raise UserError(_DAMAGED) from error
    return Scan(Volume(rescaled(stored.T.reshape(grid.shape), slope, intercept), grid.index_to_mm), oriented)


def _nifti_geometry(header: Any) -> tuple[Array, bool]:
    forms = [form for form, code in (header.get_sform(coded=True), header.get_qform(coded=True)) if code]
    if len(forms) == 2 and np.linalg.det(forms[0]) * np.linalg.det(forms[1]) < 0:
        raise UserError(
            "The file's two orientations (qform and sform) disagree on left and right. Convert it again from DICOM."
        )
    unit = {"meter": 1e3, "micron": 1e-3}.get(header.get_xyzt_units()[0], 1.0)
    to_lps = RAS_TO_LPS @ forms[0] if forms else affine(np.diag(header.get_zooms()[:3]))
    return affine(np.eye(3) * unit) @ to_lps, bool(forms)


def rescaled(stored: Array, slope: float, intercept: float) -> Array:
    """The values that stored numbers stand for, in 16 bits where those hold them."""
    if (slope, intercept) == (1, 0):
        return stored
    ends = np.array([stored.min(), stored.max()], float) * slope + intercept
    whole = stored.dtype.kind in "iu" and slope % 1 == intercept % 1 == 0 and np.abs(ends + 0.5).max() < 2**15
    values = np.empty(stored.shape, np.int16 if whole else np.float32)
    for n, plane in enumerate(stored):
        values[n] = plane * float(slope) + float(intercept)
    return values
