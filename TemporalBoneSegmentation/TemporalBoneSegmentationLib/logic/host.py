"""What the logic classes share: one task at a time, on a child process that is kept warm for the next."""

import qt
import slicer

from temporalbone.errors import PackagesMissingError, UserError
from temporalbone.worker.serving import IDLE_S

from ..child.process import Child
from ..child.task import Task, Work
from ..install import inventory


class TaskHost:
    """Its child process is let go when it has been idle, and when Slicer quits."""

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

    def _launch(self, work: Work) -> Task:
        """Check the input before calling this, so that nobody is asked to install for work that cannot be done."""
        if self.busy:
            raise UserError("Earlier work is still running. Wait for it, or cancel it.")
        if names := inventory.missing():
            raise PackagesMissingError(
                f"These Python packages are missing: {', '.join(names)}. Click Segment in the panel once to get them."
            )
        self._idle.stop()
        if self._child:
            self._child.listen(0)  # Without an event loop, its death would not have been noticed.
        if not (self._child and self._child.alive):
            self._child = Child("worker.py", str(inventory.private_folder()))
        self.task = Task(self._child, lambda: self._idle.start(round(1000 * self.idle_s)))
        return self.task.start(work)
