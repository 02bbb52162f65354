"""Plan simulated validation ears, and set each number beside its truth. Records are kept by release and weights."""

import json
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from abnormal_ears import CONDITIONS, NORMAL, AbnormalEar, abnormal_ears
from scipy.spatial import KDTree

from temporalbone import __version__
from temporalbone.ear import Ear
from temporalbone.errors import UserError
from temporalbone.findings.survey import Survey
from temporalbone.findings.view import EarView
from temporalbone.imaging.geometry import apply
from temporalbone.imaging.resampling import resample, smooth
from temporalbone.options import Options
from temporalbone.pipeline import Segmenter
from temporalbone.planning.assembly import assemble_and_plan
from temporalbone.planning.clearance import Obstacles
from temporalbone.scans.scan import Scan
from temporalbone.structures import FURTHER_STRUCTURES, INNER_EAR, INTERNAL_AUDITORY_CANAL, VESTIBULAR_AQUEDUCT

_FROM_A_PERFECT_IMAGE = ("large vestibular aqueduct", "narrow cochlear aperture")
_WITHOUT_A_TRUTH = ("dehiscent jugular bulb", "tegmen dehiscence", "small mastoid")


def numbers_of(ear: Ear) -> dict[str, float]:
    """Every number of a plan, by name."""
    assert ear.plan
    numbers = {name: each.value for name, each in ear.findings.items() if each.value is not None}
    implant = ear.plan.implant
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


def _record_of(simulated: AbnormalEar, ear: Ear) -> dict:
    survey = Survey(Scan(simulated.scan), ear.pose, ear.atlas)
    drawn = EarView(survey=survey, labels=ear.labels, sought=frozenset(), unsure=frozenset())
    true = replace(drawn, labels=simulated.truth, planned=True)
    true_numbers = numbers_of(assemble_and_plan(true, []))
    perfect = _in_a_perfect_image(true)
    true_numbers |= {name: perfect[name] for name in _FROM_A_PERFECT_IMAGE if name in perfect}
    return {
        "number": simulated.number,
        "slice_mm": simulated.protocol[1],
        "numbers": numbers_of(ear),
        "true_numbers": {name: value for name, value in true_numbers.items() if name not in _WITHOUT_A_TRUTH},
        "answers": {name: finding.present for name, finding in ear.findings.items() if finding.criterion},
        "outlines": _outlines(ear, drawn, true),
        "path": _path(ear, true),
    }


def _in_a_perfect_image(true: EarView) -> dict[str, float]:
    """The fluid spaces of the truth, in solid bone, with next to no blur."""
    spaces = np.isin(
        true.labels.array, [each.label for each in (INNER_EAR, INTERNAL_AUDITORY_CANAL, VESTIBULAR_AQUEDUCT)]
    )
    image = smooth(true.labels.having(np.where(spaces, 40.0, 1800.0)), 0.1)
    noisy = image.having(image.array + np.random.default_rng(0).normal(0, 5, spaces.shape).astype(np.float32))
    survey = replace(true.survey, scan=Scan(noisy))
    return numbers_of(assemble_and_plan(replace(true, survey=survey), []))


def _outlines(ear: Ear, drawn: EarView, true: EarView) -> dict[str, dict]:
    found = {}
    for structure in set(FURTHER_STRUCTURES) & true.outlines.keys():
        found[structure.name] = {
            "status": ear.structures[structure.name].status,
            "reason": ear.structures[structure.name].reason,
        }
        if structure in drawn.outlines:
            ours, theirs = drawn.outlines[structure], true.outlines[structure]
            shared = resample(ours.mask, theirs.mask.grid, "nearest", "zeros").array[theirs.mask.array].mean()
            gaps_mm = [
                KDTree(b.whole_surface_mm).query(a.whole_surface_mm[::7])[0].mean()
                for a, b in ((ours, theirs), (theirs, ours))
            ]
            dice = 2 * shared / (1 + drawn.volumes_mm3[structure] / true.volumes_mm3[structure])
            found[structure.name] |= {"dice": dice, "distance_mm": max(gaps_mm)}
    return found


def _path(ear: Ear, true: EarView) -> dict | None:
    if not (path := ear.plan and ear.plan.implant.path):
        return None
    entry_mm, target_mm = apply(true.survey.patient_to_atlas, [path.entry_lps_mm, path.target_lps_mm])
    obstacles = Obstacles.of({each: outline.whole_surface_mm for each, outline in true.outlines.items()}, target_mm)
    return {
        "told_mm": path.clearance_mm,
        "true_mm": {each.name: value for each, value in obstacles.clearances_mm(entry_mm).items()},
        "good": [name for name, verdict in ear.structures.items() if verdict.status == "good"],
        "feasible": path.feasible,
        "reason": path.reason,
    }
