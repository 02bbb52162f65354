"""Carry out each of Slicer's requests. What only some of them need is imported when it is first used."""

from contextlib import closing
from dataclasses import asdict, replace
from functools import singledispatch
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import Cancelled, UserError
from ..imaging.masks import only_labels
from ..imaging.surfaces import Surface, save_surfaces
from ..network.devices import choose_device
from ..network.fallback import GpuOrCpu
from ..operations.table import operations_named, structures_for
from ..reporting.gallery import galleries_of
from ..reporting.page import page_of
from ..results.folder import read_report, write_result
from ..results.layers import SMOOTHING, Layers, SegmentEntry
from ..results.rechecking import copy_rechecked, save_back
from ..results.reopening import reopen
from ..results.seg_nrrd import write_layers, write_segmentation
from ..results.segments import read_masks
from ..scans.handover import Handover
from ..scans.image_files import states_orientation
from ..segmentation.labeller import lacking, with_structures
from ..structures import BONE_COLOUR, BY_NAME, SIDES
from ..support.files import replacing
from ..support.progress import portion
from . import requests
from .memory import Memory
from .requests import ADDED, BONE, BONE_SURFACES, DEPARTURES, RESULT, STOP, surfaces_beside
from .serving import Request, say

_memory = Memory()


@singledispatch
def run(request: Request, folder: Path) -> object:
    raise NotImplementedError(type(request).__name__)


def write_surfaces(*segmentations: Path) -> None:
    for path in segmentations:
        surfaces = {name: Surface.of_mask(mask, SMOOTHING) for name, mask in read_masks(path).items()}
        save_surfaces(surfaces_beside(path), surfaces)


def _progress(stage: str, share: float) -> None:
    say(stage=stage, share=share)


@run.register
def _segment(request: requests.Segment, folder: Path) -> None:
    landmarks_mm = {name: np.array(point) for name, point in request.landmarks_lps_mm.items()}
    scan = replace(_memory.scan(folder), oriented=request.source is None or states_orientation(request.source))
    result = _memory.segmenter(request.options).segment(scan, landmarks_mm, None, portion(_progress, 0, 0.9))
    _memory.keep(*result.ears.values())
    write_result(result, folder / RESULT, page=False)
    write_surfaces(*(folder / RESULT).glob("*.seg.nrrd"))


@run.register
def _run_batch(request: requests.RunBatch, folder: Path) -> int:
    from ..batch.job import Job
    from ..batch.running import run_batch

    job = Job(request.output.resolve(), request.options, overwrite=request.overwrite)
    # Slicer's launcher cannot start further workers, so the cases run here, one after another.
    outcomes = run_batch(request.inputs, job, lambda cases: map(job, cases), _progress)
    return sum(bool(outcome.failure) for outcome in outcomes)


@run.register
def _open(request: requests.Open, folder: Path) -> None:
    from ..batch.opening import scan_of_case

    _progress("Opening the result", 0.2)
    if not Handover.is_in(folder):
        Handover(scan_of_case(request.result, request.sides[0])).save(folder)
    _memory.keep(*copy_rechecked(request.result, _memory.scan(folder), request.sides, folder / RESULT))
    write_surfaces(*(folder / RESULT).glob("*.seg.nrrd"))


@run.register
def _judge(request: requests.Judge, folder: Path) -> dict[str, Any]:
    _progress("Measuring", 0.2)
    return _memory.judged(folder, {BY_NAME[name]: marked for name, marked in request.marks.items()}).record.to_json()


@run.register
def _save(request: requests.Save, folder: Path) -> dict[str, Any]:
    from ..batch.running import follow_case

    _progress("Saving", 0.2)
    result = _memory.judged(folder)
    save_back(result, folder / RESULT / f"{result.ear.side}.seg.nrrd", request.result, request.opened_sha256)
    follow_case(request.result)
    return result.record.to_json()


@run.register
def _plan(request: requests.Plan, folder: Path) -> dict[str, Any]:
    _progress("Planning", 0.0)
    before = _memory.judged(folder)
    operations = operations_named([*before.record.plans, request.operation])
    added = lacking(before.ear, structures_for(operations))
    ear = with_structures(before.ear, added, GpuOrCpu(choose_device(request.device)), portion(_progress, 0, 0.9))
    _memory.keep(result := before.with_ear(ear, operations))
    if added:
        write_segmentation(folder / ADDED, only_labels(ear.labels, [each.label for each in added]), ear.side, added)
        write_surfaces(folder / ADDED)
    return result.record.to_json()


@run.register
def _find_bone(request: requests.FindBone, folder: Path) -> None:
    from ..export.bone import bone_mask

    _progress("Finding the bone", 0.2)
    mask = bone_mask(_memory.judged(folder).ear)
    entry = SegmentEntry(id="bone", name="bone", colour=BONE_COLOUR, value=1)
    write_layers(folder / BONE, Layers(mask.grid, [mask], [entry]))
    write_surfaces(folder / BONE)


@run.register
def _outline_departures(request: requests.OutlineDepartures, folder: Path) -> None:
    from ..export.departures import save_departures

    _progress("Outlining the departures", 0.2)
    ear = _memory.judged(folder).ear
    if not ear.departures:
        raise UserError("No departure from a healthy ear was found, so there is none to outline.")
    save_departures(ear, folder / DEPARTURES)
    write_surfaces(folder / DEPARTURES)


@run.register
def _draw_bone(request: requests.DrawBone, folder: Path) -> None:
    from ..export.bone_surface import bone_fields
    from ..export.meshes import surface

    _progress("Drawing the bone", 0.2)
    ((side, record),) = read_report(folder).ears.items()
    meshes = {name: surface(field) for name, field in bone_fields(_memory.posed_scan(folder, side, record)).items()}
    save_surfaces(folder / BONE_SURFACES, {name: Surface.of_mesh(m.vertices, m.faces) for name, m in meshes.items()})


@run.register
def _export(request: requests.ExportEar, folder: Path) -> None:
    from ..export.exporting import export_ears

    _progress("Reading the segmentation", 0.0)
    ears = reopen(folder / RESULT, request.dicom, SIDES) if request.dicom else [_memory.judged(folder)]
    export_ears(
        ears,
        request.file_format,
        request.output,
        request.dicom,
        request.scale,
        request.overwrite,
        _progress,
        request.process,
    )


@run.register
def _write_report(request: requests.WriteReport, folder: Path) -> None:
    _progress("Drawing the report", 0.2)
    result = _memory.judged(folder)
    report = replace(read_report(folder / RESULT), label=request.label).with_ear(result.ear.side, result.record)
    with replacing(request.path) as path:
        path.write_text(page_of(report, galleries_of([result])), "utf-8")


@run.register
def _add_model(request: requests.AddModel, folder: Path) -> None:
    from ..models.nikan2021.adding import add_released_model

    add_released_model(request.source, _progress)


@run.register
def _train(request: requests.Train, folder: Path) -> None:
    from ..training.lab.config import Config
    from ..training.lab.run import train

    def progress(stage: str, share: float) -> None:
        _progress(stage, share)
        if (folder / STOP).exists():
            raise Cancelled

    progress("Starting", 0.0)
    config = Config.load(request.config) if request.config else Config()
    config = replace(config.with_steps(request.steps), workers=0)
    steps = train(
        request.cases,
        request.output,
        config,
        request.start,
        request.scans,
        request.device,
        progress,
        lambda text: say(note=text),
    )
    with closing(steps) as updates:
        for update in updates:
            say(update=asdict(update))
            progress(f"Training the {update.network} network", update.step / update.steps)
