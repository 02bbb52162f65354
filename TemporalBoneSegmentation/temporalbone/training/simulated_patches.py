"""Training windows simulated from the library."""

from functools import lru_cache

import numpy as np

from ..simulation import phantom, tissue, variation
from ..simulation.library import Library, Variant
from ..simulation.scanner import Scanner
from .patches import WITHIN, Patch, Placement, scanned, sometimes_cut_off

# Anatomy costs the most to simulate, so each phantom serves several windows, with other tissues and scanners.
_WINDOWS_PER_PHANTOM = 3
_PHANTOMS_IN_TURN = 96  # So many phantoms take turns, which keeps the uses of one far apart.
_SHARES = {"own": 0.25, "mesh": 0.55, "labyrinth": 0.2}  # Each kind of variant gets its share, however many it has.


def _kind_of(variant: Variant) -> str:
    if not variant.donor:
        return "own"
    return "labyrinth" if variant.donor.startswith("labyrinth") else "mesh"


class SimulatedPatches:
    def __init__(self, library: Library, variants: list[Variant], placement: Placement, seed: int = 0) -> None:
        self.seed = seed
        self._phantom = lru_cache(2 * _PHANTOMS_IN_TURN)(self._draw)
        self.library = library
        self.variants = variants
        self.placement = placement
        self.samplers = {name: placement.sampler(library.structure_points_mm(name)) for name in library.ears}
        kinds = [_kind_of(variant) for variant in variants]
        chances = np.array([_SHARES[kind] / kinds.count(kind) for kind in kinds])
        self.chances = chances / chances.sum()

    def __call__(self, number: int, rng: np.random.Generator) -> Patch:
        group = number // (_WINDOWS_PER_PHANTOM * _PHANTOMS_IN_TURN)
        drawn = self._phantom(group * _PHANTOMS_IN_TURN + number % _PHANTOMS_IN_TURN)
        hu = scanned(tissue.paint_randomly(drawn, rng), drawn.grid, Scanner.random(rng), rng)
        hu, labels = sometimes_cut_off(hu, drawn.labels[WITHIN], rng)
        return Patch(drawn.grid.crop(WITHIN), hu, labels, self.placement.network_pass.labels)

    def _draw(self, number: int) -> phantom.Phantom:
        rng = np.random.default_rng([self.seed, number, 1])
        variant = self.variants[rng.choice(len(self.variants), p=self.chances)]
        grid = self.placement.grid(self.samplers[variant.ear].centre_mm(number, rng), rng)
        return variation.vary(phantom.draw(self.library, variant, grid, rng), rng)
