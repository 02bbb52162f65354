"""The model card's figures on what was never trained on: the sharp head, the test specimens and the test ear.

usage: python benchmarks/unseen.py REFERENCE_DATA [MODEL]

The sharp head's right ear is in the training data, and is shown for comparison.
The figures are for reporting. Choose settings with accuracy.py.
"""

import sys
from pathlib import Path

import numpy as np
from shapes import shape_faults

from temporalbone.atlas.landmarks import read_landmarks
from temporalbone.imaging.itk import read_volume
from temporalbone.imaging.resampling import resample
from temporalbone.options import Options
from temporalbone.pipeline import Segmenter
from temporalbone.structures import BY_LABEL, INNER_EAR, SIGMOID_SINUS
from temporalbone.training.evaluation.metrics import Score, scores


def show(title: str, found: dict[int, Score]) -> None:
    cells = [
        f"{BY_LABEL[label].name} {score.dice:.3f} / {score.hausdorff95_mm:.2f} / {score.mean_surface_mm:.2f}"
        for label, score in found.items()
    ]
    print(f"{title}: {'; '.join(cells)}", flush=True)


def sharp_head(segmenter: Segmenter, folder: Path) -> None:
    bone, contrast = (segmenter.segment(folder / f"{name}.nrrd").ears for name in ("bone", "contrast"))
    truth = read_volume(folder / "sinus-truth.nrrd")
    labelled = np.flatnonzero(truth.array.any((1, 2)))
    middle = truth.grid.shape[2] // 2
    for side, half in (("left", slice(middle, None)), ("right", slice(middle))):
        print(f"sharp head, {side}: {'; '.join(shape_faults(bone[side].ear)) or 'whole'}")
        show("  the same ear twice", scores(contrast[side].labels, bone[side].labels))
        band = truth.crop((slice(labelled[0], labelled[-1] + 1), slice(None), half))
        drawn = resample(bone[side].labels, band.grid, "nearest", "zeros")
        show("  against the contrast", {SIGMOID_SINUS.label: scores(drawn, band)[SIGMOID_SINUS.label]})


def specimens(segmenter: Segmenter, folder: Path) -> None:
    rows = []
    for landmarks in sorted(folder.glob("*.mrk.json")):
        name = landmarks.name.removesuffix(".mrk.json")
        (ear,) = segmenter.segment(folder / f"{name}.nrrd", read_landmarks(landmarks)).ears.values()
        rows.append(
            list(vars(scores(ear.labels, read_volume(folder / f"{name}-truth.nrrd"))[INNER_EAR.label]).values())
        )
    show(f"mean of {len(rows)} specimens", {INNER_EAR.label: Score(*np.mean(rows, 0))})


def main(data: str, model: str = "bundled") -> None:
    segmenter = Segmenter(Options(model=model))
    print("Dice / 95 % Hausdorff distance / mean surface distance, mm")
    sharp_head(segmenter, Path(data, "sharp-head"))
    specimens(segmenter, Path(data, "labyrinth-ct", "test"))
    truth = read_volume(Path(data, "test-ear", "truth.nrrd"))
    for name in ("cone-beam", "hrct", "routine"):
        ear = segmenter.segment(Path(data, "test-ear", f"{name}.nrrd")).ears["left"]
        show(f"test ear, simulated {name}", scores(ear.labels, truth))


if __name__ == "__main__":
    main(*sys.argv[1:])
