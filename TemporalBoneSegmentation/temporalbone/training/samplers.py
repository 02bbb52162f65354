"""Where training windows are centred."""

from collections.abc import Mapping

import numpy as np

from ..geometry import Array


class BalancedSampler:
    """Every class, the background included, is equally likely to centre a window, unless `shares` weights some."""

    def __init__(
        self, points_mm: Mapping[int, Array], box_mm: Array, shares: Mapping[int, float] | None = None
    ) -> None:
        """`points_mm` holds the voxels of each label. The background is anywhere from `box_mm[0]` to `box_mm[1]`."""
        self.points_mm = {label: points for label, points in points_mm.items() if len(points)}
        self.box_mm = box_mm
        self.labels = [0, *self.points_mm]
        weights = np.array([(shares or {}).get(label, 1.0) for label in self.labels])
        self.chances = weights / weights.sum()

    def centre_mm(self, rng: np.random.Generator) -> Array:
        label = int(rng.choice(self.labels, p=self.chances))
        if label == 0:
            return rng.uniform(self.box_mm[0], self.box_mm[1])
        return self.points_mm[label][rng.integers(len(self.points_mm[label]))]
