"""The four ways of centring training windows that the paper compares."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from ..imaging.geometry import Array

SamplerName = Literal["grid", "uniform", "foreground", "balanced"]


@dataclass(frozen=True, eq=False)
class Sampler:
    kind: SamplerName
    points_mm: Mapping[int, Array]
    """Voxels of each label that the volume has. For 'foreground', their numbers must follow the labels' volumes."""
    box_mm: Array
    """The lowest and highest corner of the region."""
    window_mm: float
    shares: Mapping[int, float] = field(default_factory=dict)
    """With 'balanced', these labels have a weight other than 1. The background's label is 0."""

    def centre_mm(self, number: int, rng: np.random.Generator) -> Array:
        """The centre of a volume's `number`th window."""
        low, high = self.box_mm
        if self.kind == "grid":  # Windows that tile the region, one after another.
            counts = np.ceil((high - low) / self.window_mm).astype(int)
            cell = np.unravel_index(number % counts.prod(), tuple(counts))
            return low + (np.array(cell) + 0.5) * (high - low) / counts
        sizes = np.array([len(points) for points in self.points_mm.values()], float)
        if self.kind == "balanced":  # Every class is as likely as any other.
            weights = np.array([self.shares.get(label, 1.0) for label in (0, *self.points_mm)]) * np.r_[1, sizes > 0]
        else:  # Half of the windows on a structure's voxel, or none on purpose.
            weights = np.r_[max(sizes.sum(), 1), sizes * (self.kind == "foreground")]
        chosen = rng.choice(len(weights), p=weights / weights.sum())
        if chosen == 0:
            return rng.uniform(low, high)
        points = list(self.points_mm.values())[chosen - 1]
        return points[rng.integers(len(points))]
