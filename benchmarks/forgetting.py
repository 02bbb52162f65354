"""What a fine-tuned model has gained and lost against the bundled one, on simulated validation HRCT.

usage: python benchmarks/forgetting.py WORK MODEL [MODEL ...]
"""

import sys
from pathlib import Path

import numpy as np
from validation_ears import validation_scans

from temporalbone.options import Options
from temporalbone.pipeline import Segmenter
from temporalbone.structures import CORE_STRUCTURES
from temporalbone.training.evaluation.metrics import scores


def mean_dice(work: Path, model: str) -> np.ndarray:
    segmenter, rows = Segmenter(Options(model=model)), []
    for _, _, scan, truth in validation_scans(work, [(0.3, 0.6)], range(4)):
        (ear,) = segmenter.segment(scan).ears.values()
        found = scores(ear.labels, truth)
        rows.append([found[structure.label].dice for structure in CORE_STRUCTURES])
    return np.mean(rows, 0)


if __name__ == "__main__":
    before = mean_dice(Path(sys.argv[1]), "bundled")
    for name in sys.argv[2:]:
        changes = zip(CORE_STRUCTURES, mean_dice(Path(sys.argv[1]), name) - before, strict=True)
        print(name, *(f"{structure.name} {change:+.3f}" for structure, change in changes), sep="; ")
