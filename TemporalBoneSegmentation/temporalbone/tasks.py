"""What Slicer can ask of its child process. Each task has a folder, and imports only what it needs."""

import gc
from collections.abc import Callable
from contextlib import closing
from dataclasses import asdict, replace
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .errors import Cancelled
from .options import Options
from .progress import portion
from .serving import Request, say

if TYPE_CHECKING:
    from .ear import Ear
    from .pipeline import Segmenter
    from .scans.scan import Scan

STOP = "stop"
RESULT = "result"
ADDED = "added.seg.nrrd"
BONE = "bone.seg.nrrd"
BONE_SURFACES = "bone.npz"
_kept: dict[Options, "Segmenter"] = {}


class TaskName(StrEnum):
    """The values of a request's "task"."""

    SEGMENT = "segment"
    BATCH = "batch"
    OPEN = "open"
    SAVE = "save"
    MEASURE = "measure"
    PLAN = "plan"
    BONE = "bone"
    BONE_SURFACE = "bone_surface"
    EXPORT = "export"
    REPORT = "report"
    ADD_MODEL = "add_model"
    TRAIN = "train"


def run(folder: Path, request: Request) -> object:
    return _TASKS[request["task"]](folder, request)


def surfaces_beside(segmentation: Path) -> Path:
    """The file that holds the surface of each of its segments, by ID."""
    return segmentation.with_suffix(".npz")


def write_surfaces(*segmentations: Path) -> None:
    from .imaging.surfaces import Surface, save_surfaces
    from .results.layers import SMOOTHING
    from .results.segments import read_masks

    for path in segmentations:
        surfaces = {name: Surface.of_mask(mask, SMOOTHING) for name, mask in read_masks(path).items()}
        save_surfaces(surfaces_beside(path), surfaces)


def _progress(stage: str, share: float) -> None:
    say(stage=stage, share=share)


def _scan(folder: Path, request: Request) -> "Scan":
    from .scans.handover import received_scan
    from .scans.image_files import states_orientation

    source = request.get("source")
    return replace(received_scan(folder), oriented=source is None or states_orientation(Path(source)))


def _ears(folder: Path, request: Request) -> list["Ear"]:
    from .results.reopening import reopen
    from .structures import BY_NAME, SIDES

    source = Path(request["dicom"]) if request.get("dicom") else _scan(folder, {})
    marks = {BY_NAME[name]: reviewed for name, reviewed in request.get("marks", {}).items()}
    return reopen(folder / RESULT, source, SIDES, marks=marks)


def _segmenter(options: Options) -> "Segmenter":
    """Only the bundled files are sure to be the same at the next task. A GPU that was given up is tried again."""
    from .catalogue import BUNDLED
    from .pipeline import Segmenter

    if options not in _kept or _kept[options].devices.notes or (options.model, options.atlas) != (BUNDLED, None):
        if _kept:
            _kept.clear()
            gc.collect()  # A segmenter refers to itself, and two need not be in memory at once.
        _kept[options] = Segmenter(options)
    return _kept[options]


def _run_segment(folder: Path, request: Request) -> None:
    _progress("Starting", 0.0)
    import numpy as np

    from .results.folder import write_result

    landmarks_mm = {name: np.array(point) for name, point in request["landmarks"].items()}
    segmenter = _segmenter(Options(**request["options"]))
    result = segmenter.segment(_scan(folder, request), landmarks_mm, None, portion(_progress, 0, 0.9))
    write_result(result, folder / RESULT, page=False)
    write_surfaces(*(folder / RESULT).glob("*.seg.nrrd"))


def _run_batch(folder: Path, request: Request) -> int:
    from .batch.job import Job
    from .batch.running import run_batch

    job = Job(Path(request["output"]).resolve(), Options(**request["options"]), overwrite=request["overwrite"])
    # Slicer's launcher cannot start further workers, so the cases run here, one after another.
    outcomes = run_batch([Path(path) for path in request["inputs"]], job, lambda cases: map(job, cases), _progress)
    return sum(bool(outcome.failure) for outcome in outcomes)


def _run_open(folder: Path, request: Request) -> None:
    """Without a scan in the folder, the result is a case of a batch, whose scan is read and left there."""
    _progress("Opening the result", 0.2)
    from .batch.opening import scan_of_case
    from .results.rechecking import copy_rechecked
    from .scans.handover import Handover

    result = Path(request["result"])
    if not Handover.is_in(folder):
        Handover(scan_of_case(result, request["sides"][0])).save(folder)
    copy_rechecked(result, _scan(folder, {}), request["sides"], folder / RESULT)
    write_surfaces(*(folder / RESULT).glob("*.seg.nrrd"))


