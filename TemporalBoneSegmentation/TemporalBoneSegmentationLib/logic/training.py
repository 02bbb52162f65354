"""Train a model from scripts or from the panel. The loop runs in a child process."""

import hashlib
import json
import os
import shutil
import tempfile
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

from temporalbone.errors import AlreadyThereError, UserError
from temporalbone.models.files import WEIGHTS_FILE
from temporalbone.options import DeviceChoice
from temporalbone.scans.handover import Handover
from temporalbone.support.files import replacing
from temporalbone.worker import requests

from ..child.steps import with_the_window_alive
from ..child.task import Task, asking
from ..scene import volumes
from ..scene.ear_nodes import EarCopy, ear_of
from .host import TaskHost

_SUBJECT = "TemporalBone.Subject"
_MARKUPS_SCHEMA = (
    "https://raw.githubusercontent.com/slicer/slicer/master/Modules/Loadable/Markups/Resources/Schema/"
    "markups-schema-v1.0.3.json#"
)


class TemporalBoneTrainingLogic(TaskHost):
    """Training works on files, so it goes on when the scene is closed."""

    idle_s = 0

    def __init__(self) -> None:
        super().__init__()
        self._request: requests.Train | None = None

    def start(
        self,
        cases: Path,
        output: Path,
        start: str | None = None,
        steps: int | None = None,
        config: Path | str | None = None,
        scans: Path | None = None,
        device: DeviceChoice = "auto",
    ) -> Task:
        """As `temporalbone train`. The task's `on_update` gets each step, and its result is the model's folder."""
        self._request = requests.Train(
            cases, output, start and str(start), steps, Path(config) if config else None, scans, device
        )
        return self.resume()

    def stop(self) -> None:
        """Finish the step, save a checkpoint and end. The task then counts as cancelled."""
        if self.task:
            self.task.ask_to_stop()

    def resume(self) -> Task:
        """Go on with the last run. After restarting Slicer, call `start` with the same arguments instead."""
        if (request := self._request) is None:
            raise UserError("There is no run to resume. Start one.")
        return self._launch(asking(request, lambda answer: Path(request.output)))

    @staticmethod
    def history(output: Path) -> list[dict[str, Any]]:
        """The updates of a run so far, from its folder."""
        from temporalbone.training.lab.history import read_history

        return [vars(update) for update in read_history(Path(output) / "training")]

    @staticmethod
    def has_finished(output: Path) -> bool:
        """Whether a run has written its model since its last step."""
        weights = Path(output, WEIGHTS_FILE)
        steps = Path(output, "training").glob("*.checkpoint")
        return weights.exists() and all(path.stat().st_mtime <= weights.stat().st_mtime for path in steps)

    @staticmethod
    def add_case(node: Any, cases: Path, overwrite: bool = False) -> str:
        """Save an ear with its scan, landmarks and report as a case. Returns its name, which is a number."""
        ear = ear_of(node)
        cases = Path(cases)
        scan = volumes.handover_of(ear.scan)
        key = f"{_SUBJECT}.{_digest(cases)}"
        free = (f"subject-{n:03}" for n in count(1) if not any(cases.glob(f"subject-{n:03}-*")))
        subject = ear.scan.GetAttribute(key) or next(free)  # Both ears of a scan are one subject.
        name = f"{subject}-{ear.side}"
        if not overwrite and any(cases.glob(f"{name}.*")):
            raise AlreadyThereError(f"This ear is in the folder already, as {name}.")
        volume = ear.scan
        with_the_window_alive(partial(_write_case, ear.copy_in_world(), scan, cases, name))
        volume.SetAttribute(key, subject)
        return name


def _write_case(ear: EarCopy, handover: Handover, cases: Path, name: str) -> None:
    from temporalbone.imaging.itk import write_volume

    scan = handover.resampled().volume
    ((side, record),) = ear.report.ears.items()
    marks = [
        {"label": label, "position": point}
        for label, point in record.landmarks_lps_mm.items()
        if scan.grid.contains(point)
    ]
    cases.mkdir(parents=True, exist_ok=True)
    with (
        tempfile.TemporaryDirectory() as folder,
        replacing(cases / f"{name}.nrrd") as scan_path,
        replacing(cases / f"{name}.seg.nrrd") as labels_path,
        replacing(cases / f"{name}.mrk.json") as marks_path,
        replacing(cases / f"{name}.report.json") as report_path,
    ):
        write_volume(scan, scan_path)
        ear.write(result := Path(folder, "result"))
        shutil.copyfile(result / f"{side}.seg.nrrd", labels_path)
        shutil.copyfile(result / "report.json", report_path)  # It tells training what the model drew itself.
        markup = {"type": "Fiducial", "coordinateSystem": "LPS", "controlPoints": marks}
        marks_path.write_text(json.dumps({"@schema": _MARKUPS_SCHEMA, "markups": [markup]}, indent=1))


def _digest(folder: Path) -> str:
    return hashlib.sha256(os.fsencode(folder.resolve())).hexdigest()[:8]
