"""Read NRRD, MetaImage and NIfTI files."""

import re
import zlib
from concurrent.futures import Executor, Future
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
import SimpleITK as sitk

from ..errors import UserError
from ..imaging.geometry import RAS_TO_LPS, Array, Grid, Volume, affine
from ..imaging.itk import index_to_mm, plain_name, quiet_reading, shared_array
from .scan import Scan, check_grid

_NIFTI = (".nii", ".nii.gz", ".hdr", ".hdr.gz")
SUFFIXES = (".nrrd", ".nhdr", ".mha", ".mhd", *_NIFTI)
DETACHED_HEADERS = (".nhdr", ".mhd", ".hdr", ".hdr.gz")
_DAMAGED = "The scan file is damaged, cut short, or not what its extension says. Copy or export it again."
_NO_DATA = "The header's data file is missing. Put it beside the header, under the name that the header gives it."
_NOT_GREY = "The file holds a colour or multi-channel image, not a CT. Export the scan with one value a voxel."
_ANALYZE = (
    "The file is in the Analyze format, which does not say which side is the left. Convert the scan from DICOM again, "
    "or open it in Slicer, check left and right, and save it as NRRD."
)
_UNITS_MM = {"": 1.0, "mm": 1.0, "millimeter": 1.0, "cm": 10.0, "m": 1e3, "meter": 1e3, "nm": 1e-6}
_UNITS_MM |= dict.fromkeys(("um", "µm", "μm", "micron", "micrometer"), 1e-3)
_SAME_SIZE = 0.02


def is_image_file(path: Path) -> bool:
    return path.name.lower().endswith(SUFFIXES)


def image_file_at(path: Path) -> Path | None:
    """The file itself, or the header of an .img file. Without one, that may be a DICOM slice."""
    header = path.parent / re.sub(r"\.img(\.gz)?$", r".hdr\1", re.sub(r"\.IMG$", ".HDR", path.name))
    return header if is_image_file(header) and header.is_file() else None


def read_image_file(path: Path) -> Scan:
    return _read_nifti(path) if path.name.lower().endswith(_NIFTI) else _read_with_itk(path)


def read_ahead(path: Path, threads: Executor) -> Future[Scan] | None:
    """None if it is no image file."""
    image_file = image_file_at(path)
    if image_file and image_file.name.lower().endswith(_NIFTI):
        import_module("nibabel")  # Two threads that import at once can each see the other's module half made.
    return threads.submit(read_image_file, image_file) if image_file else None


def _check_dimensions(sizes: tuple[int, ...]) -> None:
    if len(sizes) < 3:
        raise UserError("The file holds a 2D image, not a 3D scan. Give the whole series.")
    if max(sizes[3:], default=1) > 1:
        raise UserError("The file holds a 4D image. Export the one volume that you want segmented.")


def states_orientation(path: Path) -> bool:
    """False for an image file whose header does not say which way the patient lies."""
    if not (is_image_file(path) and path.is_file()):
        return True
    if path.name.lower().endswith(_NIFTI):
        image = _load_nifti(path)
        return not _is_analyze(image) and _nifti_geometry(image.header)[1]
    nrrd = _is_nrrd(path)
    stated = (
        r"(?im)^space: *(left|right|ras|las|lps)" if nrrd else r"(?m)^\s*(TransformMatrix|Orientation|Rotation)\s*="
    )
    return bool(re.search(stated, _text_header(path)))


def _is_nrrd(path: Path) -> bool:
    return path.suffix.lower() in (".nrrd", ".nhdr")


def _text_header(path: Path) -> str:
    with path.open("rb") as file:
        start = file.read(2**16).decode(errors="replace")
    return re.split(r"\r?\n\r?\n" if _is_nrrd(path) else r"ElementDataFile *= *LOCAL", start)[0]


def _unit_mm(path: Path) -> float:
    """ITK takes every NRRD to be in millimetres."""
    field = re.search(r"(?im)^(?:space )?units:(.*)", _text_header(path)) if _is_nrrd(path) else None
    names = re.findall(r'"([^"]*)"', field[1]) if field else []
    sizes = {_UNITS_MM.get(name.strip().lower().replace("metre", "meter").removesuffix("s")) for name in names} or {1.0}
    if len(sizes) > 1 or (size := sizes.pop()) is None:
        raise UserError("The header's units are unknown, or differ between its axes. Save the scan in millimetres.")
    return size


