"""A training window, and what its sources share."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from torch import Tensor

from ..imaging.geometry import Array, Grid, apply, thin
from ..imaging.resampling import positions, sample
from ..network.inputs import OUT_OF_VIEW_HU
from ..network.spec import Pass
from ..simulation.scanner import Scanner, with_artefacts
from .samplers import Sampler, SamplerName

_MARGIN_VOXELS = 4  # So many are drawn beyond a window, so that the scanner's blur has something to work on.
WITHIN = (slice(_MARGIN_VOXELS, -_MARGIN_VOXELS),) * 3  # This crops the margin off.


@dataclass(frozen=True, eq=False)
class Patch:
    grid: Grid
    hu: Tensor
    labels: Tensor
    known: tuple[int, ...]
    standardise: Callable[[Array], Array] | None = None
    """The histogram standardisation of the volume that it was cut from, for a model that uses one."""


class PatchSource(Protocol):
    def __call__(self, number: int, rng: np.random.Generator) -> Patch: ...


@dataclass(frozen=True)
class Placement:
    """How windows of one size are placed in the box of one pass."""

    network_pass: Pass
    window: int
    kind: SamplerName = "balanced"
    shares: Mapping[int, float] | None = None

    def sampler(self, points_mm: Mapping[int, Array], field: Grid | None = None) -> Sampler:
        box = np.array([self.network_pass.low_mm, self.network_pass.high_mm])
        if field is not None:
            box = np.clip(box, field.corners_mm.min(0), field.corners_mm.max(0) - np.array([[1e-3], [0]]))
        drawn = {label: points for label, points in points_mm.items() if label in self.network_pass.labels}
        if self.kind == "balanced":
            # One point is kept in each 1.5 mm cell, so thin parts centre nearly as many windows as thick ones.
            drawn = {label: thin(points, 1.5) for label, points in drawn.items()}
        return Sampler(self.kind, drawn, box, self.window * self.network_pass.spacing_mm, self.shares or {})

    def grid(self, centre_mm: Array, rng: np.random.Generator) -> Grid:
        """A window and its margin near a centre, moved inwards until it barely leaves the box."""
        network_pass = self.network_pass
        half = self.window * network_pass.spacing_mm / 2
        centre = centre_mm + rng.uniform(-0.45, 0.45, 3) * half * (self.kind != "grid")
        middle = np.add(network_pass.low_mm, network_pass.high_mm) / 2
        room = np.maximum(np.subtract(network_pass.high_mm, middle) - 0.8 * half, 0)
        centre = np.clip(centre, middle - room, middle + room)
        reach = half + _MARGIN_VOXELS * network_pass.spacing_mm
        return Grid.over(centre - reach, centre + reach, network_pass.spacing_mm)


def scanned(hu: Tensor, grid: Grid, scanner: Scanner, rng: np.random.Generator) -> Tensor:
    """The window, less its margin, as it would reach the network from a scanner."""
    stored, own = scanner.scan(hu, grid, rng)
    return sample(with_artefacts(stored, own, rng)[None], own.index_to_mm, grid.crop(WITHIN))[0]


def sometimes_cut_off(hu: Tensor, labels: Tensor, rng: np.random.Generator) -> tuple[Tensor, Tensor]:
    """Let the field of view end inside some windows."""
    if rng.random() >= 0.12:
        return hu, labels
    to_plane = np.eye(4)
    to_plane[0, :3] = np.eye(3)[rng.integers(3)] * rng.choice([-1, 1]) + rng.normal(0, 0.25, 3)
    to_plane[0, 3] = -apply(to_plane, np.divide(hu.shape, 2))[0] - rng.uniform(0, 0.4) * len(hu)
    beyond = positions(hu.shape, to_plane)[..., 0] > 0
    return hu.masked_fill(beyond, OUT_OF_VIEW_HU), labels.masked_fill(beyond, 0)
