"""A label volume as its runs: the stretches of one label along the last axis.

An ear's labels fill a small part of a large grid, so the runs give their boxes and pieces several times as fast.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from .geometry import Array

_PLANES_AT_ONCE = 8
_LATER_ROWS = ((0, 1), (1, 0), (1, -1), (1, 1))
"""The steps along the first two axes to the neighbouring rows that come later in memory."""


@dataclass(frozen=True, eq=False)
class Runs:
    labels: Array
    starts: Array
    stops: Array
    """Flat indices of each run's first voxel, and of the one after its last, in the padded array."""
    padded_shape: tuple[int, ...]
    """A rim of one empty voxel keeps a run, and its neighbours, from wrapping round into another row."""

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

    @property
    def lengths(self) -> Array:
        return self.stops - self.starts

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

    def pieces(self, connectivity: int) -> Array:
        """For each run of a mask, the number of its piece, from 0. Neighbours differ along so many axes at most."""
        _, rows, columns = self.padded_shape
        pairs = [
            self._touching((i * rows + j) * columns, at_corners=abs(i) + abs(j) < connectivity)
            for i, j in _LATER_ROWS
            if abs(i) + abs(j) <= connectivity
        ]
        these, those = np.hstack(pairs)
        graph = sparse.coo_array((np.ones(len(these)), (these, those)), shape=(len(self.starts),) * 2)
        return np.asarray(connected_components(graph, directed=False)[1])

    def _touching(self, offset: int, at_corners: bool) -> Array:
        """The (2, pairs) runs that touch, of which the second is in the row that lies so far on in memory."""
        first = np.searchsorted(self.stops, self.starts + offset - at_corners, "right")
        counts = np.searchsorted(self.starts, self.stops + offset + at_corners) - first
        these = np.repeat(np.arange(len(counts)), counts)
        rank = np.arange(len(these)) - (counts.cumsum() - counts)[these]
        return np.array([these, first[these] + rank])
