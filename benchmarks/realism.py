"""Simulated and real CT of the labyrinth side by side, as slices and histograms.

usage: python benchmarks/realism.py WORK PLOT.png

The picture shows real scans, so it is for looking at and not for publishing.
"""

import sys
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from temporalbone.imaging.geometry import Grid
from temporalbone.imaging.resampling import inside, resample, sample
from temporalbone.simulation import phantom, tissue
from temporalbone.simulation.library import Library
from temporalbone.simulation.scanner import Scanner
from temporalbone.training.cases import Case

GRID = Grid.over((-10, -10, -6), (10, 10, 6), 0.2)
PAIRS = {"F01-left": (0.2, 0.2), "T01-left": (0.2, 0.3), "head left": (1.0, 1.0), "head right": (1.0, 1.0)}
"""Each real case, and the voxels of the scanner that is simulated beside it."""


def main(work: str, plot: str) -> None:
    library, rng, figure = (
        Library.load(Path(work, "library.npz")),
        np.random.default_rng(0),
        Figure((17, 11), layout="constrained"),
    )
    for row, (name, sizes) in zip(figure.subplots(len(PAIRS), 6), PAIRS.items(), strict=True):
        real = Case.load(Path(work, "cases", f"{name}.npz")).hu
        seen, images = inside(real.grid, GRID).numpy(), [resample(real, GRID).array]
        for n in rng.integers(len(library.variants), size=4):
            drawn = phantom.draw(library, library.variants[n], GRID, rng, 0.5)
            values, own = Scanner.of(*sizes, rng).scan(tissue.paint_randomly(drawn, rng), GRID, rng)
            images.append(sample(values[None], own.index_to_mm, GRID)[0].numpy())
        for n, (axes, image) in enumerate(zip(row, images, strict=False)):
            axes.imshow(np.where(seen, image, np.nan)[27], cmap="gray", vmin=-1000, vmax=2600)
            axes.set(title="simulated" if n else name, xticks=[], yticks=[])
            colour = "grey" if n else "red"
            row[-1].hist(image[seen], 50, range=(-1200, 3000), histtype="step", color=colour, density=True)
        print(name, *(np.percentile(image[seen], (5, 50, 95)).round() for image in images))
    figure.savefig(plot, dpi=80)


if __name__ == "__main__":
    main(*sys.argv[1:])
