"""Training windows, simulated from the library or cut from real cases."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Protocol

import numpy as np
import torch
from torch import Tensor

from ..geometry import Array, Grid, apply
from ..network.inputs import OUT_OF_VIEW_HU
from ..network.plan import Pass
from ..resampling import positions, sample
from ..simulation import fields, phantom, tissue, variation
from ..simulation.library import Library, Variant
from ..simulation.scanner import Scanner, with_artefacts
from .cases import Case
from .samplers import BalancedSampler

_MARGIN_VOXELS = 4
"""Simulated beyond a window, so that the scanner's blur has something to draw on."""
_WITHIN = (slice(_MARGIN_VOXELS, -_MARGIN_VOXELS),) * 3


@dataclass(frozen=True, eq=False)
class Patch:
    grid: Grid
    hu: Tensor
    labels: Tensor
    known: tuple[int, ...]


class PatchSource(Protocol):
    def __call__(self, size: int, rng: np.random.Generator) -> Patch: ...


class SimulatedPatches:
    def __init__(self, library: Library, variants: list[Variant], one: Pass, shares: Mapping[int, float]) -> None:
        self.library, self.variants, self.one = library, variants, one
        self.samplers = {name: _sampler(library.structure_points_mm(name), one, shares) for name in library.ears}
        # The ears as they are, the mesh ears and the labyrinths get these shares, however many each has.
        kinds = np.array([0 if not v.donor else 2 if v.donor.startswith("labyrinth") else 1 for v in variants])
        chances = np.array([0.25, 0.55, 0.2])[kinds] / np.bincount(kinds)[kinds]
        self.chances = chances / chances.sum()

    def __call__(self, size: int, rng: np.random.Generator) -> Patch:
        variant = self.variants[rng.choice(len(self.variants), p=self.chances)]
        grid = _grid(self.samplers[variant.ear].centre_mm(rng), size, self.one, rng)
        drawn = variation.vary(phantom.draw(self.library, variant, grid, rng), self.library.landmarks_mm, rng)
        hu = tissue.paint_randomly(drawn, rng)
        if rng.random() < 0.03:
            hu = tissue.with_electrode(hu, drawn, self.library.landmarks_mm, rng)
        return _finished(_scanned(hu, grid, Scanner.random(rng), rng), drawn.labels, grid, self.one.labels, rng)


class RealPatches:
    def __init__(self, cases: list[Case], one: Pass, shares: Mapping[int, float]) -> None:
        self.cases, self.one = cases, one
        self.samplers = [_sampler(case.structure_points_mm(), one, shares) for case in cases]

    def __call__(self, size: int, rng: np.random.Generator) -> Patch:
        n = rng.integers(len(self.cases))
        case, grid = self.cases[n], _grid(self.samplers[n].centre_mm(rng), size, self.one, rng)
        lattice = phantom.reshaped_mm(fields.lattice_mm(grid, 2.0), rng)
        hu = fields.linear_at(case.hu, lattice, grid)
        seen = fields.inside_at(case.hu.grid, lattice, grid)
        drawn = fields.inside_at(case.labels.grid, lattice, grid)
        labels = fields.nearest_at(case.labels, lattice, grid) * (seen & drawn)
        scanner = Scanner.random(rng)
        if rng.random() < 0.4 and scanner.slice_mm > case.hu.grid.spacing_mm.max():
            hu = _scanned(hu, grid, scanner, rng)
        else:
            hu = with_artefacts(hu, grid, rng)[_WITHIN]
        return _finished(hu.masked_fill(~seen[_WITHIN], OUT_OF_VIEW_HU), labels, grid, case.known, rng)


def _sampler(points_mm: Mapping[int, Array], one: Pass, shares: Mapping[int, float]) -> BalancedSampler:
    drawn = {label: points for label, points in points_mm.items() if label in one.labels}
    return BalancedSampler(drawn, np.array([one.low_mm, one.high_mm]), shares)


def _grid(centre_mm: Array, size: int, one: Pass, rng: np.random.Generator) -> Grid:
    """A window and its margin near a centre, moved inwards until it barely leaves the pass's box."""
    half = size * one.spacing_mm / 2
    centre = centre_mm + rng.uniform(-0.45, 0.45, 3) * half
    centre = np.clip(centre, np.add(one.low_mm, 0.8 * half), np.subtract(one.high_mm, 0.8 * half))
    reach = half + _MARGIN_VOXELS * one.spacing_mm
    return Grid.over(centre - reach, centre + reach, one.spacing_mm)


def _scanned(hu: Tensor, grid: Grid, scanner: Scanner, rng: np.random.Generator) -> Tensor:
    stored, own = scanner.scan(hu, grid, rng)
    return sample(with_artefacts(stored, own, rng)[None], own.index_to_mm, grid.crop(_WITHIN))[0]


def _finished(hu: Tensor, labels: Tensor, grid: Grid, known: tuple[int, ...], rng: np.random.Generator) -> Patch:
    grid, labels = grid.crop(_WITHIN), labels[_WITHIN]
    if rng.random() < 0.12:  # The field of view ends here.
        to_plane = np.eye(4)
        to_plane[0, :3] = np.eye(3)[rng.integers(3)] * rng.choice([-1, 1]) + rng.normal(0, 0.25, 3)
        to_plane[0, 3] = -apply(to_plane, np.divide(grid.shape, 2))[0] - rng.uniform(0, 0.4) * grid.shape[0]
        beyond = positions(grid.shape, to_plane)[..., 0] > 0
        hu, labels = hu.masked_fill(beyond, OUT_OF_VIEW_HU), labels.masked_fill(beyond, 0)
    return Patch(grid, hu, labels.to(torch.int64), known)
