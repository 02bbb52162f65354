"""One drawn structure, in the forms that its checks and measurements ask for."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import ndimage

from ..imaging.geometry import Array, Volume, apply
from ..imaging.masks import indices_of, pieces_of, split_labels, surface_mm, voxels_mm

AXES = np.vstack([np.eye(3), -np.eye(3)])
_MOST_SAMPLES = 6000  # So many points stand for a structure, which keeps its checks fast. A guess.


@dataclass(frozen=True, eq=False)
class Outline:
    mask: Volume

    @cached_property
    def _pieces(self) -> tuple[Array, Array]:
        """The mask of the largest piece, and each piece's count. The numbered pieces would take four times the room."""
        pieces, counts = pieces_of(self.mask.array)
        return self.mask.array if len(counts) == 1 else pieces == counts.argmax() + 1, counts

    @property
    def counts(self) -> Array:
        """The number of voxels in each piece."""
        return self._pieces[1]

    @cached_property
    def body(self) -> Volume:
        """The largest piece. Measurements are taken on it, so that none starts from a speck."""
        if len(self.counts) == 1:
            return self.mask
        return split_labels(self.mask.having(self._pieces[0]))[1]

    @cached_property
    def apart_mm(self) -> Array:
        """The voxels of the other pieces."""
        return apply(self.mask.index_to_mm, indices_of(self.mask.array & ~self._pieces[0]))

    @cached_property
    def surface_mm(self) -> Array:
        """The surface of the largest piece."""
        return surface_mm(self.body)

    @property
    def whole_surface_mm(self) -> Array:
        """The surface of every piece, since a drill must miss them all."""
        return self.surface_mm if len(self.counts) == 1 else surface_mm(self.mask)

    @cached_property
    def samples_mm(self) -> Array:
        """Some thousands of its voxels, evenly chosen from all pieces."""
        return apply(self.mask.index_to_mm, some_of(indices_of(self.mask.array)))

    @cached_property
    def middle_mm(self) -> Array:
        return most_central(voxels_mm(self.mask))

    def contains(self, points_mm: Array) -> Array:
        index = np.moveaxis(apply(self.mask.grid.mm_to_index, points_mm), -1, 0)
        return ndimage.map_coordinates(self.mask.array, index, order=0, mode="grid-constant")

    def core_mm(self, depth_mm: float) -> Array:
        """The samples that lie so deep within it along every axis."""
        return self.samples_mm[self.contains(self.samples_mm[:, None] + depth_mm * AXES).all(1)]


def most_central(points_mm: Array) -> Array:
    """The point that is nearest to their mean. Unlike the median, the mean leaves no tie between voxels."""
    return np.array(points_mm[np.linalg.norm(points_mm - points_mm.mean(0), axis=1).argmin()])


def some_of(rows: Array) -> Array:
    return rows[:: len(rows) // _MOST_SAMPLES + 1]
