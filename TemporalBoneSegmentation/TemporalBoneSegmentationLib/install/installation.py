"""Install what the child process needs, without changing a package that Slicer ships."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import ClassVar

from temporalbone.errors import Cancelled, UserError
from temporalbone.support.progress import Progress, silent

from ..child.process import Child
from ..child.steps import Steps, in_background
from ..child.task import Task
from . import inventory, packages

_SLICERS_OWN = ("numpy", "scipy", "pydicom", "vtk", "SimpleITK", "pillow")


class Installation:
    """`run` blocks, but keeps the window alive, so that `cancel` can be clicked."""

    _running: ClassVar[bool] = False

    def __init__(self, wheels: Path | None = None, progress: Progress = silent) -> None:
        self.wheels = wheels and Path(wheels)
        self.progress = progress
        self._cancelled = False
        self._pip: Task | None = None

    @property
    def _needs_the_extension(self) -> bool:
        """It picks torch for the graphics card. But it needs the network, and on a Mac it replaces Slicer's numpy."""
        offline = self.wheels or os.environ.get("PIP_NO_INDEX")
        return not (inventory.own_torch() or offline or packages.is_intel_mac())

    def run(self, consent: Callable[[str], bool]) -> None:
        if not (missing := inventory.missing()):
            return
        if Installation._running:
            raise UserError("The packages are still being installed. Wait for that, or cancel it.")
        if not consent(packages.question(missing, offline=bool(self.wheels))):
            raise UserError(f"Nothing was installed, and these packages are needed: {', '.join(missing)}.")
        Installation._running = True
        try:
            if self._needs_the_extension:
                self.progress("Installing PyTorch", 0.1)
                _install_torch()
            if self._cancelled:
                raise Cancelled
            if inventory.missing():
                self._install_privately()
        finally:
            Installation._running = False

    def cancel(self) -> None:
        self._cancelled = True
        if self._pip:
            self._pip.cancel()
        else:  # It writes among Slicer's own packages, where half a package would do harm.
            self.progress("Stopping as soon as the PyTorch extension has finished its step", 0.1)

    def _install_privately(self) -> None:
        """The folder is filled where it stays, since a virus scanner that is reading it would block a rename."""
        private = inventory.private_folder()
        # pip unpacks here first. Within a task's own folder, torch's paths would be too long for Windows.
        unpacking = Path(tempfile.mkdtemp(prefix=""))

        def work(folder: Path) -> Steps[None]:
            yield from in_background(partial(_remove, [private]))
            arguments = packages.install_arguments(inventory.wanted(), private, self.wheels)
            yield packages.RunPip(arguments, unpacking)
            inventory.mark_as_whole(private)
            yield from in_background(partial(_remove, inventory.superseded_folders()))

        child = Child("installer.py")
        try:
            self._pip = Task(child)
            self._pip.on_progress = self.progress
            self._pip.start(work).wait()
        finally:
            child.end()
            _remove([unpacking, private] if inventory.missing() else [unpacking])


def _remove(folders: list[Path]) -> None:
    for folder in folders:
        shutil.rmtree(folder, ignore_errors=True)


def _install_torch() -> None:
    try:
        import PyTorchUtils
    except ModuleNotFoundError as error:
        raise UserError("Install the PyTorch extension from the Extensions Manager, and restart Slicer.") from error
    with tempfile.TemporaryDirectory() as folder:
        pins = Path(folder, "constraints.txt")
        log = Path(folder, "pip.log")
        versions = {name: inventory.installed(name) for name in _SLICERS_OWN}
        pins.write_text("".join(f"{name}=={version}\n" for name, version in versions.items() if version))
        log.touch()
        earlier = {name: os.environ.get(name, "") for name in ("PIP_CONSTRAINT", "PIP_LOG")}
        os.environ.update(PIP_CONSTRAINT=f"{earlier['PIP_CONSTRAINT']} {pins.as_uri()}".strip(), PIP_LOG=str(log))
        try:
            PyTorchUtils.PyTorchUtilsLogic().installTorch(askConfirmation=False, torchVersionRequirement=">=2.2")
        except subprocess.CalledProcessError as error:  # Slicer has used up its output by now.
            raise UserError(packages.failure_of(log.read_text("utf-8", "replace"))) from error
        finally:
            os.environ.update(earlier)
    if not inventory.own_torch():
        raise UserError("PyTorch 2.2 or newer could not be installed. Install it from the PyTorch Utils module.")
