"""Enforce what is always true of an ear on the networks' probabilities, and say what had to be inferred."""

import torch

from ..atlas.atlas import Atlas
from ..doubt import Doubt
from ..imaging.geometry import Volume
from ..network.devices import CPU
from ..network.prediction import EarImage, ProbabilityMap
from ..structures import BY_LABEL, FACIAL_NERVE, INCUS, INNER_EAR, STAPES, Structure
from .canals import with_canals_closed
from .chain import joined_to_stapes
from .mending import Mended
from .nerve import traced
from .stapes import with_closed_arch

_ROOM_VOXELS = 3


def with_anatomy(
    maps: list[ProbabilityMap], image: EarImage, atlas: Atlas
) -> tuple[list[ProbabilityMap], dict[Structure, Doubt]]:
    """Each structure that is mended must come from one pass alone."""
    seen = {
        BY_LABEL[each.label]: Volume(each.values.cpu().numpy(), each.grid.index_to_mm).padded(_ROOM_VOXELS)
        for each in maps
        if BY_LABEL[each.label] in (FACIAL_NERVE, INNER_EAR, INCUS, STAPES)
    }
    mended = {}
    if nerve := seen.get(FACIAL_NERVE):
        mended[FACIAL_NERVE] = traced(nerve, nerve.having(image.hu_on(nerve.grid, CPU)[0].numpy()), atlas)
    if inner_ear := seen.get(INNER_EAR):
        mended[INNER_EAR] = with_canals_closed(inner_ear, inner_ear.having(image.hu_on(inner_ear.grid, CPU)[0].numpy()))
    if STAPES in seen:
        mended[STAPES] = with_closed_arch(seen[STAPES])
    if STAPES in seen and INCUS in seen:
        stapes = mended[STAPES]
        incus = joined_to_stapes(seen[INCUS], stapes.probability)
        mended[INCUS] = Mended(incus.probability)
        mended[STAPES] = Mended(stapes.probability, Doubt.joined([stapes.inferred, incus.inferred]))

    untouched = [each for each in maps if BY_LABEL[each.label] not in mended]
    new = [
        ProbabilityMap(structure.label, torch.from_numpy(each.probability.array), each.probability.grid, weight=1.0)
        for structure, each in mended.items()
    ]
    doubts = {structure: each.inferred for structure, each in mended.items() if each.inferred.text}
    return untouched + new, doubts
