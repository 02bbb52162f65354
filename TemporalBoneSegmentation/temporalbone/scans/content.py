"""Know a scan again by what it holds, whatever its name, its date and the files beside it."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from ..support.files import digest_of_file
from .dicom_index import REVERSED, choose_series, index_series
from .image_files import DETACHED_HEADERS, image_file_at, read_image_file


@dataclass(frozen=True, eq=False)
class Content:
    digests: dict[str | None, str]
    """The digest of each of the patient's CT series, by its ID. An image file has one, under None."""
    chosen_series: str | None = None
    """The ID of the series that was asked for, by its number or its UID."""

    @property
    def digest(self) -> str:
        return _digest_of_all(self.digests.values())


def content_of(path: Path, series: str | None = None) -> Content:
    """DICOM counts by its bytes and not by its UIDs, which some anonymisers make the same for every patient."""
    if image_file := image_file_at(path):
        return Content({None: _digest_of_image_file(image_file)})
    found = index_series(path)
    first = choose_series(found, series)[0]
    of_patient = choose_series([each for each in found if each.heading.patient == first.heading.patient], None)
    files = {each.id: {one.path for one in each.slices} for each in of_patient}
    chosen = first.id.removesuffix(REVERSED) if series else None
    return Content({name: _digest_of_all(map(digest_of_file, paths)) for name, paths in files.items()}, chosen)


def _digest_of_image_file(path: Path) -> str:
    if not path.name.lower().endswith(DETACHED_HEADERS):
        return digest_of_file(path)
    volume = read_image_file(path).volume
    digest = hashlib.sha256(volume.index_to_mm.tobytes())
    for plane in volume.array:
        digest.update(plane.tobytes())
    return digest.hexdigest()


def _digest_of_all(digests: Iterable[str]) -> str:
    return hashlib.sha256("".join(sorted(digests)).encode()).hexdigest()
