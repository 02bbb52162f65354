"""Remove stray islands, by their volume and their distance from the rest of their structure."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree
from skimage import measure

from ..geometry import Array, Volume, apply
from ..measuring.surfaces import indices_of
from ..structures import CANAL, CAROTID, EAR_CANAL, INCUS, INNER_EAR, MALLEUS, NERVE, SINUS, STAPES


@dataclass(frozen=True)
class Rule:
    alone_mm3: float
    """A piece this large stays wherever it is."""
    reach_mm: float = 0.0
    """A smaller piece stays if it is this near to one that stays: a link of a broken nerve or canal."""
    least_mm3: float = 0.0
    """The largest piece stays too, if it has this much."""


_LARGEST_CELL_MM3 = 10
RULES = {
    SINUS.label: Rule(300, least_mm3=20),
    NERVE.label: Rule(2, reach_mm=2.5, least_mm3=0.3),
    INNER_EAR.label: Rule(4, reach_mm=2.5, least_mm3=1),
    MALLEUS.label: Rule(1.5, reach_mm=1.5, least_mm3=0.5),
    INCUS.label: Rule(1.5, reach_mm=1.5, least_mm3=0.5),
    STAPES.label: Rule(0.2, reach_mm=2.0),
    CAROTID.label: Rule(100, least_mm3=10),
    CANAL.label: Rule(30, least_mm3=3),
    EAR_CANAL.label: Rule(100, least_mm3=10),
}


def pieces_of(mask: Array, connectivity: int = 3) -> tuple[Array, Array]:
    """Number the pieces from 1; by default they may touch at a corner. Returns the numbers and their voxel counts."""
    pieces = measure.label(mask, connectivity=connectivity)
    return pieces, np.bincount(pieces[mask])[1:]


def remove_islands(labels: Volume) -> Volume:
    array, boxes = labels.array.copy(), dict(enumerate(ndimage.find_objects(labels.array), 1))
    for label, box in boxes.items():
        if box is None:
            continue
        pieces, counts = pieces_of(array[box] == label)
        volumes_mm3, rule = counts * labels.grid.voxel_mm3, RULES[label]
        keep = volumes_mm3 >= rule.alone_mm3
        keep[volumes_mm3.argmax()] |= volumes_mm3.max() >= rule.least_mm3
        if rule.reach_mm and len(keep) > 1:
            index = indices_of(pieces)
            points, owner = apply(labels.crop(box).index_to_mm, index), pieces[tuple(index.T)] - 1
            keep = _with_neighbours(points, owner, keep, rule.reach_mm + labels.grid.spacing_mm.max())
            if label == NERVE.label:
                canal = labels.crop(boxes.get(CANAL.label) or box)
                canal_mm = apply(canal.index_to_mm, indices_of(canal.array == CANAL.label))
                keep &= ~_beside_the_nerve([points[owner == n] for n in range(len(keep))], volumes_mm3, canal_mm)
        if not keep.all():
            array[box][np.r_[False, ~keep][pieces]] = 0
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
    to_end, tree, beside = (
        np.minimum(along - along.min(), along.max() - along),
        KDTree(main),
        np.zeros(len(pieces_mm), bool),
    )
    for n in np.flatnonzero(volumes_mm3 < min(_LARGEST_CELL_MM3, volumes_mm3.max() / 4)):
        # The nerve doubles back at the geniculate ganglion, so a piece near the canal's fundus is always spared.
        at_canal = len(canal_mm) and KDTree(pieces_mm[n]).query(canal_mm, distance_upper_bound=3.0)[0].min() < np.inf
        beside[n] = not at_canal and np.median(to_end[tree.query(pieces_mm[n])[1]]) > 1.8
    return beside


def keep_largest(labels: Volume) -> Volume:
    """The rule of the authors' release: each label's largest piece, by faces, or the nerve's three largest."""
    array = labels.array.copy()
    for label, box in enumerate(ndimage.find_objects(array), 1):
        if box is not None:
            pieces = measure.label(array[box] == label, connectivity=1)
            by_size = np.argsort(-np.bincount(pieces[pieces > 0])[1:], kind="stable") + 1
            array[box][(pieces > 0) & ~np.isin(pieces, by_size[: 3 if label == NERVE.label else 1])] = 0
    return labels.having(array)


ISLAND_RULES = {"by volume": remove_islands, "largest": keep_largest}
