"""How close a segmentation is to the truth."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from ...imaging.geometry import Array, Volume, apply
from ...imaging.resampling import resample


@dataclass(frozen=True)
class Score:
    dice: float
    jaccard: float
    hausdorff95_mm: float
    """The larger of the two directed 95th percentiles, between surface voxels. It is infinite if nothing was drawn."""
    mean_surface_mm: float
    """The larger of the two directed means."""


def scores(predicted: Volume, truth: Volume) -> dict[int, Score]:
    """A score for each label of the truth, on the truth's grid."""
    drawn = resample(predicted, truth.grid, "nearest", "zeros").array
    result = {}
    for label in np.flatnonzero(np.bincount(truth.array.ravel())[1:]) + 1:
        a, b = drawn == label, truth.array == label
        box = ndimage.find_objects((a | b).view(np.uint8))[0]
        a = a[box]
        b = b[box]
        to_mm = truth.crop(box).index_to_mm
        both = (a & b).sum()
        distances = _distances_mm(a, b, to_mm) if a.any() else (np.inf, np.inf)
        result[int(label)] = Score(float(2 * both / (a.sum() + b.sum())), float(both / (a | b).sum()), *distances)
    return result


def _distances_mm(a: Array, b: Array, index_to_mm: Array) -> tuple[float, float]:
    p, q = (apply(index_to_mm, np.argwhere(mask & ~ndimage.binary_erosion(mask))) for mask in (a, b))
    directed = [KDTree(x).query(y)[0] for x, y in ((p, q), (q, p))]
    return float(max(np.percentile(each, 95) for each in directed)), float(max(each.mean() for each in directed))
