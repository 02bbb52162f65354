"""Segment the abnormal ears, and set what was said of each beside its truth. The records are kept."""

import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from abnormal_ears import AbnormalEar, abnormal_ears
from scipy import ndimage
from scipy.spatial import KDTree

from temporalbone import __version__
from temporalbone.anatomy.ear import Ear
from temporalbone.anatomy.roof import Roof
from temporalbone.assessment.measurements.table import METHODS
from temporalbone.assessment.names import FindingName
from temporalbone.atlas.pose import side_of
from temporalbone.errors import UserError
from temporalbone.imaging.geometry import Volume, length_mm
from temporalbone.imaging.resampling import resample
from temporalbone.pipeline import Segmenter
from temporalbone.results.result import EarResult
from temporalbone.scans.scan import Scan
from temporalbone.simulation import whole_ear
from temporalbone.structures import CORE_STRUCTURES, FACIAL_NERVE, INNER_EAR

_OFF_MM = 1.0
_LINE_STEP_MM = 0.5
_LEAST_CHANGE_MM3 = 3.0
_COCHLEA_RADIUS_MM = 5.5
_NO_BONE_HU = 350


def records(work: Path, numbers: range, held_out: bool = True) -> Iterator[dict]:
    segmenter = Segmenter()
    folder = work / f"judged-{__version__}-{segmenter.model.weights_sha256[:8]}{'' if held_out else '-development'}"
    folder.mkdir(exist_ok=True)
    for number in numbers:
        path = folder / f"{number}.json"
        if not path.exists():
            (simulated,) = abnormal_ears(work, range(number, number + 1), held_out)
            try:
                (ear,) = segmenter.segment(Scan(simulated.scan)).ears.values()
            except UserError:
                ear = None
            path.write_text(json.dumps(record_of(simulated, ear)))
        yield json.loads(path.read_text())


def record_of(simulated: AbnormalEar, result: EarResult | None) -> dict:
    record = {"number": simulated.number, "condition": simulated.condition, "slice_mm": simulated.protocol[1]}
    if result is None:
        return record
    ear = result.ear
    true = Ear(scan=ear.scan, labels=simulated.truth)
    roof = Roof.over(
        true.outlines[INNER_EAR].body,
        simulated.roof_hu.moved(ear.scan.patient_to_atlas),
        ear.atlas.landmarks_mm["top of superior canal"],
        leeway_mm=0,
    )
    true_values = {
        name: (reading := method.take(true)) and reading.value
        for name, method in METHODS.items()
        if all(structure in true.outlines for structure in method.rests_on)
    }
    return record | {
        **result.record.to_json(),
        "right_side": ear.side == side_of(simulated.truth.index_to_mm @ whole_ear.GRID.mm_to_index),
        "dice": dice_of(ear, simulated.truth),
        "whole_in_view": whole_in_view(true),
        "nerve_off_mm": _nerve_off_mm(ear, true) if FACIAL_NERVE in ear.outlines else 0.0,
        "true_values": true_values | {"bone over superior canal": roof and length_mm(roof.thinnest_mm)},
        "true_findings": _true_findings(simulated, roof, ear),
    }


def whole_in_view(true: Ear) -> dict[str, bool]:
    field = true.scan.field
    return {each.name: bool(field.depth_mm(outline.samples_mm).min() > 1) for each, outline in true.outlines.items()}


def dice_of(ear: Ear, truth: Volume) -> dict[str, float]:
    """Of each structure that is drawn or there."""
    true = truth.array
    drawn = resample(ear.labels, truth.grid, "nearest", "zeros").array
    sizes, shared = (
        np.bincount(each, minlength=256)
        for each in (np.r_[true[true > 0], drawn[drawn > 0]], true[(true == drawn) & (true > 0)])
    )
    return {each.name: 2 * shared[each.label] / sizes[each.label] for each in CORE_STRUCTURES if sizes[each.label]}


def _nerve_off_mm(drawn: Ear, true: Ear) -> float:
    """The longest stretch of either centre line that is over a millimetre from the other."""
    lines = (drawn.nerve_line_mm, true.nerve_line_mm)
    off = [KDTree(other).query(line)[0] > _OFF_MM for line, other in (lines, lines[::-1])]
    return _LINE_STEP_MM * int(max(np.bincount(ndimage.label(each)[0])[1:].max(initial=0) for each in off))


def _true_findings(simulated: AbnormalEar, roof: Roof | None, ear: Ear) -> dict[str, bool | None]:
    """None where the simulated change is too slight to call."""
    in_cochlea = (
        np.linalg.norm(simulated.changed_mm - ear.atlas.landmarks_mm["cochlea centre"], axis=1) < _COCHLEA_RADIUS_MM
    )
    in_canals = np.linalg.norm(simulated.changed_mm - ear.atlas.landmarks_mm["vestibule"], axis=1) > 5
    in_canals &= ~in_cochlea

    def changed(part: np.ndarray, *conditions: str) -> bool | None:
        if simulated.condition not in conditions or not part.any():
            return False
        return True if part.sum() * simulated.truth.grid.voxel_mm3 > _LEAST_CHANGE_MM3 else None

    filled = simulated.cavity_filled
    return {
        FindingName.OSSIFICATION: changed(in_cochlea, "ossification"),
        FindingName.MALFORMED_COCHLEA: changed(in_cochlea, "short cochlea", "cystic cochlea"),
        FindingName.ABSENT_CANAL: changed(in_canals, "absent canals", "ossification"),
        FindingName.DEHISCENCE: None
        if roof is None or roof.faintest_hu < _NO_BONE_HU < roof.faint_patch_hu
        else roof.faintest_hu < _NO_BONE_HU,
        FindingName.ELECTRODE: simulated.condition == "electrode",
        FindingName.PROSTHESIS: simulated.condition == "prosthesis",
        FindingName.OPACIFIED_MIDDLE_EAR: True if filled > 0.6 else False if filled < 0.35 else None,
    }
