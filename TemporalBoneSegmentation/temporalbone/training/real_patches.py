"""Training windows cut from cases on disk. Only a few cases are in memory at a time."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import numpy as np
from torch import Tensor

from ..imaging.geometry import Array, Grid, rotation
from ..imaging.resampling import blurred
from ..network.inputs import OUT_OF_VIEW_HU
from ..network.standardisation import Standardiser
from ..simulation import fields, phantom
from ..simulation.scanner import Scanner, with_artefacts
from ..structures import INNER_EAR
from .cases import Case
from .patches import WITHIN, Patch, Placement, scanned, sometimes_cut_off
from .samplers import Sampler


@dataclass(frozen=True, eq=False)
class RealPatches:
    paths: Sequence[Path]
    placement: Placement
    augmentation: Literal["scanners", "paper", "none"] = "scanners"
    windows_per_volume: int = 32
    histogram_targets: tuple[float, ...] = ()
    rescan_share: float = 0.4
    """With 'scanners', this share of the windows goes through a coarser scanner."""
    open_at_once: int = 4
    _open: dict[Path, tuple[Case, Sampler, Standardiser | None]] = field(default_factory=dict, init=False)

    def turn(self, number: int) -> tuple[Path, int]:
        """The case that gives a window, and the window's number within it. Each epoch takes every case once.

        Each case counts from another start, or the grid sampler would show one place in all of them for many steps.
        """
        block, within = divmod(number, self.open_at_once * self.windows_per_volume)
        count, slot = divmod(within, self.open_at_once)
        epoch, place = divmod(block * self.open_at_once + slot, len(self.paths))
        order = np.random.default_rng(epoch).permutation(len(self.paths))
        return self.paths[order[place]], 101 * int(order[place]) + epoch * self.windows_per_volume + count

    def __call__(self, number: int, rng: np.random.Generator) -> Patch:
        path, count = self.turn(number)
        case, sampler, standardiser = self._opened(path)
        grid = self.placement.grid(sampler.centre_mm(count, rng), rng)
        lattice = self._moved(fields.lattice_mm(grid, 2.0), rng)
        hu = fields.linear_at(case.hu, lattice, grid)
        seen = fields.inside_at(case.hu.grid, lattice, grid)
        drawn = fields.nearest_at(case.labels, lattice, grid)
        labels = (drawn * (seen & fields.inside_at(case.labels.grid, lattice, grid)))[WITHIN]
        if self.augmentation == "scanners":
            if INNER_EAR.label in case.known and rng.random() < 0.65:
                hu = _with_perilymph(hu, drawn == INNER_EAR.label, grid, rng)
            scanner = Scanner.random(rng)
            coarser = rng.random() < self.rescan_share and scanner.slice_mm > case.hu.grid.spacing_mm.max()
            hu = scanned(hu, grid, scanner, rng) if coarser else with_artefacts(hu, grid, rng)[WITHIN]
            hu, labels = sometimes_cut_off(hu, labels, rng)
        else:
            hu = hu[WITHIN]
        return Patch(grid.crop(WITHIN), hu.masked_fill(~seen[WITHIN], OUT_OF_VIEW_HU), labels, case.known, standardiser)

    def _moved(self, lattice_mm: Array, rng: np.random.Generator) -> Array:
        if self.augmentation == "paper":
            centre = lattice_mm.mean((0, 1, 2))
            turn = np.linalg.multi_dot([rotation(axis * rng.uniform(-10, 10)) for axis in np.eye(3)])
            return centre + (lattice_mm - centre) @ turn * rng.uniform(0.9, 1.1)
        return phantom.reshaped_mm(lattice_mm, rng) if self.augmentation == "scanners" else lattice_mm

    def _opened(self, path: Path) -> tuple[Case, Sampler, Standardiser | None]:
        if path not in self._open:
            if len(self._open) == 2 * self.open_at_once:
                del self._open[next(iter(self._open))]
            case = Case.load(path)
            targets = self.histogram_targets
            standardiser = Standardiser.for_foreground(case.foreground_hu, targets) if targets else None
            self._open[path] = case, self.placement.sampler(case.structure_points_mm(), case.hu.grid), standardiser
        return self._open[path]


def _with_perilymph(hu: Tensor, labyrinth: Tensor, grid: Grid, rng: np.random.Generator) -> Tensor:
    """Fill a drained specimen's labyrinth, as a patient's is filled. Each voxel gains by its share of air."""
    if not labyrinth.any() or hu[labyrinth].median() > -200:
        return hu
    near = (4 * blurred(labyrinth.float(), rng.uniform(0.4, 1.2) / grid.spacing_mm)).clamp(max=1)
    return hu + near * ((2000 - hu) / 3000).clamp(0, 1.1) * rng.uniform(1000, 1250)
