"""Read NRRD and MetaImage, whose headers are text."""

import re
from pathlib import Path

import numpy as np
import SimpleITK as sitk

from ..errors import UserError
from ..imaging.geometry import Grid, Volume, affine
from ..imaging.itk import index_to_mm, plain_name, quiet_reading, shared_array
from .scan import Scan, check_grid
from .stored_values import DAMAGED, NO_DATA, NOT_GREY, UNITS_MM, check_dimensions


def states_orientation(path: Path) -> bool:
    in_nrrd = r"(?im)^space: *(left|right|ras|las|lps)"
    in_metaimage = r"(?m)^\s*(TransformMatrix|Orientation|Rotation)\s*="
    return bool(re.search(in_nrrd if _is_nrrd(path) else in_metaimage, _text_header(path)))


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
    sizes = {UNITS_MM.get(name.strip().lower().replace("metre", "meter").removesuffix("s")) for name in names} or {1.0}
    if len(sizes) > 1 or (size := sizes.pop()) is None:
        raise UserError("The header's units are unknown, or differ between its axes. Save the scan in millimetres.")
    return size


def _lacks_data(path: Path) -> bool:
    name = re.search(r"(?im)^(?:data ?file:|ElementDataFile *=) *(?!LIST)([^%\r\n]*?)\s*$", _text_header(path))
    return name is not None and not (path.parent / name[1]).exists()


def read(path: Path) -> Scan:
    oriented = states_orientation(path)
    reader = sitk.ImageFileReader()
    reader.SetImageIO("NrrdImageIO" if _is_nrrd(path) else "MetaImageIO")
    try:
        with plain_name(path) as name, quiet_reading():
            reader.SetFileName(name)
            reader.ReadImageInformation()
            check_dimensions(reader.GetSize())
            if reader.GetNumberOfComponents() > 1:
                raise UserError(NOT_GREY.replace("colour or multi-channel", "colour, multi-channel or 4D"))
            grid = Grid(reader.GetSize()[2::-1], affine(np.eye(3) * _unit_mm(path)) @ index_to_mm(reader))
            check_grid(grid)
            array = shared_array(reader.Execute())
    except RuntimeError as error:
        raise UserError(NO_DATA if _lacks_data(path) else DAMAGED) from error
    return Scan(Volume(array.reshape(grid.shape), grid.index_to_mm), oriented)
