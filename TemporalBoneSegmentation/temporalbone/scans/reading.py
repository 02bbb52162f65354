"""From a path to the scans that it holds."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from ..errors import UserError
from .image_files import is_image_file, read_image_file
from .scan import Scan


@dataclass(frozen=True)
class Candidate:
    """A scan that has not been read yet."""

    read: Callable[[], Scan]
    study: str = ""


def candidates(path: Path, series: str | None = None) -> list[Candidate]:
    """An image file's one scan, or the CT series of a DICOM folder with the best for an ear first."""
    if not path.exists():
        raise UserError("The scan does not exist. Check its path.")
    if path.is_file() and is_image_file(path):
        if series is not None:
            raise UserError(
                "--series chooses among DICOM series, and this scan is a single image file. Leave the option out."
            )
        return [Candidate(partial(read_image_file, path))]

    from .dicom_index import choose_series, index_series
    from .dicom_stack import read_series

    found = index_series(path)
    if not found and path.is_file():
        raise UserError(
            "The file is not a NRRD, NIfTI, MetaImage or multi-frame DICOM scan. For DICOM slices, give their folder."
        )
    return [Candidate(partial(read_series, chosen), chosen.heading.study) for chosen in choose_series(found, series)]


def read_scan(path: Path, series: str | None = None) -> Scan:
    return candidates(path, series)[0].read()
