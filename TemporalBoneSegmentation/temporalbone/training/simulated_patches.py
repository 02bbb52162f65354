"""Training windows simulated from the library."""

import numpy as np

from ..simulation import phantom, tissue, variation
from ..simulation.library import Library, Variant
from ..simulation.scanner import Scanner
from .patches import WITHIN, Patch, Placement, scanned, sometimes_cut_off


class SimulatedPatches:
    def __init__(self, library: Library, variants: list[Variant], placement: Placement) -> None:
        self.library = library
        self.variants = variants
        self.placement = placement
        self.samplers = {name: placement.sampler(library.structure_points_mm(name)) for name in library.ears}
        # The ears as they are, the mesh ears and the labyrinths get these shares, however many each has.
        kinds = np.array([0 if not v.donor else 2 if v.donor.startswith("labyrinth") else 1 for v in variants])
        chances = np.array([0.25, 0.55, 0.2])[kinds] / np.bincount(kinds)[kinds]
        self.chances = chances / chances.sum()

    def __call__(self, number: int, rng: np.random.Generator) -> Patch:
        variant = self.variants[rng.choice(len(self.variants), p=self.chances)]
        landmarks_mm = self.library.landmarks_mm
        grid = self.placement.grid(self.samplers[variant.ear].centre_mm(number, rng), rng)
        drawn = variation.vary(phantom.draw(self.library, variant, grid, rng), landmarks_mm, rng)
        hu = tissue.paint_randomly(drawn, rng)
        if rng.random() < 0.03:
            hu = tissue.with_electrode(hu, drawn, landmarks_mm, rng)
        hu, labels = sometimes_cut_off(scanned(hu, grid, Scanner.random(rng), rng), drawn.labels[WITHIN], rng)
        return Patch(grid.crop(WITHIN), hu, labels, self.placement.network_pass.labels)
