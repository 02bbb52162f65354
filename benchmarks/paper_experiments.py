"""The paper's experiments, at a small equal budget, on simulated ears.

usage: python benchmarks/paper_experiments.py WORK PLOT.png [--steps N]

Each network is trained once and kept in WORK/experiments, so a stopped run goes on where it was.
"""

import argparse
import json
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from baselines import TwoPaths
from matplotlib.figure import Figure

from temporalbone.imaging.geometry import Grid, Volume, rotation
from temporalbone.imaging.resampling import resample
from temporalbone.models.nikan2021.conversion import ARCHITECTURE
from temporalbone.network.architecture import Architecture
from temporalbone.network.devices import CPU
from temporalbone.network.inputs import normalised
from temporalbone.network.spec import Normalisation, Pass, Windows
from temporalbone.network.windows import stitched
from temporalbone.segmentation.prediction import EarImage
from temporalbone.simulation import phantom, tissue
from temporalbone.simulation.library import Library
from temporalbone.simulation.scanner import Scanner
from temporalbone.structures import CORE_STRUCTURES
from temporalbone.training import bundled, layers
from temporalbone.training.batches import Batches
from temporalbone.training.cases import Case
from temporalbone.training.evaluation.metrics import scores
from temporalbone.training.loop import Trainer
from temporalbone.training.networks import untrained
from temporalbone.training.patches import Placement
from temporalbone.training.real_patches import RealPatches
from temporalbone.training.schedule import Schedule

LABELS = tuple(structure.label for structure in CORE_STRUCTURES[1:])
"""The sinus is left out: it has no independent truth, and it would treble the region."""
WINDOW, BATCH = 40, 2
WINDOWED = Pass(
    "windows", LABELS, 0.35, (-14, -20, -20), (24, 14, 12), Architecture(classes=8), Windows(WINDOW, 10, "discard")
)
WHOLE = replace(WINDOWED, spacing_mm=1.0, architecture=replace(ARCHITECTURE, classes=8))
"""The whole region in one window of the same number of voxels."""
RUNS = {
    "balanced": (WINDOWED, "balanced", True),
    "foreground": (WINDOWED, "foreground", True),
    "uniform": (WINDOWED, "uniform", True),
    "grid": (WINDOWED, "grid", True),
    "no layers": (WINDOWED, "balanced", False),
    "DenseVNet": (WHOLE, "uniform", True),
    "two paths": (WINDOWED, "balanced", True),
}


def simulate(work: Path, folder: Path) -> None:
    """Eight training ears as micro-CT with their three layers, and four validation ears as clinical CT."""
    library, rng = Library.load(work / "library.npz"), np.random.default_rng(0)
    whole = [variant for variant in library.variants if not variant.donor.startswith("labyrinth")]
    training = [variant for variant in whole if variant.donor not in bundled.VALIDATION_EARS]
    validation = [variant for variant in whole if variant.donor in bundled.VALIDATION_EARS]
    grid = Grid.over((-17, -23, -23), (27, 17, 15), 0.22, 8)
    for n, variant in enumerate(
        [*(training[i] for i in rng.permutation(len(training))[:8]), *(validation[i] for i in (0, 2, 5, 7))]
    ):
        drawn = phantom.draw(library, variant, grid, rng, 0.7)
        hu, labels = (
            tissue.paint_randomly(drawn, rng, disease=False),
            Volume(drawn.labels.numpy().astype(np.uint8), grid.index_to_mm),
        )
        images = {}
        for name, sizes in (("micro", (0.1, 0.1)), ("clinical", (0.4, 0.6))):
            values, own = replace(Scanner.of(*sizes, rng), axes=rotation(rng.normal(0, 5, 3))).scan(hu, grid, rng)
            images[name] = Volume(values.numpy(), own.index_to_mm)
        images |= {"blurred": layers.blurred(images["micro"]), "resampled": layers.resampled(images["micro"])}
        for name in images if n < 8 else ["clinical"]:
            case = Case(images[name].having(images[name].array.astype(np.int16)), labels, LABELS)
            case.save(folder / f"{'train' if n < 8 else 'validation'}-{n}-{name}.npz")


