"""A segmentation as Slicer holds it: label volumes in layers, and a list of the segments that lie in them."""

from dataclasses import dataclass, replace
from itertools import count

import numpy as np

from ..imaging.geometry import Array, Grid, Volume, affine, apply
from ..imaging.masks import split_labels

SMOOTHING = 0.2  # This is Slicer's smoothing factor. Its default of 0.5 would shrink the stapes's crura away.


@dataclass(frozen=True, kw_only=True)
class SegmentEntry:
    """What a `.seg.nrrd` header says of one segment."""

    id: str
    name: str
    colour: tuple[float, ...]
    value: int
    layer: int = 0
    tags: str = ""
    """They are in Slicer's form, `name:value|` for each."""
    name_is_automatic: bool = False
    colour_is_automatic: bool = False


@dataclass(frozen=True, eq=False)
class Layers:
    grid: Grid
    volumes: list[Volume]
    """Each layer has one. It is a box of the grid's voxels, and the rest of the layer is background."""
    entries: list[SegmentEntry]
    conversion: str = f"Smoothing factor|{SMOOTHING}|&"
    """Slicer's settings for surfaces, in its own form, without the reference geometry."""

    @staticmethod
    def around(grid: Grid, volumes: list[Volume], entries: list[SegmentEntry], conversion: str) -> "Layers":
        """The grid grows by whole voxels until it holds the volumes, which must lie on its lattice."""
        boxes = [tuple(slice(0, size) for size in grid.shape), *(box_in(grid, volume.grid) for volume in volumes)]
        low = np.min([[span.start for span in box] for box in boxes], 0)
        high = np.max([[span.stop for span in box] for box in boxes], 0)
        grown = Grid(tuple((high - low).tolist()), grid.index_to_mm @ affine(None, low))
        return Layers(grown, volumes, entries, conversion)

    def joined(self, other: "Layers") -> "Layers":
        """Add the segments of another segmentation on the same lattice, in layers of their own."""
        entries = [replace(entry, layer=entry.layer + len(self.volumes)) for entry in other.entries]
        return Layers.around(self.grid, self.volumes + other.volumes, self.entries + entries, self.conversion)

    def collapsed(self) -> "Layers":
        """Put each segment in the first layer that has room for it. It keeps its value there, if that is free."""
        if len(self.volumes) < 2:
            return self
        masks = [split_labels(volume) for volume in self.volumes]
        kind = np.min_scalar_type(max(len(self.entries), *(entry.value for entry in self.entries)))
        arrays = [np.zeros(self.grid.shape, kind)]
        entries: list[SegmentEntry] = []
        for entry in self.entries:
            mask = masks[entry.layer].get(entry.value)
            layer = next((n for n, array in enumerate(arrays) if self._has_room(array, mask)), len(arrays))
            if layer == len(arrays):
                arrays.append(np.zeros(self.grid.shape, kind))
            taken = {other.value for other in entries if other.layer == layer}
            value = entry.value if entry.value not in taken else next(n for n in count(1) if n not in taken)
            if mask:
                arrays[layer][box_in(self.grid, mask.grid)][mask.array] = value
            entries.append(replace(entry, layer=layer, value=value))
        return Layers(self.grid, [Volume(array, self.grid.index_to_mm) for array in arrays], entries, self.conversion)

    def _has_room(self, layer: Array, mask: Volume | None) -> bool:
        return mask is None or not layer[box_in(self.grid, mask.grid)][mask.array].any()


def box_in(grid: Grid, part: Grid) -> tuple[slice, ...]:
    """Where a grid on the same lattice lies, in the indices of `grid`."""
    start = np.rint(apply(grid.mm_to_index, part.index_to_mm[:3, 3])).astype(int)
    return tuple(slice(first, first + size) for first, size in zip(start.tolist(), part.shape, strict=True))
