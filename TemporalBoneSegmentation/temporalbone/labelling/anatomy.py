"""Enforce what is always true of an ear on the networks' probabilities, and say what had to be inferred."""

from dataclasses import replace

import torch

from ..atlas.atlas import Atlas
from ..imaging.geometry import Volume
from ..network.devices import CPU
from ..network.prediction import EarImage, ProbabilityMap
from ..structures import BY_LABEL, FACIAL_NERVE, STAPES, Structure
from .nerve import traced
from .stapes import with_closed_arch

_ROOM_VOXELS = 3


def with_anatomy(
    maps: list[ProbabilityMap], image: EarImage, atlas: Atlas
) -> tuple[list[ProbabilityMap], dict[Structure, str]]:
    mended_maps = []
    inferred = {}
    for seen in maps:
        structure = BY_LABEL[seen.label]
        if structure not in (FACIAL_NERVE, STAPES):
            mended_maps.append(seen)
            continue
        probability = Volume(seen.values.cpu().numpy(), seen.grid.index_to_mm).padded(_ROOM_VOXELS)
        if structure is STAPES:
            mended = with_closed_arch(probability)
        else:
            mended = traced(probability, probability.having(image.hu_on(probability.grid, CPU)[0].numpy()), atlas)
        mended_maps.append(replace(seen, values=torch.from_numpy(mended.probability.array), grid=probability.grid))
        if mended.inferred:
            inferred[structure] = mended.inferred
    return mended_maps, inferred