def _lacks_data(path: Path) -> bool:
    name = re.search(r"(?im)^(?:data ?file:|ElementDataFile *=) *(?!LIST)([^%\r\n]*?)\s*$", _text_header(path))
    return name is not None and not (path.parent / name[1]).exists()


def _read_with_itk(path: Path) -> Scan:
    oriented = states_orientation(path)
    reader = sitk.ImageFileReader()
    reader.SetImageIO("NrrdImageIO" if _is_nrrd(path) else "MetaImageIO")
    try:
        with plain_name(path) as name, quiet_reading():
            reader.SetFileName(name)
            reader.ReadImageInformation()
            _check_dimensions(reader.GetSize())
            if reader.GetNumberOfComponents() > 1:
                raise UserError(_NOT_GREY.replace("colour or multi-channel", "colour, multi-channel or 4D"))
            grid = Grid(reader.GetSize()[2::-1], affine(np.eye(3) * _unit_mm(path)) @ index_to_mm(reader))
            check_grid(grid)
            array = shared_array(reader.Execute())
    except RuntimeError as error:
        raise UserError(_NO_DATA if _lacks_data(path) else _DAMAGED) from error
    return Scan(Volume(array.reshape(grid.shape), grid.index_to_mm), oriented)


def _load_nifti(path: Path) -> Any:
    import nibabel

    nibabel.imageglobals.logger.disabled = True  # It would report each header that it mends.
    return nibabel.load(path, mmap=False)


def _is_analyze(image: Any) -> bool:
    return not hasattr(image.header, "get_sform")


def _read_nifti(path: Path) -> Scan:
    # ITK straightens a sheared sform, as a tilted gantry gives, and fills a file that is cut short with zeros.
    import nibabel

    damage = (nibabel.filebasedimages.ImageFileError, nibabel.spatialimages.HeaderDataError, zlib.error)
    try:
        image = _load_nifti(path)
        if _is_analyze(image):
            raise UserError(_ANALYZE)
        if image.get_data_dtype().kind not in "iuf" or max(image.shape[4:], default=1) > 1:
            raise UserError(_NOT_GREY)
        _check_dimensions(image.shape)
        to_mm, oriented = _nifti_geometry(image.header)
        grid = Grid(image.shape[2::-1], to_mm @ affine(np.eye(3)[::-1]))
        check_grid(grid)
        stored = image.dataobj.get_unscaled()
        slope = image.dataobj.slope
        intercept = image.dataobj.inter
    except FileNotFoundError as error:
        raise UserError(_NO_DATA) from error
    except (*damage, OSError, EOFError, ValueError, KeyError, OverflowError) as error:
        raise UserError(_DAMAGED) from error
    return Scan(Volume(rescaled(stored.T.reshape(grid.shape), slope, intercept), grid.index_to_mm), oriented)


def _nifti_geometry(header: Any) -> tuple[Array, bool]:
    forms = [form for form, code in (header.get_sform(coded=True), header.get_qform(coded=True)) if code]
    if len(forms) == 2 and np.linalg.det(forms[0]) * np.linalg.det(forms[1]) < 0:
        raise UserError(
            "The file's two orientations (qform and sform) disagree on left and right. Convert it again from DICOM."
        )
    if len(forms) == 2 and not _same_size(*forms):
        raise UserError(
            "The file's two orientations (qform and sform) disagree on the voxel size. Convert it again from DICOM."
        )
    unit = _UNITS_MM.get(header.get_xyzt_units()[0], 1.0)
    to_lps = RAS_TO_LPS @ forms[0] if forms else affine(np.diag(header.get_zooms()[:3]))
    return affine(np.eye(3) * unit) @ to_lps, bool(forms)


def _same_size(sform: Array, qform: Array) -> bool:
    """A qform cannot be sheared, so it may give the length of each of the sform's steps, or its height."""
    lengths, stated = (np.linalg.norm(form[:3, :3], axis=0) for form in (sform, qform))
    heights = 1 / np.linalg.norm(np.linalg.inv(sform[:3, :3]), axis=1)
    return bool(((stated > heights * (1 - _SAME_SIZE)) & (stated < lengths * (1 + _SAME_SIZE))).all())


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
