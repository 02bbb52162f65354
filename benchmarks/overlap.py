"""What the windows' overlap does to the bundled model's Dice and time, on simulated validation HRCT.

usage: python benchmarks/overlap.py WORK
"""

import sys
import time
from pathlib import Path

import numpy as np
from validation_ears import validation_scans

from temporalbone.options import Options
from temporalbone.pipeline import Segmenter
from temporalbone.structures import FACIAL_NERVE, INCUS, INNER_EAR, INTERNAL_AUDITORY_CANAL, MALLEUS
from temporalbone.training.evaluation.metrics import scores

OVERLAPS = (0, 12, 24, 48)
JUDGED = (FACIAL_NERVE, INNER_EAR, MALLEUS, INCUS, INTERNAL_AUDITORY_CANAL)
"""Those of the network that takes more than one window."""


def main(work: Path) -> None:
    scans = [(scan, truth) for _, _, scan, truth in validation_scans(work, [(0.3, 0.6)], range(4))]
    print("| Overlap | " + " | ".join(structure.name for structure in JUDGED) + " | Processor seconds an ear |")
    for overlap in OVERLAPS:
        segmenter = Segmenter(Options(overlap=overlap))
        start = time.process_time()
        ears = [next(iter(segmenter.segment(scan).ears.values())) for scan, _ in scans]
        took = (time.process_time() - start) / len(scans)
        found = [scores(ear.labels, truth) for ear, (_, truth) in zip(ears, scans, strict=True)]
        cells = [f"{np.mean([each[structure.label].dice for each in found]):.3f}" for structure in JUDGED]
        print(f"| {overlap} | {' | '.join(cells)} | {took:.1f} |")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
