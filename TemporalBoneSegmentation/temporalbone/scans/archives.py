"""The files of a zip archive. They are read where they lie, so nothing is written and their names mean nothing."""

import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO, Literal

from ..errors import UserError

MOST_FILES = 20_000  # A guess at more than one study has.
MOST_BYTES = 8 * 10**9  # Once unpacked; a guess too. No file is read past the size that the archive states for it.
_DAMAGED = "The zip file is damaged or cut short. Download or copy it again."
_ENCRYPTED = 1  # The zip format's flag for a file that needs a password.
_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)


@dataclass(frozen=True, eq=False)
class Member:
    """A file within a zip archive. It stands in for a `Path`."""

    archive: zipfile.ZipFile
    info: zipfile.ZipInfo

    @property
    def name(self) -> str:
        return PurePosixPath(self.info.filename).name

    @property
    def parent(self) -> PurePosixPath:
        return PurePosixPath(self.info.filename).parent

    @contextmanager
    def open(self, mode: Literal["rb"]) -> Iterator[IO[bytes]]:
        try:
            with self.archive.open(self.info) as file:
                yield file
        except (zipfile.BadZipFile, zlib.error, EOFError) as error:
            raise UserError(_DAMAGED) from error


File = Path | Member


def is_zip(path: Path) -> bool:
    return path.suffix.lower() == ".zip" and path.is_file()


def members_of(path: Path) -> list[Member]:
    """The archive stays open for as long as any of them is kept."""
    try:
        archive = zipfile.ZipFile(path)
    except (zipfile.BadZipFile, ValueError, NotImplementedError) as error:
        raise UserError(_DAMAGED) from error
    infos = sorted((info for info in archive.infolist() if not info.is_dir()), key=lambda info: info.filename)
    if len(infos) > MOST_FILES or sum(info.file_size for info in infos) > MOST_BYTES:
        raise UserError(
            f"The zip file holds over {MOST_FILES:,} files or {MOST_BYTES // 10**9} GB. "
            "Unpack it, and give the folder of one study."
        )
    if any(info.flag_bits & _ENCRYPTED for info in infos):
        raise UserError("The zip file needs a password. Unpack it, and give the folder.")
    if any(info.compress_type not in _METHODS for info in infos):
        raise UserError("The zip file is packed by a method other than Deflate. Unpack it, and give the folder.")
    return [Member(archive, info) for info in infos]
