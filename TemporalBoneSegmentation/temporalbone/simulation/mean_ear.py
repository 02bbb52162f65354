"""Average the library's ears into the atlas."""

import numpy as np

from ..atlas.atlas import Atlas
from ..atlas.shipped import atlas_folder, places_in
from ..imaging.geometry import Grid, Volume
from ..imaging.resampling import resample, smooth
from ..structures import STRUCTURES
from . import phantom, tissue
from .library import Library, Variant

_LOW_MM = (-35, -25, -30)
_HIGH_MM = (26, 42, 22)
_MICRO_CT_MM = 0.154
_TEMPLATE_MM = 0.5
_STEP_HU = 50  # The image is rounded to this, which keeps its file small.


def micro_ct(library: Library, mean_shapes: list[Variant]) -> Volume:
    """The mean of the full ears as simulated micro-CT, each warped to the mean shape so that the result is sharp."""
    grid = Grid.over(_LOW_MM, _HIGH_MM, _MICRO_CT_MM)
    total = np.zeros(grid.shape, np.float32)
    for n, variant in enumerate(mean_shapes):
        for start in range(0, grid.shape[0], 40):
            slab = (slice(start, start + 40), slice(None), slice(None))
            drawn = phantom.draw(library, variant, grid.crop(slab), np.random.default_rng(n), strength=0)
            total[slab] += tissue.paint(drawn, tissue.typical_palette()).numpy()
    return _rounded(Volume(total / len(mean_shapes), grid.index_to_mm))


def atlas_of(library: Library, variants: list[Variant], image: Volume) -> Atlas:
    """The probabilities count how often each structure covers a voxel among the variants, rigidly aligned."""
    grid = Grid.over(_LOW_MM, _HIGH_MM, _TEMPLATE_MM)
    rng = np.random.default_rng(0)
    counts = np.zeros((len(STRUCTURES), *grid.shape), np.float32)
    for variant in variants:
        labels = phantom.draw(library, variant, grid, rng, strength=0.6).labels.numpy()
        counts += labels == np.array([structure.label for structure in STRUCTURES])[:, None, None, None]
    channels = np.round(counts * 255 / len(variants)).astype(np.uint8)
    return Atlas(
        template=_rounded(resample(smooth(image, 0.2), grid)),
        probabilities={s: Volume(c, grid.index_to_mm) for s, c in zip(STRUCTURES, channels, strict=True)},
        landmarks_mm=library.landmarks_mm,
        places=places_in(atlas_folder()),
    )


def _rounded(image: Volume) -> Volume:
    return image.having((np.round(image.array / _STEP_HU) * _STEP_HU).astype(np.int16))
