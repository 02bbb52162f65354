"""Read NIfTI, in one file or two."""

import zlib
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import UserError
from ..imaging.geometry import RAS_TO_LPS, Array, Grid, Volume, affine
from .scan import Scan, check_grid
from .stored_values import DAMAGED, NO_DATA, NOT_GREY, UNITS_MM, check_dimensions, rescaled

_ANALYZE = (
    "The file is in the Analyze format, which does not say which side is the left. Convert the scan from DICOM again, "
    "or open it in Slicer, check left and right, and save it as NRRD."
)
_SAME_SIZE = 0.02  # Voxel sizes that differ by under this share agree. A guess.


def states_orientation(path: Path) -> bool:
    image = _load(path)
    return not _is_analyze(image) and _geometry(image.header)[1]


def _load(path: Path) -> Any:
    import nibabel

    nibabel.imageglobals.logger.disabled = True  # It would report each header that it mends.
    return nibabel.load(path, mmap=False)


def _is_analyze(image: Any) -> bool:
    return not hasattr(image.header, "get_sform")


def read(path: Path) -> Scan:
    # ITK straightens a sheared sform, as a tilted gantry gives, and fills a file that is cut short with zeros.
    import nibabel

    damage = (nibabel.filebasedimages.ImageFileError, nibabel.spatialimages.HeaderDataError, zlib.error)
    try:
        image = _load(path)
        if _is_analyze(image):
            raise UserError(_ANALYZE)
        if image.get_data_dtype().kind not in "iuf" or max(image.shape[4:], default=1) > 1:
            raise UserError(NOT_GREY)
        check_dimensions(image.shape)
        to_mm, oriented = _geometry(image.header)
        grid = Grid(image.shape[2::-1], to_mm @ affine(np.eye(3)[::-1]))
        check_grid(grid)
        stored = image.dataobj.get_unscaled()
        slope = image.dataobj.slope
        intercept = image.dataobj.inter
    except FileNotFoundError as error:
        raise UserError(NO_DATA) from error
    except (*damage, OSError, EOFError, ValueError, KeyError, OverflowError) as error:
        raise UserError(DAMAGED) from error
    return Scan(Volume(rescaled(stored.T.reshape(grid.shape), slope, intercept), grid.index_to_mm), oriented)


def _geometry(header: Any) -> tuple[Array, bool]:
    forms = [form for form, code in (header.get_sform(coded=True), header.get_qform(coded=True)) if code]
    if len(forms) == 2 and np.linalg.det(forms[0]) * np.linalg.det(forms[1]) < 0:
        raise UserError(
            "The file's two orientations (qform and sform) disagree on left and right. Convert it again from DICOM."
        )
    if len(forms) == 2 and not _same_size(*forms):
        raise UserError(
            "The file's two orientations (qform and sform) disagree on the voxel size. Convert it again from DICOM."
        )
    unit = UNITS_MM.get(header.get_xyzt_units()[0], 1.0)
    to_lps = RAS_TO_LPS @ forms[0] if forms else affine(np.diag(header.get_zooms()[:3]))
    return affine(np.eye(3) * unit) @ to_lps, bool(forms)


def _same_size(sform: Array, qform: Array) -> bool:
    """A qform cannot be sheared, so it may give the length of each of the sform's steps, or its height."""
    lengths, stated = (np.linalg.norm(form[:3, :3], axis=0) for form in (sform, qform))
    heights = 1 / np.linalg.norm(np.linalg.inv(sform[:3, :3]), axis=1)
    return bool(((stated > heights * (1 - _SAME_SIZE)) & (stated < lengths * (1 + _SAME_SIZE))).all())
