"""How the facial nerve bears on the way to the two windows."""

import numpy as np

from ...atlas.labyrinth import WALL, LabyrinthModel
from ...ear import Ear, Finding
from ...findings.checklist.middle_ear import BEYOND_THE_HEAD_MM
from ...findings.view import EarView
from ...imaging.geometry import apply
from ...structures import FACIAL_NERVE
from .answers import Threshold

NARROW_RECESS = Threshold(yes_if="under", value=1.8, error=1.3, thickest_mm=0.8)
OVERHANG = Threshold(yes_if="over", value=50, error=20, unit="%", thickest_mm=0.8)

_FOOTPLATE_MM = (2.71, 1.23)
"""PMID 29940679"""
_AROUND_THE_WINDOW_MM = 2.0
_OUTWARDS_MM = np.arange(0, 4, 0.1)


def narrow_recess(view: EarView, ear: Ear) -> Finding:
    width = ear.measurements["facial recess width"]
    if width.value is None or width.markup is None:
        return Finding(None, "The chorda tympani is not drawn up to the round window's level.")
    place_mm = apply(view.survey.patient_to_atlas, width.markup.points_lps_mm).mean(0)
    words = f"It is {'under ' * width.under}{width.value:.1f} mm wide, from the nerve to the chorda."
    return NARROW_RECESS.answer(view, width.value, place_mm, words)


def overhang(view: EarView, ear: Ear) -> Finding:
    """The share of the footplate that the nerve hides, seen along the stapes's axis."""
    usual_mm = view.atlas.landmarks_mm["stapes footplate"]
    mean_wall_mm = LabyrinthModel.shipped().mean_mm[WALL]
    near = np.linalg.norm(mean_wall_mm - usual_mm, axis=1) < _AROUND_THE_WINDOW_MM
    centre_mm = usual_mm + (view.labyrinth.parts_mm[WALL] - mean_wall_mm)[near].mean(0)
    outwards, lengthwise, upwards = np.linalg.qr(np.transpose([BEYOND_THE_HEAD_MM - usual_mm, (0, 1, 0), (0, 0, 1)]))[
        0
    ].T
    outwards = outwards * np.sign(outwards @ (BEYOND_THE_HEAD_MM - usual_mm))
    disc = np.stack(np.meshgrid(*[np.linspace(-0.5, 0.5, 21)] * 2), -1).reshape(-1, 2)
    footplate_mm = centre_mm + (disc[np.hypot(*disc.T) <= 0.5] * _FOOTPLATE_MM) @ [lengthwise, upwards]
    hidden = view.outlines[FACIAL_NERVE].contains(footplate_mm[:, None] + np.outer(_OUTWARDS_MM, outwards)).any(1)
    return OVERHANG.answer(
        view, 100 * hidden.mean(), centre_mm, f"The nerve hides {hidden.mean():.0%} of the footplate."
    )
