"""Keep two runs from writing to one folder at once."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ..errors import UserError

_LOCK = ".temporalbone.lock"


@contextmanager
def writing_to(folder: Path) -> Iterator[None]:
    """The system frees the lock however a run ends. A folder that is made for it and stays empty is removed again."""
    from filelock import FileLock, Timeout

    made = [path for path in (folder.absolute(), *folder.absolute().parents) if not path.exists()]
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder.resolve() / _LOCK, timeout=0, is_singleton=True)
    outermost = not lock.is_locked
    try:
        with suppress(NotImplementedError):  # Some clusters' file systems have no locks.
            lock.acquire()
    except Timeout as error:
        raise UserError(
            "Another run is writing to the output folder. Wait for it, or choose another folder."
        ) from error
    try:
        yield
    finally:
        lock.release()
        with suppress(OSError):
            if outermost:
                (folder / _LOCK).unlink(missing_ok=True)
            for path in made:
                path.rmdir()
