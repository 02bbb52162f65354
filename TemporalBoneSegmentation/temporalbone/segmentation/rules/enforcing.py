"""Enforce what is always true of an ear on the networks' probabilities, and say what had to be inferred."""

import torch

from ...anatomy.doubt import Doubt
from ...anatomy.ear import Ear
from ...imaging.geometry import Volume
from ...network.devices import CPU
from ...structures import (
    BY_LABEL,
    CAROTID,
    CHORDA_TYMPANI,
    FACIAL_NERVE,
    INCUS,
    INNER_EAR,
    JUGULAR_BULB,
    STAPES,
    Structure,
)
from ..prediction import EarImage, ProbabilityMap
from .canals import with_canals_closed
from .chain import joined_to_stapes
from .chorda import traced_chorda
from .mending import Mended
from .nerve import traced
from .stapes import with_closed_arch
from .vessels import WALL_REACH_VOXELS, bulb_to_its_wall, carotid_between_its_ends

_ROOM_VOXELS = 3  # A rule may draw this far beyond the box in which the network saw the structure.


def with_anatomy(
    maps: list[ProbabilityMap], ear: Ear, ends_the_carotid: bool
) -> tuple[list[ProbabilityMap], dict[Structure, Doubt]]:
    """Each structure that is mended must come from one pass alone. `ear` has the labels that are there already."""
    by_structure = {BY_LABEL[each.label]: each for each in maps}
    calibration = ear.scan.calibration
    image = EarImage(ear.scan.in_atlas, calibration.gain, calibration.offset)

    def seen(structure: Structure, room_voxels: int = _ROOM_VOXELS) -> Volume | None:
        found = by_structure.get(structure)
        return Volume(found.values.cpu().numpy(), found.grid.index_to_mm).padded(room_voxels) if found else None

    def hu_under(probability: Volume) -> Volume:
        return probability.having(image.hu_on(probability.grid, CPU)[0].numpy())

    mended = {}
    if nerve := seen(FACIAL_NERVE):
        mended[FACIAL_NERVE] = traced(nerve, hu_under(nerve), ear.atlas)
    if inner_ear := seen(INNER_EAR):
        mended[INNER_EAR] = with_canals_closed(inner_ear, hu_under(inner_ear))
    if stapes := seen(STAPES):
        mended[STAPES] = arch = with_closed_arch(stapes)
        if incus := seen(INCUS):
            joined = joined_to_stapes(incus, arch.probability)
            mended[INCUS] = Mended(joined.probability)
            mended[STAPES] = Mended(arch.probability, Doubt.joined([arch.inferred, joined.inferred]))
    if ends_the_carotid and (carotid := seen(CAROTID, 0)):
        mended[CAROTID] = carotid_between_its_ends(carotid)
    if bulb := seen(JUGULAR_BULB, WALL_REACH_VOXELS):
        mended[JUGULAR_BULB] = bulb_to_its_wall(bulb, hu_under(bulb))
    if (chorda := seen(CHORDA_TYMPANI, 0)) and FACIAL_NERVE in ear.outlines:
        line = traced_chorda(chorda, ear.scan.hu, ear.outlines[FACIAL_NERVE].surface_mm)
        if line:
            mended[CHORDA_TYMPANI] = line

    # The chorda is drawn as its traced line, or not at all.
    untouched = [each for each in maps if BY_LABEL[each.label] not in (*mended, CHORDA_TYMPANI)]
    new = [
        ProbabilityMap(structure.label, torch.from_numpy(each.probability.array), each.probability.grid, weight=1.0)
        for structure, each in mended.items()
    ]
    return untouched + new, {structure: each.inferred for structure, each in mended.items() if each.inferred.text}
