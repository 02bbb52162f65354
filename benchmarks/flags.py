"""Each structure's limit of slice thickness, and how well the statuses tell poor structures from good ones.

usage: python benchmarks/flags.py WORK limits|flags [--ears N] [--first N]
"""

import argparse
from collections import defaultdict
from pathlib import Path

import numpy as np
from validation_ears import validation_scans

from temporalbone import pipeline
from temporalbone.errors import UserError
from temporalbone.evaluation.metrics import scores
from temporalbone.pipeline import Segmenter
from temporalbone.structures import CORE_STRUCTURES, SIGMOID_SINUS

SLICES = [(0.4, 0.7), (0.5, 1.0), (0.6, 1.25), (0.7, 1.5), (0.7, 2.0), (0.7, 2.5), (0.7, 3.0), (0.7, 4.0), (0.7, 5.0)]
DEGRADED = [(0.3, 0.3), (0.4, 0.6), (0.6, 1.0), (1.0, 1.5), (1.6, 2.0)]
JUDGED = [structure for structure in CORE_STRUCTURES if structure is not SIGMOID_SINUS]


def limits(work: Path, ears: int, first: int) -> None:
    """Mean Dice by slice thickness, with every structure drawn however thick the slices."""
    pipeline.is_too_coarse_for = lambda structure, voxel_mm: False
    segmenter, found = Segmenter(), defaultdict(list)
    for _, protocol, scan, truth in validation_scans(work, SLICES, range(first, first + ears)):
        (ear,) = segmenter.segment(scan).ears.values()
        score = scores(ear.labels, truth)
        found[protocol[1]].append([score[structure.label].dice for structure in CORE_STRUCTURES])
    print("| Slices, mm | " + " | ".join(structure.name for structure in CORE_STRUCTURES) + " |")
    for thickness, rows in found.items():
        print(f"| {thickness} | " + " | ".join(f"{dice:.2f}" for dice in np.mean(rows, 0)) + " |")


def flags(work: Path, ears: int, first: int) -> None:
    segmenter, rows, refused = Segmenter(), [], 0
    for n, protocol, scan, truth in validation_scans(work, DEGRADED, range(first, first + ears), degraded=True):
        try:
            (ear,) = segmenter.segment(scan).ears.values()
        except UserError:
            refused += 1
            continue
        score = scores(ear.labels, truth)
        for structure in JUDGED:
            verdict = ear.structures[structure.name]
            if verdict.status != "not drawn":  # What is left empty is flagged by that alone.
                rows.append((score[structure.label].dice, verdict.status == "check"))
                print(n, protocol, structure.name, f"{rows[-1][0]:.2f}", verdict.status, verdict.reason, sep="; ")
    dice, flagged = np.transpose(rows)
    for name, chosen in (("under 0.5", dice < 0.5), ("over 0.8", dice > 0.8)):
        print(f"Dice {name}: {flagged[chosen].sum():.0f} of {chosen.sum()} flagged")
    print(f"Scans refused: {refused}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("part", choices=("limits", "flags"))
    parser.add_argument("--ears", type=int, default=4)
    parser.add_argument("--first", type=int, default=0, help="the number of the first simulated ear")
    arguments = parser.parse_args()
    {"limits": limits, "flags": flags}[arguments.part](arguments.work, arguments.ears, arguments.first)
