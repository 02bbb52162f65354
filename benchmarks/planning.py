"""The errors of a plan's numbers: in simulation, on real specimens, and between two scans of one head.

usage: python benchmarks/planning.py WORK SHARED [simulated|electrodes|labyrinths|specimens|retest]...
"""

import sys
from collections import Counter
from pathlib import Path

import implanted_ears
import numpy as np
import planned_ears

from temporalbone.anatomy.cochlea import Cochlea, cochlear_frame
from temporalbone.anatomy.spiral import Spiral
from temporalbone.assessment.findings.table import FINDINGS
from temporalbone.atlas.labyrinth import LANDMARKS, LATERAL_WALL, SCALA, LabyrinthModel
from temporalbone.atlas.landmarks import read_landmarks
from temporalbone.imaging.geometry import length_mm
from temporalbone.imaging.masks import split_labels, surface_mm
from temporalbone.operations.cochlear_implant.arrays import known_arrays
from temporalbone.operations.cochlear_implant.clearance import MARGINS
from temporalbone.operations.cochlear_implant.insertion import insertion_of
from temporalbone.operations.cochlear_implant.operation import COCHLEAR_IMPLANT
from temporalbone.options import Options
from temporalbone.pipeline import Segmenter
from temporalbone.scans.reading import read_scan
from temporalbone.simulation.library import Library
from temporalbone.structures import CHORDA_TYMPANI, INNER_EAR, PLANNING_STRUCTURES

_EARS = 216
_IMPLANTED = 24
_FINE_MM = 0.7
_NEAR_MM = 5.0
_RECESS = "narrow facial recess"


def _errors(values: list[float]) -> str:
    return (
        f"n {len(values)}, bias {np.mean(values):+.2f}, 95 % within {np.percentile(np.abs(values), 95):.2f}"
        if values
        else "none"
    )


def simulated(work: Path, shared: Path) -> None:
    everything = list(planned_ears.records(work, _EARS))
    ears = [ear for ear in everything if ear["slice_mm"] <= _FINE_MM]
    for structure in PLANNING_STRUCTURES:
        each = [ear["outlines"][structure.name] for ear in ears if structure.name in ear["outlines"]]
        drawn = [one for one in each if "dice" in one]
        dice, distance = (np.mean([one[key] for one in drawn]) for key in ("dice", "distance_mm"))
        print(f"{structure.name}: Dice {dice:.2f}, {distance:.2f} mm,", dict(Counter(one["status"] for one in each)))
    for name in dict.fromkeys(name for ear in ears for name in ear["true_numbers"]):
        pairs = [(ear["numbers"].get(name), ear["true_numbers"].get(name)) for ear in ears]
        print(f"{name}:", _errors([ours - true for ours, true in pairs if None not in (ours, true)]))
    trusted = [ear for ear in ears if ear["outlines"][CHORDA_TYMPANI.name]["status"] == "good"]
    pairs = [(ear["numbers"].get(_RECESS), ear["true_numbers"].get(_RECESS)) for ear in trusted]
    print("With a good chorda:", _errors([ours - true for ours, true in pairs if None not in (ours, true)]))
    for name in COCHLEAR_IMPLANT.findings:
        threshold = FINDINGS[name].threshold
        true = [(ear["true_numbers"].get(name), ear["answers"][name]) for ear in everything]
        under = threshold.yes_if == "under"
        answers = Counter((None if value is None else (value < threshold.value) == under, said) for value, said in true)
        print(f"{name}, (truth, answer):", dict(answers))
    _paths([ear["path"] for ear in ears if ear["path"]])


def _paths(paths: list[dict]) -> None:
    for structure in MARGINS:
        name = structure.name
        near = [path for path in paths if name in path["told_mm"] and path["true_mm"].get(name, np.inf) < _NEAR_MM]
        for title, chosen in (("all", near), ("good", [path for path in near if name in path["good"]])):
            if over := [path["told_mm"][name] - path["true_mm"][name] for path in chosen]:
                print(f"{name}, {title}: overstated by {np.percentile(over, 95):.2f} mm or less in 95 % of {len(over)}")
    feasible = [path for path in paths if path["feasible"]]
    broken = [
        path for path in feasible if any(path["true_mm"].get(s.name, np.inf) < m.least_mm for s, m in MARGINS.items())
    ]
    print(f"Paths: {len(paths)}; feasible: {len(feasible)}; of those, truly within a margin: {len(broken)}")


