"""The atlas's named landmarks."""

import numpy as np
from scipy.spatial import KDTree

from ...imaging.geometry import Array
from ...structures import FACIAL_NERVE, INNER_EAR, MALLEUS, STAPES
from .alignment import Surfaces


def from_shape(ear: Surfaces) -> dict[str, Array]:
    """The five landmarks of the paper's authors, found on one ear's surfaces in the atlas frame."""
    nerve = ear[FACIAL_NERVE.label]
    stapes = ear[STAPES.label]
    return {
        "geniculate ganglion": _end(nerve, -nerve[:, 1], 1.5),
        "stylomastoid foramen": _end(nerve, -nerve[:, 2], 1.0),
        "top of malleus head": _end(ear[MALLEUS.label], ear[MALLEUS.label][:, 2], 0.3),
        "top of superior canal": _end(ear[INNER_EAR.label], ear[INNER_EAR.label][:, 2], 0.3),
        "stapes footplate": _end(stapes, -KDTree(ear[INNER_EAR.label]).query(stapes)[0], 0.4),
    }


def _end(points: Array, measure: Array, depth_mm: float) -> Array:
    return points[measure > measure.max() - depth_mm].mean(0)


def mean_of(sets: list[dict[str, Array]]) -> dict[str, Array]:
    return {name: np.mean([one[name] for one in sets], 0) for name in sets[0]}
