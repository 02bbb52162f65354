"""Does correcting five ears from an unfamiliar scanner improve other ears from it?

usage: python benchmarks/corrections.py WORK [STEPS]

It goes the way that a lab would: a batch, corrections in its folders, and training on the batch. The corrected ears
have anatomy that the bundled model has learnt already, and the unseen ones are from the subjects that it has not.
"""

import sys
from pathlib import Path

import numpy as np

from temporalbone.batch.job import Job
from temporalbone.batch.running import run_batch
from temporalbone.imaging.geometry import Volume, rotation
from temporalbone.imaging.itk import read_volume, write_volume
from temporalbone.imaging.resampling import resample
from temporalbone.options import Options
from temporalbone.pipeline import Segmenter
from temporalbone.results.seg_nrrd import write_segmentation
from temporalbone.simulation import phantom, tissue, variation, whole_ear
from temporalbone.simulation.library import Library
from temporalbone.simulation.scanner import Scanner
from temporalbone.structures import CORE_STRUCTURES, FACIAL_NERVE, INCUS, INNER_EAR, MALLEUS, Side
from temporalbone.training.bundled import VALIDATION_EARS, training_variants
from temporalbone.training.evaluation.metrics import scores
from temporalbone.training.lab.config import Config
from temporalbone.training.lab.run import train

EARS = 5
CORRECTED = (FACIAL_NERVE, INNER_EAR, MALLEUS, INCUS)
SIDE: Side = "left"


def unfamiliar_scanner(rng: np.random.Generator) -> Scanner:
    """A blurred image with three times the strongest edge enhancement that training has seen."""
    return Scanner(
        pixel_mm=0.4,
        slice_mm=0.6,
        pixel_sigma_mm=0.55,
        slice_sigma_mm=0.35,
        sharpening=3.0,
        noise_hu=150,
        axes=rotation(rng.normal(0, (10, 5, 8))),
    )


def simulate(work: Path, folder: Path, held_out: bool) -> None:
    library = Library.load(work / "library.npz")
    variants = [v for v in library.variants if v.donor in VALIDATION_EARS] if held_out else training_variants(library)
    folder.mkdir(parents=True)
    for number in range(EARS):
        rng = np.random.default_rng([5, held_out, number])
        drawn = phantom.draw(library, variants[rng.integers(len(variants))], whole_ear.GRID, rng, 0.7)
        drawn = variation.vary(drawn, rng, disease=False)
        hu = tissue.paint_randomly(drawn, rng, disease=False)
        made = whole_ear.scan_of(drawn, hu, unfamiliar_scanner(rng), SIDE, rng)
        write_volume(made.scan, folder / f"{number}.nrrd")
        write_volume(made.truth, folder / f"{number}-truth.nrrd")


def truth_of(scan: Path) -> Volume:
    return read_volume(scan.with_name(f"{scan.stem}-truth.nrrd"))


def correct(path: Path, truth: Volume) -> None:
    """The truth stands in for a person's corrections."""
    labels = read_volume(path)
    true = resample(truth, labels.grid, "nearest", "zeros").array
    chosen = [structure.label for structure in CORRECTED]
    labels.array[np.isin(labels.array, chosen)] = 0
    redrawn = np.isin(true, chosen) & (labels.array == 0)
    labels.array[redrawn] = true[redrawn]
    write_segmentation(path, labels, SIDE, list(CORE_STRUCTURES))


def dice(model: str, folder: Path) -> np.ndarray:
    segmenter = Segmenter(Options(model=model))
    found = [
        scores(segmenter.segment(scan).ears[SIDE].labels, truth_of(scan)) for scan in sorted(folder.glob("?.nrrd"))
    ]
    return np.array([[ear[structure.label].dice for structure in CORRECTED] for ear in found])


def main(work: Path, steps: int) -> None:
    folder = work / "corrections"
    if not folder.exists():
        simulate(work, folder / "corrected", held_out=False)
        simulate(work, folder / "unseen", held_out=True)
        job = Job(folder / "batch", Options())
        for outcome in run_batch([folder / "corrected"], job, lambda cases: map(job, cases)):
            correct(job.output / outcome.case.id / f"{SIDE}.seg.nrrd", truth_of(outcome.case.scan))
    before = dice("bundled", folder / "unseen")
    model = folder / f"model-{steps}"
    for _ in train(folder / "batch", model, Config(steps=steps), say=print):
        pass
    after = dice(str(model), folder / "unseen")
    print("| Unseen ears | " + " | ".join(structure.name for structure in CORRECTED) + " |")
    for title, row in (("Before", before.mean(0)), ("After", after.mean(0))):
        print(f"| {title} | " + " | ".join(f"{value:.3f}" for value in row) + " |")
    print("| Ears that improved | " + " | ".join(f"{count} of {EARS}" for count in (after > before).sum(0)) + " |")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), int(sys.argv[2]) if len(sys.argv) > 2 else 300)
