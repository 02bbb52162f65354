"""Names for files and objects, from names that a user may have chosen."""

import re
from itertools import count

from ..anatomy.ear import Ear
from ..imaging.own_segment import OwnSegment
from ..structures import STRUCTURES

BONE_NAME = "bone"
_LONGEST_STEM = 50  # At four bytes a letter, this still fits a file system's limit.


def own_stems(ear: Ear, also_taken: tuple[str, ...] = ()) -> dict[OwnSegment, str]:
    """For each of the user's segments, one word that is safe as a file name and is no other part's, in any case."""
    taken = {name.casefold() for name in (BONE_NAME, *(each.id for each in STRUCTURES), *also_taken)}
    stems = {}
    for segment in ear.own_segments:
        word = re.sub(r"[^\w-]+", "_", segment.name)[:_LONGEST_STEM].strip("_") or "segment"
        numbered = (word if n == 1 else f"{word}_{n}" for n in count(1))
        stems[segment] = next(stem for stem in numbered if stem.casefold() not in taken)
        taken.add(stems[segment].casefold())
    return stems
