"""A child process that runs one task after another. `temporalbone.worker.serving` is the other end."""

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

from temporalbone.errors import UserError
from temporalbone.support.files import replacing
from temporalbone.worker.serving import MARK, NEXT

from .endings import cause_of_ending

Message = dict[str, Any]

_SCRIPTS = Path(__file__).resolve().parents[2] / "Scripts"
_LONGEST_START_MS = 30000
_READY = "readyReadStandardOutput()"
_FINISHED = "finished(int,QProcess::ExitStatus)"
_STANDARD_ERROR = "standard-error"


class Child:
    def __init__(self, script: str, *arguments: str) -> None:
        self.pid = 0
        self.alive = True
        self.kept_voxels = ""
        """This is the key of the scan that it holds."""
        self.listener: Callable[[Message], None] | None = None
        self._mailbox = Path(tempfile.mkdtemp(prefix="mailbox-", dir=slicer.app.temporaryPath))
        self._waiting: Path | None = None
        self._unread = b""
        self._process = qt.QProcess()
        self._process.setStandardErrorFile(str(self._mailbox / _STANDARD_ERROR))
        self._process.connect(_READY, self._read)
        self._process.connect(_FINISHED, self._finished)
        python = shutil.which("PythonSlicer") or "PythonSlicer"
        self._process.start(python, [str(_SCRIPTS / script), str(self._mailbox), *arguments])
        if not self._process.waitForStarted(_LONGEST_START_MS):
            self.end()
            raise UserError(
                "Slicer's Python (PythonSlicer) could not be started. Check that Slicer is installed whole."
            )

    def give(self, folder: Path) -> None:
        self._waiting = folder
        self._post()

    def listen(self, longest_ms: int) -> None:
        if not self._process.waitForReadyRead(longest_ms):
            self._process.waitForFinished(0)
        self._read()  # Qt does not signal again from within a callback of its last signal.

    def end(self) -> None:
        """At once, whatever it is doing. One that has not given its ID has no task yet, and finds its mailbox gone."""
        if not self.alive:
            return
        self.alive = False
        self.listener = None
        for signature in (_READY, _FINISHED):  # PythonQt never lets go of a connected method.
            self._process.disconnect(signature)
        if self.pid and self._process.state() != qt.QProcess.NotRunning:
            # PythonSlicer is only a launcher: the interpreter that it starts would outlive it.
            with contextlib.suppress(OSError):
                os.kill(self.pid, getattr(signal, "SIGKILL", signal.SIGTERM))
        self._process.kill()
        self._process.waitForFinished(3000)
        shutil.rmtree(self._mailbox, ignore_errors=True)

    def _post(self) -> None:
        """Only a child that can be ended gets a task."""
        if self.pid and self._waiting:
            self._mailbox.mkdir(parents=True, exist_ok=True)
            with replacing(self._mailbox / NEXT) as path:
                path.write_bytes(os.fsencode(self._waiting))
            self._waiting = None

    def _read(self) -> None:
        *lines, self._unread = (self._unread + bytes(self._process.readAllStandardOutput().data())).split(b"\n")
        for line in lines:
            _, marked, text = line.partition(MARK.encode())
            message = json.loads(text) if marked else {}
            if "pid" in message:
                self.pid = message["pid"]
                self._post()
            elif "kept_voxels" in message:
                self.kept_voxels = message["kept_voxels"]
            elif self.listener:
                self.listener(message)

    def _finished(self, code: int, status: int) -> None:
        self._read()
        listener = self.listener
        log = self._mailbox / _STANDARD_ERROR
        last_words = log.read_text("utf-8", "replace") if log.exists() else ""
        self.end()
        if listener:
            listener({"error": cause_of_ending(last_words, has_started=bool(self.pid))})
