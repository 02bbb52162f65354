"""Does a normal ear have the shape that it should?"""

from collections.abc import Iterator

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from temporalbone.anatomy.ear import Ear
from temporalbone.imaging.geometry import Array, apply
from temporalbone.imaging.masks import pieces_of
from temporalbone.structures import FACIAL_NERVE, INCUS, INNER_EAR, INTERNAL_AUDITORY_CANAL, MALLEUS, STAPES, Structure

_TOUCHING_MM = 0.5
# A point inside each semicircular canal's loop, in the atlas frame, and the normal of the loop's plane.
_LOOPS = {
    "superior": ((-1.6, 1.6, 4.9), (0.78, -0.62, 0.1)),
    "lateral": ((-3.6, 3.0, 1.0), (0.05, 0.2, 0.98)),
    "posterior": ((-1.6, 5.8, 0.0), (0.65, 0.74, 0.17)),
}


def shape_faults(ear: Ear) -> Iterator[str]:
    if len(pieces_of(ear.labels.array == FACIAL_NERVE.label)[1]) != 1:
        yield "the nerve is not one piece"
    foramen_mm = ear.lps_mm(ear.atlas.landmarks_mm["stylomastoid foramen"])
    if np.linalg.norm(_points(ear, FACIAL_NERVE) - foramen_mm, axis=1).min() > 4:
        yield "the nerve stops short of the stylomastoid foramen"
    for a, b in ((FACIAL_NERVE, INTERNAL_AUDITORY_CANAL), (MALLEUS, INCUS), (INCUS, STAPES), (STAPES, INNER_EAR)):
        p, q = _points(ear, a), _points(ear, b)
        if not len(p) or not len(q) or KDTree(q).query(p)[0].min() > _TOUCHING_MM:
            yield f"{a.name} and {b.name} do not touch"
    labyrinth = apply(np.linalg.inv(ear.atlas_to_patient), _points(ear, INNER_EAR))
    for name, (centre, normal) in _LOOPS.items():
        if not _encircles(labyrinth - centre, np.array(normal)):
            yield f"the {name} canal is open"


def _points(ear: Ear, structure: Structure) -> Array:
    return apply(ear.labels.index_to_mm, np.argwhere(ear.labels.array == structure.label))


def _encircles(points_mm: Array, normal: Array) -> bool:
    """Seen along the normal, do the points near the plane enclose a hole of at least 4 mm²?"""
    near = points_mm[np.abs(points_mm @ normal) < 1.9]
    flat = near @ np.linalg.svd(normal[None])[2][1:].T
    image = np.histogram2d(*flat.T, bins=np.arange(-7, 7, 0.25))[0] > 0
    holes, _ = ndimage.label(ndimage.binary_fill_holes(image) & ~image)
    return bool(np.bincount(holes.ravel())[1:].max(initial=0) * 0.25**2 >= 4)
