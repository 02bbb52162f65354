"""The engine as Slicer's child process. It takes tasks through a mailbox folder, and answers on standard output.

Importing this needs only the standard library, so that the process can give its ID at once. Standard input is not
used, since not every release of Slicer's launcher passes it on.
"""

import faulthandler
import gc
import json
import os
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from ..errors import Cancelled, explain
from ..support.process import tune_process
from ..support.typed_json import from_json

MARK = "@temporalbone "
NEXT = "next"
"""The mailbox's one file. It holds the path of a task's folder."""
_REQUEST = "request.json"
IDLE_S = 300
"""Slicer lets an idle child go after this long. If Slicer has crashed, the child waits twice as long."""
_POLL_S = 0.02


@dataclass(frozen=True)
class Request:
    """Each kind of task is a subclass, whose fields JSON can hold."""

    def save(self, folder: Path, working_folder: Path) -> None:
        letter = {"kind": type(self).__name__, "fields": asdict(self), "working_folder": working_folder}
        (folder / _REQUEST).write_text(json.dumps(letter, default=str))


def say(**message: object) -> None:
    """Once Slicer has gone, this fails, which ends the work."""
    print(MARK + json.dumps(message), flush=True)


def serve(mailbox: Path, run: Callable[[Any, Path], object]) -> None:
    """Answer each task with one of `result`, `stopped` and `error`, until the mailbox is gone."""
    say(pid=os.getpid())
    faulthandler.enable()  # Standard error then tells a crash from a process that was killed.
    tune_process()
    for folder in _folders(mailbox):
        tempfile.tempdir = os.environ["TMPDIR"] = str(folder)  # So that nothing outlives a child that is killed.
        try:
            letter = json.loads((folder / _REQUEST).read_bytes())
            os.chdir(letter["working_folder"])
            say(result=run(from_json(_kind_named(letter["kind"]), letter["fields"]), folder))
        except Cancelled:
            say(stopped=True)
        except Exception as error:
            say(error=explain(error), kind=type(error).__name__)
        gc.collect()  # Now, while the user looks at the answer.


def _kind_named(name: str) -> type[Request]:
    return next(kind for kind in Request.__subclasses__() if kind.__name__ == name)


def _folders(mailbox: Path) -> Iterator[Path]:
    letter = mailbox / NEXT
    idle_since = time.monotonic()
    while mailbox.is_dir() and time.monotonic() - idle_since < 2 * IDLE_S:
        try:
            folder = Path(os.fsdecode(letter.read_bytes()))
            letter.unlink()
        except (FileNotFoundError, PermissionError):  # There is none yet, or a virus scanner holds it.
            time.sleep(_POLL_S)
        else:
            yield folder
            idle_since = time.monotonic()
