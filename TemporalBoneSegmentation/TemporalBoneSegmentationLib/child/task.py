"""One piece of work: steps in Slicer's own process, and between them a request to the child process."""

import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import qt
import slicer

from temporalbone.errors import Cancelled, UserError, explain
from temporalbone.support.progress import Progress, silent
from temporalbone.worker.requests import STOP
from temporalbone.worker.serving import Request

from .process import Child, Message
from .steps import Steps

Work = Callable[[Path], Steps[Any]]
"""Given the task's folder, which lasts until the last step. What it returns is the task's result."""

_REFUSALS = {kind.__name__: kind for kind in UserError.__subclasses__()} | {UserError.__name__: UserError}
_LISTEN_MS = 100


class Task:
    """Exactly one of `on_success`, `on_failure` and `on_cancel` is called. Set them before the event loop runs."""

    def __init__(self, child: Child, on_free: Callable[[], None] = lambda: None) -> None:
        """`on_free` is called when the child has done with this task."""
        self.folder = Path(tempfile.mkdtemp(prefix="temporalbone-", dir=slicer.app.temporaryPath))
        self.on_progress: Progress = silent
        self.on_update: Callable[[dict[str, Any]], None] = lambda update: None
        self.on_note: Callable[[str], None] = lambda text: None
        self.on_success: Callable[[Any], None] = lambda result: None
        self.on_failure: Callable[[UserError], None] = lambda error: None
        self.on_cancel: Callable[[], None] = lambda: None
        self.running = False
        self._child = child
        self._on_free = on_free
        self._outcome = None
        self._error: Exception | None = None
        self._steps: Steps[Any] | None = None
        self._working_folder = Path.cwd()
        self._next_step = qt.QTimer()
        self._next_step.setSingleShot(True)
        self._next_step.connect("timeout()", lambda: self._step(None))

    @property
    def pid(self) -> int:
        """Of the interpreter, once it has started."""
        return self._child.pid

    def start(self, work: Work) -> "Task":
        """The first step is taken at once, so that it sees the scene as it is now. Any error in it is raised."""
        self._steps = work(self.folder)
        try:
            self._go_on(next(self._steps))
        except BaseException:
            self._discard()
            raise
        self._child.listener = self._hear
        self.running = True
        return self

    def wait(self) -> Any:
        """Block until the end. Returns the result, or raises `UserError` or `Cancelled`."""
        while self.running:
            self._child.listen(0 if self._next_step.active else _LISTEN_MS)
            slicer.app.processEvents()
        if self._error:
            raise self._error
        return self._outcome

    def ask_to_stop(self) -> None:
        """Let the child save its work first. It then ends as cancelled."""
        if self.running:
            (self.folder / STOP).touch()

    def cancel(self) -> None:
        if self.running:
            self._child.end()
            self._end(Cancelled())

    def _step(self, answer: Any) -> None:
        assert self._steps is not None
        try:
            self._go_on(self._steps.send(answer))
            return
        except StopIteration as end:
            self._outcome = end.value
            failure = None
        except Exception as error:
            failure = UserError(explain(error))
        self._end(failure)

    def _go_on(self, request: Request | None) -> None:
        if request is None:
            self._next_step.start(0)
        else:
            request.save(self.folder, self._working_folder)
            self._child.give(self.folder)

    def _hear(self, message: Message) -> None:
        if "stage" in message:
            self.on_progress(message["stage"], message["share"])
        elif "update" in message:
            self.on_update(message["update"])
        elif "note" in message:
            self.on_note(message["note"])
        elif "result" in message:
            self._step(message["result"])
        elif "stopped" in message:
            self._end(Cancelled())
        elif "error" in message:
            if message.get("kind") not in _REFUSALS:  # After a failure, the process may not be sound.
                self._child.end()
            self._end(_REFUSALS.get(message.get("kind", ""), UserError)(message["error"]))

    def _end(self, error: Exception | None) -> None:
        self.running = False
        self._error = error
        self._discard()
        if error is None:
            self.on_success(self._outcome)
        elif isinstance(error, UserError):
            self.on_failure(error)
        else:
            self.on_cancel()

    def _discard(self) -> None:
        """The steps and the folder both hold the user's scan."""
        self._child.listener = None
        self._next_step.stop()
        self._next_step.disconnect("timeout()")  # PythonQt never lets go of a connected function.
        if self._steps:
            self._steps.close()
            self._steps = None
        shutil.rmtree(self.folder, ignore_errors=True)
        self._on_free()


def asking(request: Request, result: Callable[[Any], Any] = lambda answer: answer) -> Work:
    """Work that is the child's alone. `result` turns its answer into the task's result."""

    def work(folder: Path) -> Steps[Any]:
        return result((yield request))

    return work
