"""Whole healthy ears, simulated or real, in the atlas frame. Lesions are painted into them."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy import ndimage

from ..anatomy.spaces import APEX_X_MM
from ..imaging.geometry import Array, Grid, Volume
from ..imaging.resampling import inside, resample, smooth
from ..structures import EAR_CANAL, OSSICLES
from ..support.files import replacing
from . import codes, tissue, variation
from .library import Library, Variant
from .phantom import Phantom, draw

GRID = Grid.over((-35, -19, -27), (19, 35, 19), 0.25, multiple=8)
WHOLE_SHARE = 255  # A share of air is stored as a byte.

_SEPTUM_HU = 1500.0  # In a real scan, a voxel among the cells is taken as a mixture of air and bone of this value.
_SURELY_AIR_HU = -150.0  # A real voxel under this holds some air. A guess.


@dataclass(frozen=True, eq=False)
class HealthyEar:
    """The three volumes are on one grid."""

    hu: Volume
    air: Volume
    """The share of each voxel that is the air of the ear canal, the middle ear or a cell."""
    labels: Volume
    blur_mm: float = 0.0
    """A real scan is this blurred already. A simulated ear has yet to be scanned."""
    has_spaces: bool = True
    """A specimen's spaces are cut open or wet, so they are not labelled."""

    def save(self, path: Path) -> None:
        with replacing(path) as temporary, temporary.open("wb") as file:
            arrays = {"hu": self.hu.array.round().astype(np.int16), "air": self.air.array, "labels": self.labels.array}
            np.savez(file, **arrays, grid=self.hu.index_to_mm, blur_mm=self.blur_mm, has_spaces=self.has_spaces)  # type: ignore[arg-type]

    @staticmethod
    def load(path: Path) -> "HealthyEar":
        with np.load(path) as data:
            hu, air, labels = (Volume(data[name], data["grid"]) for name in ("hu", "air", "labels"))
            return HealthyEar(hu, air, labels, float(data["blur_mm"]), bool(data["has_spaces"]))


def healthy_phantom(library: Library, variant: Variant, rng: np.random.Generator) -> Phantom:
    drawn = draw(library, variant, GRID, rng, strength=0.7)
    return variation.edited(drawn, variation.NORMAL + variation.LOOKALIKES, rng)


def simulated(drawn: Phantom, rng: np.random.Generator) -> HealthyEar:
    hu = Volume(tissue.paint_healthily(drawn, rng).numpy(), GRID.index_to_mm)
    labels = hu.having(drawn.labels.numpy().astype(np.uint8))
    in_a_space = (drawn.made_of(*codes.SPACES) | drawn.mask(EAR_CANAL)).numpy()
    air = np.where(drawn.made_of(codes.MEASURED), _air_in_a_scan(hu, labels, 2.4), in_a_space & (hu.array < -500))
    return HealthyEar(hu, _stored(air), labels)


def real(hu: Volume, labels: Volume, slice_mm: float, has_spaces: bool = True) -> HealthyEar:
    """The scan and its labels are given in the atlas frame. Beyond the scan, the ear is padded with air."""
    seen = inside(hu.grid, GRID).numpy()
    hu = resample(hu, GRID)
    labels = resample(labels, GRID, "nearest", "zeros")
    air = _air_in_a_scan(hu, labels, 3 * slice_mm - 0.6) * seen * has_spaces
    hu = hu.having(np.where(seen, hu.array, tissue.AIR_HU))
    return HealthyEar(hu, _stored(air), labels, 0.45 * slice_mm, has_spaces)


def _stored(air: Array) -> Volume:
    lateral = GRID.box_around([(APEX_X_MM, 0, 0)])[2].start > np.arange(GRID.shape[2])
    return Volume((air * lateral * WHOLE_SHARE).round().astype(np.uint8), GRID.index_to_mm)


def _air_in_a_scan(hu: Volume, labels: Volume, reach_mm: float) -> Array:
    """Model-label the air by partial volume, within reach of a voxel that surely holds some."""
    ear_canal = _near(labels.having(labels.array == EAR_CANAL.label), 0.8)
    pieces, _ = ndimage.label((hu.array < _SURELY_AIR_HU) & ~ear_canal)
    enclosed = (pieces > 0) & ~np.isin(pieces, pieces[..., 0])
    soft = ~np.isin(labels.array, [0, EAR_CANAL.label, *(each.label for each in OSSICLES)])
    among_cells = _near(hu.having(enclosed), reach_mm) & ~_near(labels.having(soft), 0.4)
    beside_hu = np.where(ear_canal, tissue.SOFT_HU, _SEPTUM_HU)
    return ((beside_hu - hu.array) / (beside_hu - tissue.AIR_HU)).clip(0, 1) * (among_cells | ear_canal)


def _near(mask: Volume, distance_mm: float) -> Array:
    return smooth(mask, 0.62 * distance_mm).array > 0.05
