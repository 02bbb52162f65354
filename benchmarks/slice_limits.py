"""Mean Dice by slice thickness, with every structure drawn however thick the slices.

usage: python benchmarks/slice_limits.py WORK
"""

import sys
from collections import defaultdict
from pathlib import Path

import numpy as np
from validation_ears import validation_scans

from temporalbone.anatomy.posed_scan import PosedScan
from temporalbone.pipeline import Segmenter
from temporalbone.structures import CORE_STRUCTURES
from temporalbone.training.evaluation.metrics import scores

SLICES = [(0.4, 0.7), (0.5, 1.0), (0.6, 1.25), (0.7, 1.5), (0.7, 2.0), (0.7, 2.5), (0.7, 3.0), (0.7, 4.0), (0.7, 5.0)]


def main(work: str) -> None:
    PosedScan.is_too_coarse_for = lambda self, structure: False
    segmenter, found = Segmenter(), defaultdict(list)
    for _, protocol, scan, truth in validation_scans(Path(work), SLICES, range(4)):
        (ear,) = segmenter.segment(scan).ears.values()
        score = scores(ear.labels, truth)
        found[protocol[1]].append([score[structure.label].dice for structure in CORE_STRUCTURES])
    print("| Slices, mm | " + " | ".join(structure.name for structure in CORE_STRUCTURES) + " |")
    for thickness, rows in found.items():
        print(f"| {thickness} | " + " | ".join(f"{dice:.2f}" for dice in np.mean(rows, 0)) + " |")


if __name__ == "__main__":
    main(*sys.argv[1:])
