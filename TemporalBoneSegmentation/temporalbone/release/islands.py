"""The island rule of the authors' release."""

import numpy as np

from ..imaging.geometry import Volume
from ..imaging.masks import pieces_of
from ..imaging.runs import Runs
from ..structures import FACIAL_NERVE

_NERVE_PIECES = 3


def keep_largest(labels: Volume) -> Volume:
    """Each label's largest piece, by faces, or the nerve's three largest."""
    array = labels.array.copy()
    for label, box in Runs.of(array).boxes().items():
        pieces, counts = pieces_of(array[box] == label, connectivity=1)
        by_size = np.argsort(-counts, kind="stable") + 1
        kept = by_size[: _NERVE_PIECES if label == FACIAL_NERVE.label else 1]
        array[box][(pieces > 0) & ~np.isin(pieces, kept)] = 0
    return labels.having(array)
