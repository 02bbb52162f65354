"""Find the bundled files, and write files whole or not at all."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import Any, Literal, Protocol

from .errors import UserError


def bundled(*parts: str) -> Path:
    """A path under `models/` or `Resources/`, which lie inside a wheel, beside an installed module, or atop a clone."""
    for root in Path(__file__).resolve().parents[:3]:
        if (root / "models" / "atlas").is_dir():
            return root.joinpath(*parts)
    raise UserError("The bundled model is missing from this installation. Install it again.")


def users_folder() -> Path:
    """For what the user adds to the software: the same for the command line and for Slicer."""
    import platformdirs

    return platformdirs.user_data_path("temporalbone", appauthor=False)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a temporary path that takes the place of `path` if all goes well."""
    temporary = path.with_name(f".{path.name}.{os.getpid()}.part")
    try:
        yield temporary
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


class Readable(Protocol):
    def open(self, mode: Literal["rb"], /) -> Any: ...


def digest_of_file(path: Readable) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def new_folder(name: str) -> Path:
    """`name`, or `name-2` and so on: the first that does not exist yet."""
    return next(path for n in count(1) if not (path := Path(name if n == 1 else f"{name}-{n}")).exists())
