"""Remove stray islands, by their volume and their distance from the rest of their structure."""

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy.spatial import KDTree

from ..imaging.geometry import Array, Volume, apply
from ..imaging.masks import indices_of, pieces_of, voxels_mm
from ..imaging.runs import Runs
from ..network.spec import IslandRuleName
from ..structures import BY_LABEL, FACIAL_NERVE, INTERNAL_AUDITORY_CANAL

_LARGEST_CELL_MM3 = 10  # A larger piece beside the nerve is not taken for a wet cell. A guess.
_AT_THE_FUNDUS_MM = 3.0  # A piece this near to the internal auditory canal is spared. A guess.
_AT_AN_END_MM = 1.8  # A piece that is nearest to this much of the nerve's end continues it. A guess.
_NERVE_PIECES = 3  # The authors' release keeps so many.


def remove_islands(labels: Volume, spare_neighbours: bool = True) -> Volume:
    """Small pieces near a large one are spared, unless the anatomy has been mended and they can only be specks."""
    array = labels.array.copy()
    boxes = Runs.of(labels.array).boxes()
    for label, box in boxes.items():
        mask = array[box] == label
        pieces, counts = pieces_of(mask)
        volumes_mm3 = counts * labels.grid.voxel_mm3
        rule = BY_LABEL[label].islands
        keep = volumes_mm3 >= rule.alone_mm3
        keep[volumes_mm3.argmax()] |= volumes_mm3.max() >= rule.least_mm3
        if spare_neighbours and rule.reach_mm and len(keep) > 1:
            index = indices_of(mask)
            points = apply(labels.crop(box).index_to_mm, index)
            owner = pieces[tuple(index.T)] - 1
            keep = _with_neighbours(points, owner, keep, rule.reach_mm + labels.grid.spacing_mm.max())
            if label == FACIAL_NERVE.label:
                canal = labels.crop(boxes.get(INTERNAL_AUDITORY_CANAL.label) or box)
                canal_mm = voxels_mm(canal.having(canal.array == INTERNAL_AUDITORY_CANAL.label))
                keep &= ~_beside_the_nerve([points[owner == n] for n in range(len(keep))], volumes_mm3, canal_mm)
        if not keep.all():
            array[box][mask] = np.where(keep[pieces[mask] - 1], label, 0)
    return labels.having(array)


def _with_neighbours(points_mm: Array, owner: Array, keep: Array, reach_mm: float) -> Array:
    keep, added = keep.copy(), keep
    while added.any() and not keep.all():
        waiting = ~keep[owner]
        near = KDTree(points_mm[added[owner]]).query(points_mm[waiting], distance_upper_bound=reach_mm)[0] < np.inf
        added = np.isin(np.arange(len(keep)), owner[waiting][near])
        keep |= added
    return keep


def _beside_the_nerve(pieces_mm: list[Array], volumes_mm3: Array, canal_mm: Array) -> Array:
    """Small pieces that lie along the side of the largest, as wet mastoid cells do, and not beyond one of its ends."""
    main = pieces_mm[volumes_mm3.argmax()]
    along = main @ np.linalg.svd(main - main.mean(0), full_matrices=False)[2][0]
    to_end = np.minimum(along - along.min(), along.max() - along)
    tree = KDTree(main)
    beside = np.zeros(len(pieces_mm), bool)
    for n in np.flatnonzero(volumes_mm3 < min(_LARGEST_CELL_MM3, volumes_mm3.max() / 4)):  # The quarter is a guess.
        # The nerve doubles back at the geniculate ganglion, so a piece near the canal's fundus is always spared.
        at_canal = np.isfinite(KDTree(pieces_mm[n]).query(canal_mm, distance_upper_bound=_AT_THE_FUNDUS_MM)[0]).any()
        beside[n] = not at_canal and np.median(to_end[tree.query(pieces_mm[n])[1]]) > _AT_AN_END_MM
    return beside


def keep_largest(labels: Volume) -> Volume:
    """Keep each label's largest piece, or the nerve's three largest. Only voxels that share a face are joined."""
    array = labels.array.copy()
    for label, box in Runs.of(array).boxes().items():
        pieces, counts = pieces_of(array[box] == label, connectivity=1)
        by_size = np.argsort(-counts, kind="stable") + 1
        kept = by_size[: _NERVE_PIECES if label == FACIAL_NERVE.label else 1]
        array[box][(pieces > 0) & ~np.isin(pieces, kept)] = 0
    return labels.having(array)


ISLAND_RULES: dict[IslandRuleName, Callable[[Volume], Volume]] = {
    "by anatomy": partial(remove_islands, spare_neighbours=False),
    "by volume": remove_islands,
    "largest": keep_largest,
}
