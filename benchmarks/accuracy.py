"""Dice, 95 % Hausdorff distance and shape on the subjects that training sets aside.

usage: python benchmarks/accuracy.py WORK LABYRINTH_CT_TRAIN [--ears N] [--model DIR]
"""

import argparse
from collections import defaultdict
from pathlib import Path

import numpy as np
from shapes import shape_faults
from validation_ears import validation_scans

from temporalbone.atlas.landmarks import read_landmarks
from temporalbone.imaging.itk import read_volume
from temporalbone.options import Options
from temporalbone.pipeline import Segmenter
from temporalbone.structures import CORE_STRUCTURES, INNER_EAR
from temporalbone.training.bundled import VALIDATION_CASES
from temporalbone.training.evaluation.metrics import scores

PROTOCOLS = {(0.25, 0.25): "cone-beam", (0.3, 0.6): "HRCT", (0.5, 1.0): "routine"}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("real", type=Path)
    parser.add_argument("--ears", type=int, default=8)
    parser.add_argument("--model", default="bundled")
    arguments = parser.parse_args()
    segmenter, found = Segmenter(Options(model=arguments.model)), defaultdict(list)
    for n, protocol, scan, truth in validation_scans(arguments.work, list(PROTOCOLS), range(arguments.ears)):
        (ear,) = segmenter.segment(scan).ears.values()
        found[protocol].append(scores(ear.labels, truth))
        if protocol[1] <= 0.7:
            print(f"ear {n}, {PROTOCOLS[protocol]}: {'; '.join(shape_faults(ear.ear)) or 'whole'}", flush=True)
    judged = CORE_STRUCTURES
    print("| Dice / HD95, mm | " + " | ".join(structure.name for structure in judged) + " |")
    for protocol, name in PROTOCOLS.items():
        means = [np.mean([(s[x.label].dice, s[x.label].hausdorff95_mm) for s in found[protocol]], 0) for x in judged]
        print(f"| {name} | " + " | ".join(f"{dice:.3f} / {mm:.2f}" for dice, mm in means) + " |")
    for name in VALIDATION_CASES:
        landmarks = read_landmarks(arguments.real / f"{name}.mrk.json")
        (ear,) = segmenter.segment(arguments.real / f"{name}.nrrd", landmarks).ears.values()
        score = scores(ear.labels, read_volume(arguments.real / f"{name}-truth.nrrd"))[INNER_EAR.label]
        print(f"{name}, real CT: inner ear {score.dice:.3f} / {score.hausdorff95_mm:.2f} mm")


if __name__ == "__main__":
    main()
