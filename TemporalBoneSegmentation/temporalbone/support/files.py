"""Find the bundled files, and write files whole or not at all."""

import hashlib
import os
import secrets
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import Any, Literal, Protocol

from ..errors import UserError

_IN_USE_ON_WINDOWS = (5, 32, 33)  # Windows's codes for access denied, a sharing violation and a lock violation.
_RETRY_PAUSES_S = (0.05, 0.1, 0.25, 0.5, 1, 2, 4, 8)  # A guess at how long a virus scanner holds a large download.


def bundled(*parts: str) -> Path:
    """A path under `models/` or `Resources/`, which lie inside a wheel, beside an installed module, or atop a clone."""
    package, module, clone = Path(__file__).resolve().parents[1:4]
    for root in (package / "data", module, clone):
        if (root / "models" / "atlas").is_dir():
            return root.joinpath(*parts)
    raise UserError("The bundled model is missing from this installation. Install it again.")


def users_folder() -> Path:
    """The folder for what the user adds to the software. It is the same for the command line and for Slicer."""
    import platformdirs

    return platformdirs.user_data_path("temporalbone", appauthor=False)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a temporary path that takes the place of `path` if all goes well."""
    temporary = path.with_name(f".{path.name}.{os.getpid()}.part")
    try:
        yield temporary
        move(temporary, path)
    finally:
        temporary.unlink(missing_ok=True)


def move(source: Path, target: Path) -> None:
    """Rename, replacing any file. On Windows a virus scanner holds a new file for a while, so that is waited out."""
    for pause_s in _RETRY_PAUSES_S:
        try:
            source.replace(target)
            return
        except PermissionError as error:
            if getattr(error, "winerror", None) not in _IN_USE_ON_WINDOWS:
                raise
            time.sleep(pause_s)
    source.replace(target)


@contextmanager
def staging_folder(parent: Path, name: str) -> Iterator[Path]:
    """A hidden, temporary folder for what will be moved into `parent`.

    It has its parent's permissions. On Windows, what is moved out of a `TemporaryDirectory` stays its creator's alone.
    """
    folder = parent / f".{name}.{secrets.token_hex(4)}"
    folder.mkdir()
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


class Readable(Protocol):
    def open(self, mode: Literal["rb"], /) -> Any: ...


def digest_of_file(path: Readable) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def new_folder(name: str) -> Path:
    """`name`, or `name-2` and so on: the first that does not exist yet."""
    return next(path for n in count(1) if not (path := Path(name if n == 1 else f"{name}-{n}")).exists())
