"""Remove stray islands, by their volume and their distance from the rest of their structure."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree
from skimage import measure

from ..geometry import Array, Volume, apply
from ..structures import CANAL, CAROTID, EAR_CANAL, INCUS, INNER_EAR, MALLEUS, NERVE, SINUS, STAPES


@dataclass(frozen=True)
class Rule:
    alone_mm3: float
    """A piece this large stays wherever it is."""
    reach_mm: float = 0.0
    """A smaller piece stays if it is this near to one that stays: a link of a broken nerve or canal."""
    least_mm3: float = 0.0
    """The largest piece stays too, if it has this much."""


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
    array = labels.array.copy()
    for label, box in enumerate(ndimage.find_objects(array), 1):
        if box is not None:
            pieces, counts = pieces_of(array[box] == label)
            keep = _kept(Volume(pieces, labels.index_to_mm), counts * labels.grid.voxel_mm3, RULES[label])
            if not keep.all():
                array[box][np.r_[False, ~keep][pieces]] = 0
    return labels.having(array)


def _kept(pieces: Volume, volumes_mm3: Array, rule: Rule) -> Array:
    keep = volumes_mm3 >= rule.alone_mm3
    keep[volumes_mm3.argmax()] |= volumes_mm3.max() >= rule.least_mm3
    if keep.all() or not rule.reach_mm:
        return keep
    index = np.argwhere(pieces.array)
    points, owner = apply(pieces.index_to_mm, index), pieces.array[tuple(index.T)] - 1
    reach, added = rule.reach_mm + pieces.grid.spacing_mm.max(), keep.copy()
    while added.any() and not keep.all():
        waiting = ~keep[owner]
        near = KDTree(points[added[owner]]).query(points[waiting], distance_upper_bound=reach)[0] < np.inf
        added = np.isin(np.arange(len(keep)), owner[waiting][near])
        keep |= added
    return keep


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
