"""The cheapest paths through a few voxels of a volume."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import dijkstra

from .geometry import NEIGHBOUR_STEPS, Array


@dataclass(frozen=True, eq=False)
class Paths:
    costs: Array
    """The cost of reaching each voxel. It is infinite if there is no way."""
    previous: Array

    @staticmethod
    def through(index: Array, cost_per_mm: Array, spacing_mm: Array, start: int) -> "Paths":
        """`index` has a row for each voxel that may be crossed, and voxels are known by their row."""
        graph = _graph(index, cost_per_mm, spacing_mm)
        return Paths(*dijkstra(graph, directed=False, indices=start, return_predecessors=True))

    @staticmethod
    def from_best_start(index: Array, cost_per_mm: Array, spacing_mm: Array, start_costs: Array) -> "Paths":
        """A path may start at any voxel, for that voxel's price. It is infinite where none may start."""
        graph = _graph(index, cost_per_mm, spacing_mm)
        starts = np.flatnonzero(np.isfinite(start_costs))
        rebate = start_costs[starts].min() - 1  # The search needs every step to cost something.
        source = len(index)
        entries = coo_matrix((start_costs[starts] - rebate, (np.full(len(starts), source), starts)), (source + 1,) * 2)
        graph.resize(entries.shape)
        costs, previous = dijkstra(graph + entries, directed=False, indices=source, return_predecessors=True)
        return Paths(costs[:source] + rebate, np.where(previous == source, -1, previous)[:source])

    def to(self, end: int) -> Array:
        """The rows from the start to a voxel that can be reached."""
        route = [end]
        while self.previous[route[-1]] >= 0:
            route.append(self.previous[route[-1]])
        return np.array(route[::-1])


def _graph(index: Array, cost_per_mm: Array, spacing_mm: Array) -> coo_matrix:
    index = index - index.min(0) + 1
    rows = np.full(index.max(0) + 2, -1, np.int32)
    rows[tuple(index.T)] = np.arange(len(index))
    strides = np.array(rows.strides) // rows.itemsize
    neighbours = rows.ravel()[(index @ strides)[:, None] + NEIGHBOUR_STEPS @ strides]
    here, step = np.nonzero(neighbours >= 0)
    there = neighbours[here, step]
    weights = np.linalg.norm(NEIGHBOUR_STEPS * spacing_mm, axis=1)[step] * (cost_per_mm[here] + cost_per_mm[there]) / 2
    return coo_matrix((weights, (here.astype(np.int32), there)), (len(index), len(index)))
