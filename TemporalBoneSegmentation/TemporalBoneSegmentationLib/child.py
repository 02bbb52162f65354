"""One task of the engine, in a child process. `temporalbone.tasks` is the other end."""

import contextlib
import json
import os
import shutil
import signal
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import qt
import slicer

from temporalbone.errors import Cancelled, UserError, explain
from temporalbone.progress import Progress, silent
from temporalbone.tasks import MARK, REQUEST, STOP

from . import dependencies

_WORKER = Path(__file__).resolve().parents[1] / "Scripts" / "worker.py"
_LONGEST_START_MS = 10000
_READY = "readyReadStandardOutput()"
_FINISHED = "finished(int,QProcess::ExitStatus)"
_DIED = "The working process ended unexpectedly, perhaps for lack of memory. Close other programs and try again."


class Task:
    """Exactly one of `on_success`, `on_failure` and `on_cancel` is called. Set them before the event loop runs."""

    def __init__(self) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix="temporalbone-", dir=slicer.app.temporaryPath))
        self.on_progress: Progress = silent
        self.on_update: Callable[[dict[str, Any]], None] = lambda update: None
        self.on_note: Callable[[str], None] = lambda text: None
        self.on_success: Callable[[Any], None] = lambda result: None
        self.on_failure: Callable[[UserError], None] = lambda error: None
        self.on_cancel: Callable[[], None] = lambda: None
        self.running = False
        self.pid = 0
        self._process: Any = None
        self._unread = b""
        self._said = dict[str, Any]()
        self._outcome = None
        self._error: Exception | None = None

    def start(self, request: dict[str, Any], collect: Callable[[Any], Any] = lambda result: result) -> "Task":
        """`collect` turns the engine's answer into the result, while the task's folder still exists."""
        (self.folder / REQUEST).write_text(json.dumps(request, default=str))
        self._collect = collect
        self._process = qt.QProcess()
        self.running = True
        environment = qt.QProcessEnvironment.systemEnvironment()
        environment.insert("TMPDIR", str(self.folder))  # So that nothing outlives a child that is killed.
        self._process.setProcessEnvironment(environment)
        self._process.setStandardErrorFile(qt.QProcess.nullDevice())
        self._process.connect(_READY, self._read)
        self._process.connect(_FINISHED, self._finish)
        python = shutil.which("PythonSlicer") or "PythonSlicer"
        self._process.start(python, [str(_WORKER), str(self.folder), str(dependencies.private_folder())])
        if not self._process.waitForStarted(30000):
            self.running = False
            raise UserError(
                "Slicer's Python (PythonSlicer) could not be started. Check that Slicer is installed whole."
            )
        return self

    def wait(self) -> Any:
        """Block until the end. Returns the result, or raises `UserError` or `Cancelled`."""
        while self.running:
            self._process.waitForFinished(100)
            slicer.app.processEvents()
        if self._error:
            raise self._error
        return self._outcome

    def ask_to_stop(self) -> None:
        """Let the child save its work first. It then ends as cancelled."""
        if self.running:
            (self.folder / STOP).touch()

    def cancel(self) -> None:
        if not self.running:
            return
        self.running = False
        while not self.pid and self._process.waitForReadyRead(_LONGEST_START_MS):  # A line may come in pieces.
            self._read()
        if self.pid and self._process.state() != qt.QProcess.NotRunning:
            # PythonSlicer is only a launcher: the interpreter that it starts would outlive it.
            with contextlib.suppress(OSError):
                os.kill(self.pid, getattr(signal, "SIGKILL", signal.SIGTERM))
        self._process.kill()
        self._process.waitForFinished(3000)
        self._end(Cancelled())

    def discard(self) -> None:
        """PythonQt never lets go of a connected method, and through `collect` this task holds the user's scan."""
        shutil.rmtree(self.folder, ignore_errors=True)
        self._collect = lambda result: result
        for signature in (_READY, _FINISHED) if self._process else ():
            self._process.disconnect(signature)

    def _read(self) -> None:
        *lines, self._unread = (self._unread + bytes(self._process.readAllStandardOutput().data())).split(b"\n")
        for line in lines:
            _, marked, text = line.partition(MARK.encode())
            message = json.loads(text) if marked else {}
            self._said |= message
            self.pid = message.get("pid", self.pid)
            if self.running and "stage" in message:
                self.on_progress(message["stage"], message["share"])
            if self.running and "update" in message:
                self.on_update(message["update"])
            if self.running and "note" in message:
                self.on_note(message["note"])

    def _finish(self, code: int, status: int) -> None:
        self._read()
        if not self.running:
            return
        self.running = False
        said = self._said
        if "result" not in said:
            kind = {one.__name__: one for one in UserError.__subclasses__()}.get(said.get("kind", ""), UserError)
            return self._end(Cancelled() if said.get("stopped") else kind(said.get("error", _DIED)))
        try:
            self._outcome = self._collect(said["result"])
        except Exception as error:
            return self._end(UserError(explain(error)))
        self._end(None)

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
    """Runs one task at a time, and ends it when Slicer quits."""

    def __init__(self) -> None:
        self.task: Task | None = None
        slicer.app.connect("aboutToQuit()", self.cancel)

    @property
    def busy(self) -> bool:
        return bool(self.task and self.task.running)

    def cancel(self) -> None:
        if self.task:
            self.task.cancel()

    def _launch(self, prepare: Callable[[Path], dict[str, Any]], collect: Callable[[Path, Any], Any]) -> Task:
        """`prepare` fills the task's folder and gives the request."""
        if self.busy:
            raise UserError("Earlier work is still running. Wait for it, or cancel it.")
        if names := dependencies.missing():
            raise UserError(
                f"These Python packages are missing: {', '.join(names)}. Click Segment in the panel once to get them."
            )
        self.task = task = Task()
        try:
            return task.start(prepare(task.folder), lambda answer: collect(task.folder, answer))
        except BaseException:
            task.discard()
            raise
