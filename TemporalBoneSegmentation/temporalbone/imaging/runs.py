"""A label volume as its runs: the stretches of one label along the last axis.

An ear's labels fill a small part of a large grid, so the runs give their boxes several times as fast.
"""

from dataclasses import dataclass

import numpy as np

from .geometry import Array

_PLANES_AT_ONCE = 8


@dataclass(frozen=True, eq=False)
class Runs:
    labels: Array
    starts: Array
    stops: Array
    """Flat indices of each run's first voxel, and of the one after its last, in the padded array."""
    padded_shape: tuple[int, ...]
    """A rim of one empty voxel keeps a run from wrapping round into another row."""

    @staticmethod
    def of(array: Array) -> "Runs":
        shape = tuple(n + 2 for n in array.shape)
        parts = []
        for first in range(0, max(1, len(array)), _PLANES_AT_ONCE):
            flat = np.pad(array[first : first + _PLANES_AT_ONCE], ((0, 0), (1, 1), (1, 1))).ravel()
            changes = np.flatnonzero(flat[1:] != flat[:-1]) + 1
            drawn = np.flatnonzero(flat[changes])
            before = (first + 1) * shape[1] * shape[2]
            parts.append((flat[changes[drawn]], changes[drawn] + before, changes[drawn + 1] + before))
        labels, starts, stops = map(np.concatenate, zip(*parts, strict=True))
        return Runs(labels, starts, stops, shape)

    def ends(self) -> Array:
        """The (runs, 2, 3) indices of each one's first and last voxel."""
        return np.stack(np.unravel_index(np.c_[self.starts, self.stops - 1], self.padded_shape), -1) - 1

    def boxes(self) -> dict[int, tuple[slice, ...]]:
        """The box around each label that occurs, in the labels' order."""
        ends = self.ends()
        boxes = {}
        for label in np.unique(self.labels):
            own = ends[self.labels == label]
            boxes[int(label)] = tuple(slice(int(along.min()), int(along.max()) + 1) for along in own.T)
        return boxes