def trained(name: str, folder: Path, steps: int) -> torch.nn.Module:
    one, sampler, with_layers = RUNS[name]
    torch.manual_seed(0)
    network = TwoPaths(one.architecture.classes) if name == "two paths" else untrained(one)
    paths = sorted(folder.glob("train-*.npz" if with_layers else "train-*-micro.npz"))
    source = RealPatches(paths, Placement(one, WINDOW, sampler), "paper", open_at_once=len(paths))
    trainer = Trainer(network, Schedule(steps, 0.006, warm_up_steps=20), folder / f"{name}-{steps}.checkpoint", CPU)
    for _ in trainer.run(Batches(one, Normalisation(), None, [(source, 1)], BATCH)):
        pass
    return trainer.average


def judge(network: torch.nn.Module, one: Pass, windows: Windows, folder: Path) -> dict[str, object]:
    """Mean Dice by structure over the validation ears, and the processor's seconds an ear."""
    dice, seconds = [], []
    for path in sorted(folder.glob("validation-*.npz")):
        case = Case.load(path)
        image, start = normalised(EarImage(case.hu).hu_on(one.grid, CPU)[0], Normalisation()), time.process_time()
        probabilities = stitched(network, image, windows, lambda logits: logits.softmax(0), 4).numpy()
        seconds.append(time.process_time() - start)
        classes = resample(Volume(probabilities, one.grid.index_to_mm), WINDOWED.grid).array.argmax(0)
        found = scores(Volume(np.array((0, *LABELS), np.uint8)[classes], WINDOWED.grid.index_to_mm), case.labels)
        dice.append([found[label].dice for label in LABELS])
    return {"dice": np.mean(dice, 0).round(3).tolist(), "seconds": round(float(np.mean(seconds)), 2)}


def plot(results: dict[str, dict], path: Path) -> None:
    figure = Figure((12, 3.3), layout="constrained")
    first, *others = figure.subplots(1, 3, width_ratios=(1.3, 1, 1))
    first.bar_label(first.barh(list(RUNS), [np.mean(results[name]["dice"]) for name in RUNS]), fmt="%.2f", padding=3)
    first.set(xlabel="Mean Dice", xlim=(0, 1), title="Samplers, layers and baselines", ylim=(len(RUNS) - 0.5, -0.5))
    for axes, kind in zip(others, ("overlap", "window"), strict=True):
        rows = {int(name.split()[1]): result for name, result in results.items() if name.startswith(kind)}
        axes.plot(list(rows), [np.mean(row["dice"]) for row in rows.values()], "o-")
        axes.set(
            xlabel=f"{kind.capitalize()}, voxels",
            ylabel="Mean Dice (solid)",
            title=f"Accuracy and time against {kind}",
            xticks=list(rows),
        )
        twin = axes.twinx()
        twin.plot(list(rows), [row["seconds"] for row in rows.values()], "s--", color="tab:orange")
        twin.set(ylabel="Seconds an ear (dashed)", ylim=(0, None))
    figure.savefig(path, dpi=90)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("plot", type=Path)
    parser.add_argument("--steps", type=int, default=500)
    arguments = parser.parse_args()
    (folder := arguments.work / "experiments").mkdir(exist_ok=True)
    if len(list(folder.glob("validation-*.npz"))) < 4:
        simulate(arguments.work, folder)
    torch.set_flush_denormal(True)
    trials = {name: (name, Windows(WINDOW, 4, "discard")) for name in RUNS}
    trials |= {f"overlap {n}": ("balanced", Windows(WINDOW, n, "discard")) for n in (0, 4, 8, 12)}
    trials |= {f"window {n}": ("balanced", Windows(n, n // 8, "discard")) for n in (16, 24, 40, 64, 88)}
    path = folder / f"results-{arguments.steps}.json"
    results = json.loads(path.read_text()) if path.exists() else {}
    for name, (run, windows) in trials.items():
        if name not in results:
            results[name] = judge(trained(run, folder, arguments.steps), RUNS[run][0], windows, folder)
            path.write_text(json.dumps(results))
        print(name, f"{np.mean(results[name]['dice']):.3f}", results[name], flush=True)
    plot(results, arguments.plot)


if __name__ == "__main__":
    main()