def _run_save(folder: Path, request: Request) -> dict[str, Any]:
    _progress("Saving", 0.2)
    from .batch.running import follow_case
    from .reporting.report import assessment_of
    from .results.rechecking import save_back

    result = Path(request["result"])
    ear = save_back(folder / RESULT, _scan(folder, {}), result, request["opened_sha256"])
    follow_case(result)
    return assessment_of(ear)


def _run_measure(folder: Path, request: Request) -> dict[str, Any]:
    from .reporting.report import assessment_of

    _progress("Measuring", 0.2)
    return assessment_of(_ears(folder, request)[0])


def _run_plan(folder: Path, request: Request) -> dict[str, Any]:
    """The structures that are new go into a file of their own. The answer is the ear's part of the report."""
    _progress("Planning", 0.0)
    from .imaging.masks import only_labels
    from .planner import plan_result
    from .reporting.report import entry_of
    from .results.seg_nrrd import write_segmentation

    ((ear, added),) = plan_result(folder / RESULT, _scan(folder, {}), request["device"], portion(_progress, 0, 0.9))
    if added:
        kept = [structure.label for structure in added]
        write_segmentation(folder / ADDED, only_labels(ear.labels, kept), ear.pose.side, added)
        write_surfaces(folder / ADDED)
    return {key: value for key, value in entry_of(ear).items() if key != "series"}


def _run_bone(folder: Path, request: Request) -> None:
    _progress("Finding the bone", 0.2)
    from .export.bone import bone_mask
    from .results.layers import Layers, SegmentEntry
    from .results.seg_nrrd import write_layers
    from .structures import BONE_COLOUR

    mask = bone_mask(_ears(folder, request)[0])
    entry = SegmentEntry(id="bone", name="bone", colour=BONE_COLOUR, value=1)
    write_layers(folder / BONE, Layers(mask.grid, [mask], [entry]))
    write_surfaces(folder / BONE)


def _run_bone_surface(folder: Path, request: Request) -> None:
    _progress("Drawing the bone", 0.2)
    from .export.bone_surface import bone_fields
    from .export.meshes import surface
    from .imaging.surfaces import Surface, save_surfaces
    from .results.reopening import survey_of

    fields = bone_fields(survey_of(request["entry"], _scan(folder, {})))
    meshes = {name: surface(field) for name, field in vars(fields).items()}
    save_surfaces(folder / BONE_SURFACES, {name: Surface.of_mesh(m.vertices, m.faces) for name, m in meshes.items()})


def _run_export(folder: Path, request: Request) -> None:
    from .export.exporting import export_ears

    _progress("Reading the segmentation", 0.0)
    dicom = Path(request["dicom"]) if request.get("dicom") else None
    export_ears(
        _ears(folder, request),
        request["format"],
        Path(request["output"]),
        dicom,
        request["scale"],
        request["overwrite"],
        _progress,
        request["process"],
    )


def _run_report(folder: Path, request: Request) -> None:
    from .files import replacing
    from .reporting.page import page_of
    from .results.folder import read_report

    _progress("Drawing the report", 0.2)
    with replacing(Path(request["path"])) as path:
        path.write_text(
            page_of(_ears(folder, request), read_report(folder / RESULT) | {"label": request["label"]}), "utf-8"
        )


def _run_add_model(folder: Path, request: Request) -> None:
    from .release.adding import add_released_model

    add_released_model(Path(request["source"]) if request["source"] else None, _progress)


def _run_train(folder: Path, request: Request) -> None:
    def progress(stage: str, share: float) -> None:
        _progress(stage, share)
        if (folder / STOP).exists():
            raise Cancelled

    progress("Starting", 0.0)
    from .training.lab.config import Config
    from .training.lab.run import train

    config = Config.load(request["config"]) if request["config"] else Config()
    config = replace(config, steps=request["steps"] or config.steps, workers=0)
    cases = Path(request["cases"])
    output = Path(request["output"])
    scans = request["scans"] and Path(request["scans"])
    run = train(
        cases, output, config, request["start"], scans, request["device"], progress, lambda text: say(note=text)
    )
    with closing(run) as updates:
        for update in updates:
            say(update=asdict(update))
            progress(f"Training the {update.network} network", update.step / update.steps)


_TASKS: dict[TaskName, Callable[[Path, Request], object]] = {
    TaskName.SEGMENT: _run_segment,
    TaskName.BATCH: _run_batch,
    TaskName.OPEN: _run_open,
    TaskName.SAVE: _run_save,
    TaskName.MEASURE: _run_measure,
    TaskName.PLAN: _run_plan,
    TaskName.BONE: _run_bone,
    TaskName.BONE_SURFACE: _run_bone_surface,
    TaskName.EXPORT: _run_export,
    TaskName.REPORT: _run_report,
    TaskName.ADD_MODEL: _run_add_model,
    TaskName.TRAIN: _run_train,
}