def electrodes(work: Path, shared: Path) -> None:
    everything = list(implanted_ears.records(work, _IMPLANTED))
    found = [each for each in everything if each["found"]]
    print(f"Found: {len(found)} of {len(everything)}. Angle:", _errors([each["angle_error"] for each in found]))
    print("(folded, answer):", dict(Counter((each["folded"], each["told_folded"]) for each in found)))
    print("(spacing, contacts found, there):", sorted((each["spacing_mm"], *each["contacts"]) for each in found))
    print("Contacts:", _errors([error for each in found for error in each["contact_errors_mm"]]))


def labyrinths(work: Path, shared: Path) -> None:
    rows = []
    for name, donor in Library.load(work / "library.npz").donors.items():
        if name.startswith("labyrinth"):
            outline_mm = surface_mm(split_labels(donor)[INNER_EAR.label])
            parts = LabyrinthModel.shipped().fitted(outline_mm)
            landmarks = {each: parts[each][0] for each in LANDMARKS}
            height_mm = length_mm(Cochlea.about(outline_mm, landmarks).h_mm())
            spiral = Spiral.of(parts[SCALA], parts[LATERAL_WALL], cochlear_frame(landmarks), height_mm)
            row = {"turns": spiral.turns, "wall to 360": spiral.wall.length_mm(360), "wall": spiral.wall.along_mm[-1]}
            rows.append(
                row | {key: insertion_of(each, spiral, np.eye(4)).angle_deg for key, each in known_arrays().items()}
            )
    for key in rows[0]:
        values = [row[key] for row in rows]
        print(f"{key}: median {np.median(values):.2f}, SD {np.std(values, ddof=1):.2f}, n {len(values)}")


def specimens(work: Path, shared: Path) -> None:
    """The round window against the authors' own landmark. The pose is refined on the image, whatever they mark."""
    segmenter = Segmenter(Options(plan=True))
    for part in ("train", "test"):
        seen, usual, apertures = [], [], []
        for path in sorted((shared / "labyrinth-ct" / part).glob("*.mrk.json")):
            landmarks, scan = read_landmarks(path), read_scan(path.with_name(path.name.replace(".mrk.json", ".nrrd")))
            (result,) = segmenter.segment(scan, landmarks).ears.values()
            fitted_mm = result.ear.lps_mm(result.ear.labyrinth.landmarks_mm["round window"])
            if cochlea := planned_ears.plan_of(result).implant.cochlea:
                seen.append(length_mm([cochlea.round_window_lps_mm, landmarks["round window"]]))
                usual.append(length_mm([fitted_mm, landmarks["round window"]]))
            apertures.append(result.record.checklist["narrow cochlear aperture"].value)
            print(path.name, {name: each.value for name, each in result.record.checklist.items() if each.present})
        print(f"{part}: window on the image {np.round(seen, 2)}; from the fit alone {np.round(usual, 2)}")
        print(f"{part}: apertures {apertures}")


def retest(work: Path, shared: Path) -> None:
    segmenter = Segmenter(Options(plan=True))
    first, second = (segmenter.segment(shared / "sharp-head" / name).ears for name in ("bone.nrrd", "contrast.nrrd"))
    for side in first:
        ears = first[side], second[side]
        numbers = [planned_ears.numbers_of(ear) for ear in ears]
        paths = [planned_ears.plan_of(ear).implant.path for ear in ears]
        for ear, path, each in zip(ears, paths, numbers, strict=True):
            each |= path.clearance_mm | {"recess": ear.measurements["facial recess width"].value}
        print(side, {name: (value, numbers[1].get(name)) for name, value in numbers[0].items()})
        print(side, "targets apart, mm:", round(length_mm([path.target_lps_mm for path in paths]), 2))


if __name__ == "__main__":
    parts = {part.__name__: part for part in (simulated, electrodes, labyrinths, specimens, retest)}
    for chosen in sys.argv[3:] or parts:
        parts[chosen](Path(sys.argv[1]), Path(sys.argv[2]))
