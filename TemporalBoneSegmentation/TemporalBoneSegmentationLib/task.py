"""One task of the engine, and the host that keeps a child process warm for the next."""

import json
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import qt
import slicer

from temporalbone.errors import Cancelled, UserError, explain
from temporalbone.progress import Progress, silent
from temporalbone.serving import IDLE_S, REQUEST
from temporalbone.tasks import STOP

from . import dependencies
from .child import Child, Message

_REFUSALS = {kind.__name__: kind for kind in UserError.__subclasses__()} | {UserError.__name__: UserError}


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

    @property
    def pid(self) -> int:
        """Of the interpreter, once it has started."""
        return self._child.pid

    def start(self, request: dict[str, Any], collect: Callable[[Any], Any] = lambda result: result) -> "Task":
        """`collect` turns the engine's answer into the result, while the task's folder still exists."""
        (self.folder / REQUEST).write_text(json.dumps(request | {"working_folder": Path.cwd()}, default=str))
        self._collect = collect
        self._child.give(self.folder, self._hear)
        self.running = True
        return self

    def wait(self) -> Any:
        """Block until the end. Returns the result, or raises `UserError` or `Cancelled`."""
        while self.running:
            self._child.listen(100)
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
            self.running = False
            self._child.end()
            self._end(Cancelled())

    def discard(self) -> None:
        """Through `collect`, this task holds the user's scan."""
        shutil.rmtree(self.folder, ignore_errors=True)
        self._collect = lambda result: result
        self._on_free()

    def _hear(self, message: Message) -> None:
        if "stage" in message:
            self.on_progress(message["stage"], message["share"])
        elif "update" in message:
            self.on_update(message["update"])
        elif "note" in message:
            self.on_note(message["note"])
        elif message.keys() & {"result", "stopped", "error"}:
            self.running = False
            self._child.listener = None
            self._end(self._take(message))

    def _take(self, answer: Message) -> Exception | None:
        """The error, if there is one."""
        if "stopped" in answer:
            return Cancelled()
        if "error" in answer:
            if answer.get("kind") not in _REFUSALS:  # After a failure, the process may not be sound.
                self._child.end()
            return _REFUSALS.get(answer.get("kind", ""), UserError)(answer["error"])
        try:
            self._outcome = self._collect(answer["result"])
        except Exception as error:
            return UserError(explain(error))
        return None

    def _end(self, error: Exception | None) -> None:
        self._error = error
        self.discard()
        if error is None:
            self.on_success(self._outcome)
        elif isinstance(error, UserError):
            self.on_failure(error)
        else:
            self.on_cancel()


class TaskHost:
    """Runs one task at a time. Its child process is let go when it has been idle, and when Slicer quits."""

    idle_s: float = IDLE_S

    def __init__(self) -> None:
        self.task: Task | None = None
        self._child: Child | None = None
        self._idle = qt.QTimer()
        self._idle.setSingleShot(True)
        self._idle.connect("timeout()", self.cancel)
        slicer.app.connect("aboutToQuit()", self.cancel)

    @property
    def busy(self) -> bool:
        return bool(self.task and self.task.running)

    def cancel(self) -> None:
        """End the task, if one is running, and the child process."""
        child = self._child
        if self.task:
            self.task.cancel()
        if child:
            child.end()

    def _launch(self, prepare: Callable[[Path], dict[str, Any]], collect: Callable[[Path, Any], Any]) -> Task:
        """`prepare` fills the task's folder and gives the request."""
        if self.busy:
            raise UserError("Earlier work is still running. Wait for it, or cancel it.")
        if names := dependencies.missing():
            raise UserError(
                f"These Python packages are missing: {', '.join(names)}. Click Segment in the panel once to get them."
            )
        self._idle.stop()
        if self._child:
            self._child.listen(0)  # Without an event loop, its death would not have been noticed.
        if not (self._child and self._child.alive):
            self._child = Child("worker.py", str(dependencies.private_folder()))
        self.task = task = Task(self._child, lambda: self._idle.start(round(1000 * self.idle_s)))
        try:
            return task.start(prepare(task.folder), lambda answer: collect(task.folder, answer))
        except BaseException:
            task.discard()
            raise
