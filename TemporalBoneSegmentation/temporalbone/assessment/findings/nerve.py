"""How the facial nerve bears on the way to the two windows."""

import numpy as np

from ...anatomy.ear import Ear
from ...atlas.labyrinth import WALL, LabyrinthModel
from ...structures import FACIAL_NERVE
from ..measurements.table import METHODS
from ..names import RECESS_WIDTH
from .answers import FINE_MM, Answer, Threshold
from .middle_ear import BEYOND_THE_HEAD_MM

NARROW_RECESS = Threshold(
    yes_if="under",
    value=1.8,
    of_what="from nerve to chorda",
    source="the width of a keyhole drill, 10.3389/fsurg.2021.742219",
    error=1.3,  # It covers 95 % of the errors on simulated ears.
    worst_error=1.6,  # No error on those ears was larger, whether or not the chorda was flagged.
    thickest_mm=FINE_MM,
)
OVERHANG = Threshold(
    yes_if="over",
    value=50,
    unit="%",
    of_what="of the footplate hidden",
    source="PMID 15138426",  # This identifier is unchecked.
    error=20,  # A guess.
    thickest_mm=FINE_MM,
)

_FOOTPLATE_MM = (2.71, 1.23)  # Its length and width are those of PMID 29940679.
_AROUND_THE_WINDOW_MM = 2.0  # The footplate moves with the labyrinth's wall within this of it. A guess.
_OUTWARDS_MM = np.arange(0, 4, 0.1)  # The nerve is sought at these distances from the footplate. A guess.


def narrow_recess(ear: Ear) -> Answer:
    width = METHODS[RECESS_WIDTH].reading(ear)
    if width is None or width.points_mm is None:
        return Answer(None, "The chorda tympani is not drawn up to the round window's level.")
    words = f"It is {'under ' * width.under}{width.value:.1f} mm wide, from the nerve to the chorda."
    return NARROW_RECESS.answer(ear, width.value, width.points_mm.mean(0), words)


def overhang(ear: Ear) -> Answer:
    """The share of the footplate that the nerve hides, seen along the stapes's axis."""
    usual_mm = ear.atlas.landmarks_mm["stapes footplate"]
    mean_wall_mm = LabyrinthModel.shipped().mean_mm[WALL]
    near = np.linalg.norm(mean_wall_mm - usual_mm, axis=1) < _AROUND_THE_WINDOW_MM
    centre_mm = usual_mm + (ear.labyrinth.parts_mm[WALL] - mean_wall_mm)[near].mean(0)
    axes, _ = np.linalg.qr(np.transpose([BEYOND_THE_HEAD_MM - usual_mm, (0, 1, 0), (0, 0, 1)]))
    outwards, lengthwise, upwards = axes.T
    outwards = outwards * np.sign(outwards @ (BEYOND_THE_HEAD_MM - usual_mm))
    disc = np.stack(np.meshgrid(*[np.linspace(-0.5, 0.5, 21)] * 2), -1).reshape(-1, 2)
    footplate_mm = centre_mm + (disc[np.hypot(*disc.T) <= 0.5] * _FOOTPLATE_MM) @ [lengthwise, upwards]
    hidden = ear.outlines[FACIAL_NERVE].contains(footplate_mm[:, None] + np.outer(_OUTWARDS_MM, outwards)).any(1)
    share = hidden.mean()
    return OVERHANG.answer(ear, 100 * share, centre_mm, f"The nerve hides {share:.0%} of the footplate.")
