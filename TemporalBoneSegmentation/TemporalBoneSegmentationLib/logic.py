"""Segment, measure and export from scripts or from the panel. Nothing here needs a widget or a window."""

import shutil
from collections.abc import Callable, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import slicer
from slicer.ScriptedLoadableModule import ScriptedLoadableModuleLogic

from temporalbone.atlas.landmarks import named_landmarks
from temporalbone.errors import UserError
from temporalbone.export.formats import FORMATS, check_export
from temporalbone.export.processes import FILAMENT
from temporalbone.imaging.geometry import RAS_TO_LPS, apply
from temporalbone.options import Options
from temporalbone.reporting.report import checked_label
from temporalbone.scans.scan import Scan
from temporalbone.structures import Side
from temporalbone.tasks import MESHES, RESULT, TaskName

from . import corrections, extra_nodes, volumes
from .bone_node import read_surfaces
from .ear_nodes import EarNode, add_ears, ear_of
from .plan_logic import PlanLogic
from .review_logic import ReviewLogic, hand_over_scan
from .task import Task


class TemporalBoneSegmentationLogic(ScriptedLoadableModuleLogic, ReviewLogic, PlanLogic):
    """Each `start_` method returns a running `Task`: set its callbacks, or block on its `wait()`."""

    def __init__(self) -> None:
        ScriptedLoadableModuleLogic.__init__(self)
        ReviewLogic.__init__(self)
        self.moduleName = "TemporalBoneSegmentation"
        self._observer = slicer.mrmlScene.AddObserver(slicer.mrmlScene.StartCloseEvent, lambda *event: self.cancel())

    def close(self) -> None:
        self.cancel()
        slicer.mrmlScene.RemoveObserver(self._observer)

    def segment(self, volume: Any, options: Options | None = None, landmarks: Any = None) -> dict[Side, Any]:
        """Block, and return a new segmentation node for each ear, by side. Raises `UserError` with the cause."""
        return dict(self.start_segmenting(volume, options, landmarks).wait())

    def start_segmenting(self, volume: Any, options: Options | None = None, landmarks: Any = None) -> Task:
        """`landmarks` is a point list with three or more named landmarks of one ear."""

        def prepare(folder: Path) -> dict[str, Any]:
            placed = named_landmarks(placed_points_lps_mm(landmarks)) if landmarks else {}
            volumes.handover_of(volume).save(folder)
            points = {name: point.tolist() for name, point in placed.items()}
            return {
                "task": TaskName.SEGMENT,
                "options": asdict(options or Options()),
                "landmarks": points,
                "source": volumes.source_file(volume),
            }

        def collect(folder: Path, answer: None) -> dict[Side, Any]:
            nodes = add_ears(folder / RESULT, volume)
            for node in nodes.values():
                corrections.note_judged(EarNode(node))
            return nodes

        return self._launch(prepare, collect)

    def start_batch(
        self, inputs: Sequence[Path], output: Path, options: Options | None = None, overwrite: bool = False
    ) -> Task:
        """As `temporalbone batch`, on files. The result is the number of cases that failed."""
        request = {
            "task": TaskName.BATCH,
            "inputs": list(inputs),
            "output": output,
            "options": asdict(options or Options()),
            "overwrite": overwrite,
        }
        return self._launch(lambda folder: request, lambda folder, failed: failed)

    def start_measuring(self, ear: Any) -> Task:
        """Measure an ear's segmentation as it is now. The result is a table node, which replaces the last."""
        return self._on_ear(
            ear,
            {"task": TaskName.MEASURE},
            lambda folder, assessment: extra_nodes.add_measurements(EarNode(ear), assessment),
        )

    def start_finding_bone(self, ear: Any) -> Task:
        """The result is a new segmentation node with the bone around an ear."""
        return self._on_ear(
            ear,
            {"task": TaskName.BONE},
            lambda folder, _: extra_nodes.add_bone(EarNode(ear), Scan.load(folder / "bone.npz").volume),
        )

    def start_drawing_bone(self, ear: Any) -> Task:
        """The result is the bone's outer surface as `vtkPolyData`, 'whole' and 'opened', before any transform."""

        def prepare(folder: Path) -> dict[str, Any]:
            hand_over_scan(ear_of(ear), folder)
            return {"task": TaskName.BONE_SURFACE, "entry": EarNode(ear).entry}

        return self._launch(prepare, lambda folder, _: read_surfaces(folder / MESHES))

    def start_exporting(
        self,
        ear: Any,
        file_format: str,
        output: Path,
        scale: float = 1.0,
        overwrite: bool = False,
        process: str = FILAMENT.name,
    ) -> Task:
        """As `temporalbone export`, for an ear's segmentation as it is now."""
        check_export(file_format, scale, process)
        request = {
            "task": TaskName.EXPORT,
            "process": process,
            "format": file_format,
            "output": output,
            "scale": scale,
            "overwrite": overwrite,
        }
        return self._on_ear(ear, request, lambda folder, _: output)

    def start_report(self, ear: Any, path: Path, overwrite: bool = False, label: str = "") -> Task:
        """Write the report of an ear's segmentation as it is now."""
        if Path(path).exists() and not overwrite:
            raise UserError("A file of that name already exists. Choose another name.")
        request = {"task": TaskName.REPORT, "path": path, "label": checked_label(label)}
        return self._on_ear(ear, request, lambda folder, _: path)

    def start_adding_model(self, source: Path | None = None) -> Task:
        """Download the authors' model, or take it from a folder. Show `temporalbone.release.files.NOTICE` first."""
        return self._launch(lambda folder: {"task": TaskName.ADD_MODEL, "source": source}, lambda folder, _: None)

    def _on_ear(self, node: Any, request: dict[str, Any], collect: Callable[[Path, Any], Any]) -> Task:
        def prepare(folder: Path) -> dict[str, Any]:
            ear = ear_of(node)
            ear.write_result(folder / RESULT)
            if request.get("format") in FORMATS and FORMATS[request["format"]].needs_dicom:
                return request | {"dicom": _copy_dicom(ear.scan, folder / "dicom")}
            volumes.handover_of(ear.scan).save(folder)
            return request

        return self._launch(prepare, collect)


def placed_points_lps_mm(markups: Any) -> list[tuple[str, Any]]:
    placed = [
        n
        for n in range(markups.GetNumberOfControlPoints())
        if markups.GetNthControlPointPositionStatus(n) == markups.PositionDefined
    ]
    return [
        (markups.GetNthControlPointLabel(n), apply(RAS_TO_LPS, list(markups.GetNthControlPointPositionWorld(n))))
        for n in placed
    ]


def _copy_dicom(scan: Any, folder: Path) -> Path:
    files = set(volumes.dicom_files(scan))
    if not files:
        raise UserError(
            "DICOM SEG refers to the source series. Load the scan through the DICOM module, and segment that."
        )
    folder.mkdir()
    for n, file in enumerate(sorted(files)):
        shutil.copyfile(file, folder / str(n))
    return folder
