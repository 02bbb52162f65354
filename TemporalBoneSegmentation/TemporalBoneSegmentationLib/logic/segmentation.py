"""Segment, measure and export from scripts or from the panel. Nothing here needs a widget or a window."""

import shutil
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import slicer
from slicer.ScriptedLoadableModule import ScriptedLoadableModuleLogic

from temporalbone.atlas.landmarks import named_landmarks
from temporalbone.errors import UserError
from temporalbone.export.formats import FORMATS, check_export
from temporalbone.export.processes import FILAMENT
from temporalbone.imaging.geometry import RAS_TO_LPS, apply
from temporalbone.imaging.surfaces import load_surfaces
from temporalbone.options import Options
from temporalbone.results.folder import REPORT, save_report
from temporalbone.results.record import EarRecord, checked_label
from temporalbone.structures import Side
from temporalbone.worker import requests
from temporalbone.worker.requests import BONE, BONE_SURFACES, DEPARTURES, RESULT
from temporalbone.worker.serving import Request

from ..child.steps import Steps, in_background
from ..child.task import Task, asking
from ..scene import corrections, loading, measurements, volumes
from ..scene.ear_nodes import EarNode, ear_of
from .handing import scan_where_it_was_segmented
from .planning import PlanLogic
from .review import ReviewLogic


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
        scan = volumes.handover_of(volume)
        placed = named_landmarks(placed_points_lps_mm(landmarks)) if landmarks else {}
        landmarks_lps_mm = {name: point.tolist() for name, point in placed.items()}
        request = requests.Segment(options or Options(), landmarks_lps_mm, volumes.source_file(volume))

        def work(folder: Path) -> Steps[dict[Side, Any]]:
            yield from self._hand_over(folder, scan)
            yield request
            nodes = loading.add_ears((yield from loading.read_ears(folder / RESULT)), volume)
            for node in nodes.values():
                corrections.note_judged(EarNode(node))
            return nodes

        return self._launch(work)

    def start_batch(
        self, inputs: Sequence[Path], output: Path, options: Options | None = None, overwrite: bool = False
    ) -> Task:
        """As `temporalbone batch`, on files. The result is the number of cases that failed."""
        return self._launch(asking(requests.RunBatch(list(inputs), output, options or Options(), overwrite)))

    def start_measuring(self, ear: Any) -> Task:
        """Measure an ear's segmentation as it is now. The result is a table node, which replaces the last."""
        node = ear_of(ear)

        def work(folder: Path) -> Steps[Any]:
            yield from self._hand_over_in_world(folder, node)
            assessment = EarRecord.from_json((yield requests.Judge()))
            return measurements.add_measurements(ear_of(ear), assessment)

        return self._launch(work)

    def start_finding_bone(self, ear: Any) -> Task:
        """The result is a new segmentation node with the bone around an ear."""
        node = ear_of(ear)

        def work(folder: Path) -> Steps[Any]:
            yield from self._hand_over_in_world(folder, node)
            yield requests.FindBone()
            bone = yield from loading.read_segmentation(folder / BONE)
            return loading.add_bone(ear_of(ear), bone)

        return self._launch(work)

    def start_outlining_departures(self, ear: Any) -> Task:
        """The result is a new segmentation node, with a segment for each of an ear's departures from health."""
        node = ear_of(ear)

        def work(folder: Path) -> Steps[Any]:
            yield from self._hand_over_in_world(folder, node)
            yield requests.OutlineDepartures()
            departures = yield from loading.read_segmentation(folder / DEPARTURES)
            return loading.add_departures(ear_of(ear), departures)

        return self._launch(work)

    def start_drawing_bone(self, ear: Any) -> Task:
        """The result is the bone's outer surface as `vtkPolyData`, 'whole' and 'opened', before any transform."""
        node = ear_of(ear)

        def work(folder: Path) -> Steps[dict[str, Any]]:
            save_report(folder / REPORT, node.report)
            yield from self._hand_over(folder, scan_where_it_was_segmented(node))
            yield requests.DrawBone()
            return {name: surface.poly_data() for name, surface in load_surfaces(folder / BONE_SURFACES).items()}

        return self._launch(work)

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
        request = requests.ExportEar(file_format, output, float(scale), overwrite, process)
        if not FORMATS[file_format].needs_dicom:
            return self._writing(ear_of(ear), request, output)
        node = ear_of(ear)
        files = _dicom_files(node.scan)

        def work(folder: Path) -> Steps[Path]:
            yield from in_background(partial(node.copy_in_world().write, folder / RESULT))
            yield from in_background(partial(_copy_numbered, files, folder / "dicom"))
            yield replace(request, dicom=folder / "dicom")
            return output

        return self._launch(work)

    def start_report(self, ear: Any, path: Path, overwrite: bool = False, label: str = "") -> Task:
        """Write the report of an ear's segmentation as it is now."""
        if Path(path).exists() and not overwrite:
            raise UserError("A file of that name already exists. Choose another name.")
        request = requests.WriteReport(path, checked_label(label))
        return self._writing(ear_of(ear), request, path)

    def start_adding_model(self, source: Path | None = None) -> Task:
        """Download the authors' model, or take it from a folder. Show its notice on the licence first."""
        return self._launch(asking(requests.AddModel(source)))

    def _writing(self, ear: EarNode, request: Request, written: Path) -> Task:
        def work(folder: Path) -> Steps[Path]:
            yield from self._hand_over_in_world(folder, ear)
            yield request
            return written

        return self._launch(work)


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


def _dicom_files(scan: Any) -> list[Path]:
    if not (files := volumes.dicom_files(scan)):
        raise UserError(
            "DICOM SEG refers to the source series. Load the scan through the DICOM module, and segment that."
        )
    return sorted(set(files))


def _copy_numbered(files: list[Path], folder: Path) -> None:
    folder.mkdir()
    for n, file in enumerate(files):
        shutil.copyfile(file, folder / str(n))
