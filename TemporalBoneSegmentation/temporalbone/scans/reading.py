"""From a path to the scans that it holds."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from ..errors import UserError
from .image_files import image_file_at, read_image_file
from .scan import Scan


@dataclass(frozen=True)
class Candidate:
    """A scan that has not been read yet."""

    read: Callable[[], Scan]
    study: tuple[str, ...] = ()
    read_reversed: Callable[[], Scan] | None = None
    """Reads the slices in the other order, if the header leaves their order open."""
    series: str | None = None


def candidates(path: Path, series: str | None = None) -> list[Candidate]:
    """An image file's one scan, or the CT series of a DICOM folder, zip or file with the best for an ear first."""
    if not path.exists():
        raise UserError("The scan does not exist. Check its path.")
    if image_file := image_file_at(path):
        if series is not None:
            raise UserError(
                "--series chooses among DICOM series, and this scan is a single image file. Leave the option out."
            )
        return [Candidate(partial(read_image_file, image_file))]

    from .dicom_index import choose_series, index_series
    from .dicom_stack import read_series

    return [
        Candidate(
            read=partial(read_series, each),
            study=(each.heading.study, each.heading.date),
            read_reversed=partial(read_series, other) if (other := each.reversed) else None,
            series=each.id,
        )
        for each in choose_series(index_series(path), series)
    ]


def read_scan(path: Path, series: str | None = None) -> Scan:
    return candidates(path, series)[0].read()


def series_to_reopen(path: Path, stored: str | None) -> str | None:
    """The series that a report names, unless the scan has since been converted or taken out of its folder."""
    if stored is None or not path.is_file():
        return stored
    if image_file_at(path):
        return None

    from .dicom_index import index_series, named

    return stored if named(index_series(path), stored) else None
