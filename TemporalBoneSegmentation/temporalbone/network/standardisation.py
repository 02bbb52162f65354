"""The paper's normalisation: histogram standardisation, then whitening. Both depend on the field of view."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from ..errors import UserError
from ..imaging.geometry import Array

PERCENTILES = (0.1, 10, 20, 30, 40, 50, 60, 70, 80, 90, 99.9)
_VOXELS_AT_ONCE = 2**20


def foreground(values: Array, seen: Array | None = None) -> Array:
    """What is above the mean, grown by two voxels and with its holes filled. Voxels out of view count for nothing."""
    mask = values > (values if seen is None else values[seen]).mean(dtype=np.float64)
    mask = ndimage.binary_dilation(mask if seen is None else mask & seen, iterations=2)
    outside, _ = ndimage.label(~np.pad(mask, 1))
    mask = outside[1:-1, 1:-1, 1:-1] != outside[0, 0, 0]
    return mask if seen is None else mask & seen


@dataclass(frozen=True, eq=False)
class Standardiser:
    """One volume's mapping: straight pieces between its percentiles, which run on beyond the first and last."""

    percentiles: Array
    targets: Array
    mean: float = 0.0
    deviation: float = 1.0

    @staticmethod
    def of(values: Array, targets: Sequence[float], seen: Array | None = None) -> "Standardiser":
        return Standardiser.for_foreground(values[foreground(values, seen)], targets)

    @staticmethod
    def for_foreground(inside: Array, targets: Sequence[float]) -> "Standardiser":
        if not inside.size:
            raise UserError("The volume holds one value only, so there is nothing to segment.")
        unwhitened = Standardiser(np.percentile(inside, PERCENTILES), np.array(targets, np.float32).astype(float))
        mapped = unwhitened(inside)
        mean = mapped.mean(dtype=np.float64)
        deviation = mapped.std(dtype=np.float64)
        return Standardiser(unwhitened.percentiles, unwhitened.targets, float(mean), max(float(deviation), 1e-5))

    def __call__(self, values: Array) -> Array:
        p = self.percentiles
        t = self.targets
        slopes = np.divide(np.diff(t), np.diff(p), out=np.zeros(len(p) - 1), where=np.diff(p) != 0)
        flat = values.reshape(-1)
        result = np.empty(values.size, np.float32)
        for start in range(0, values.size, _VOXELS_AT_ONCE):
            span = slice(start, start + _VOXELS_AT_ONCE)
            part = flat[span].astype(float)
            piece = np.searchsorted(p[1:-1], part, "right")
            result[span] = (t[piece] + slopes[piece] * (part - p[piece]) - self.mean) / self.deviation
        return result.reshape(values.shape)


def learn_targets(volumes_percentiles: Iterable[Array]) -> tuple[float, ...]:
    """The mean of the training volumes' percentiles, each scaled to run from 0 to 100."""
    scaled = [100 * (p - p[0]) / (p[-1] - p[0]) for p in volumes_percentiles]
    return tuple(np.mean(scaled, 0).tolist())
