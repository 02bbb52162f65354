"""Plan simulated validation ears, and set each number beside its truth. Records are kept by release and weights."""

import json
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from abnormal_ears import CONDITIONS, NORMAL, AbnormalEar, abnormal_ears
from scipy.spatial import KDTree

from temporalbone import __version__
from temporalbone.anatomy.ear import Ear
from temporalbone.errors import UserError
from temporalbone.imaging.geometry import apply
from temporalbone.imaging.resampling import resample, smooth
from temporalbone.operations.cochlear_implant.clearance import Obstacles
from temporalbone.operations.cochlear_implant.operation import COCHLEAR_IMPLANT
from temporalbone.operations.cochlear_implant.records import ImplantPlan
from temporalbone.options import Options
from temporalbone.pipeline import Segmenter
from temporalbone.results.result import EarResult
from temporalbone.scans.scan import Scan
from temporalbone.structures import INNER_EAR, INTERNAL_AUDITORY_CANAL, PLANNING_STRUCTURES, VESTIBULAR_AQUEDUCT

_FROM_A_PERFECT_IMAGE = ("large vestibular aqueduct", "narrow cochlear aperture")
_WITHOUT_A_TRUTH = ("dehiscent jugular bulb", "tegmen dehiscence", "small mastoid")


def plan_of(result: EarResult) -> ImplantPlan:
    plan = result.record.plan_for(COCHLEAR_IMPLANT)
    assert plan, "the ear was planned"
    return plan


def numbers_of(result: EarResult) -> dict[str, float]:
    """Every number of a plan, by name."""
    numbers = {name: each.value for name, each in result.record.checklist.items() if each.value is not None}
    implant = plan_of(result).implant
    if cochlea := implant.cochlea:
        numbers |= {"turns": cochlea.turns, "lateral wall": cochlea.wall_mm[-1]}
        numbers |= {"lateral wall to 360": cochlea.wall_mm[cochlea.wall_deg.index(360)]}
        numbers |= {name: implant.arrays[name].angle_deg for name in ("FLEX28", "Slim Modiolar")}
        numbers |= {"FLEX28 coverage": 100 * implant.arrays["FLEX28"].coverage}
    if path := implant.path:
        numbers |= {"path in plane": path.in_plane_deg, "path out of plane": path.out_of_plane_deg}
    return numbers


def records(work: Path, count: int) -> Iterator[dict]:
    """Of the normal ears, and those with a large aqueduct, among the first so many."""
    segmenter = Segmenter(Options(plan=True))
    folder = work / f"planned-{__version__}-{segmenter.model.weights_sha256[:8]}"
    folder.mkdir(exist_ok=True)
    for number in range(count):
        path = folder / f"{number}.json"
        if CONDITIONS[number % len(CONDITIONS)] not in (NORMAL, "large aqueduct"):
            continue
        if not path.exists():
            (simulated,) = abnormal_ears(work, range(number, number + 1))
            try:
                (ear,) = segmenter.segment(Scan(simulated.scan)).ears.values()
            except UserError:
                continue
            path.write_text(json.dumps(_record_of(simulated, ear)))
        yield json.loads(path.read_text())


def _record_of(simulated: AbnormalEar, result: EarResult) -> dict:
    true = Ear(scan=result.ear.scan, labels=simulated.truth)
    true_numbers = numbers_of(EarResult.of(true, [COCHLEAR_IMPLANT]))
    perfect = _in_a_perfect_image(true)
    true_numbers |= {name: perfect[name] for name in _FROM_A_PERFECT_IMAGE if name in perfect}
    return {
        "number": simulated.number,
        "slice_mm": simulated.protocol[1],
        "numbers": numbers_of(result),
        "true_numbers": {name: value for name, value in true_numbers.items() if name not in _WITHOUT_A_TRUTH},
        "answers": {name: finding.present for name, finding in result.record.checklist.items()},
        "outlines": _outlines(result, true),
        "path": _path(result, true),
    }


def _in_a_perfect_image(true: Ear) -> dict[str, float]:
    """The fluid spaces of the truth, in solid bone, with next to no blur."""
    spaces = np.isin(
        true.labels.array, [each.label for each in (INNER_EAR, INTERNAL_AUDITORY_CANAL, VESTIBULAR_AQUEDUCT)]
    )
    image = smooth(true.labels.having(np.where(spaces, 40.0, 1800.0)), 0.1)
    noisy = image.having(image.array + np.random.default_rng(0).normal(0, 5, spaces.shape).astype(np.float32))
    scan = replace(true.scan, source=Scan(noisy))
    return numbers_of(EarResult.of(replace(true, scan=scan), [COCHLEAR_IMPLANT]))


def _outlines(result: EarResult, true: Ear) -> dict[str, dict]:
    drawn = result.ear
    found: dict[str, dict] = {}
    for structure in set(PLANNING_STRUCTURES) & true.outlines.keys():
        found[structure.name] = {
            "status": result.structures[structure.name].status,
            "reason": result.structures[structure.name].reason,
        }
        if structure in drawn.outlines:
            ours, theirs = drawn.outlines[structure], true.outlines[structure]
            shared = resample(ours.mask, theirs.mask.grid, "nearest", "zeros").array[theirs.mask.array].mean()
            gaps_mm = [
                KDTree(b.whole_surface_mm).query(a.whole_surface_mm[::7])[0].mean()
                for a, b in ((ours, theirs), (theirs, ours))
            ]
            dice = 2 * shared / (1 + drawn.volume_mm3(structure) / true.volume_mm3(structure))
            found[structure.name] |= {"dice": dice, "distance_mm": max(gaps_mm)}
    return found


def _path(result: EarResult, true: Ear) -> dict | None:
    if not (path := plan_of(result).implant.path):
        return None
    entry_mm, target_mm = apply(true.scan.patient_to_atlas, [path.entry_lps_mm, path.target_lps_mm])
    obstacles = Obstacles.of({each: outline.whole_surface_mm for each, outline in true.outlines.items()}, target_mm)
    return {
        "told_mm": path.clearance_mm,
        "true_mm": {each.name: value for each, value in obstacles.clearances_mm(entry_mm).items()},
        "good": [name for name, verdict in result.structures.items() if verdict.status == "good"],
        "feasible": path.feasible,
        "reason": path.reason,
    }
