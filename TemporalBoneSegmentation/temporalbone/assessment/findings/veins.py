"""Where the jugular bulb and the sigmoid sinus lie, and whether bone covers the bulb."""

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.distance import pdist

from ...anatomy.ear import Ear
from ...imaging.geometry import Bounds, thin
from ...imaging.resampling import at_points
from ...structures import INTERNAL_AUDITORY_CANAL, JUGULAR_BULB, NO_BONE_HU
from ..measurements.table import METHODS
from ..names import EAR_CANAL_TO_SINUS
from .answers import FINE_MM, Answer, Threshold
from .channels import canals_middle_mm

HIGH_BULB = Threshold(
    yes_if="over",
    value=0.0,
    of_what="above the round window's lower rim",
    source="PMID 3227260",
    error=1.1,  # It covers 95 % of the errors on simulated ears.
    thickest_mm=2.0,
)
BARE_BULB = Threshold(
    yes_if="over",
    value=2.0,  # A guess.
    of_what="without bone towards the middle ear",
    source="PMID 7889701, with this project's least width",
    error=1.0,  # A guess.
    thickest_mm=FINE_MM,
)
ANTERIOR_SINUS = Threshold(
    yes_if="under",
    value=6.9,
    of_what="from the ear canal",
    source="2 SD under the mean in 10.1186/s40463-019-0324-0",
    error=1.0,  # It covers 95 % of the errors on simulated ears.
    thickest_mm=2.0,
)

_AERATED_CAVITY_HU = -450.0  # Under this, the middle ear holds air. A guess.
_DOME_MM = 0.4  # The bulb's dome is this much of its top. A guess.
_WINDOW_RADIUS_MM = 0.8  # The round window's lower rim lies this far under its centre. A guess.
_CAP_MM = np.arange(0, 2.01, 0.1)  # Bone or air must show at one of these heights, over half of the dome. A guess.
# The hypotympanum and the cavity up to the oval window are model-labelled on the atlas.
_MIDDLE_EAR = Bounds((-7.0, -6.0, -10.0), (1.0, 3.0, -1.0))
_BEYOND_THE_WALL_MM = (1.0, 2.5)  # The middle ear is read between these distances from the bulb. A guess.
_WIDER_THAN_A_SPECK_MM = 1.0  # A wider patch of soft tissue without a wall makes a no cannot tell. A guess.


def high_bulb(ear: Ear) -> Answer:
    surface_mm = ear.outlines[JUGULAR_BULB].surface_mm
    top_mm = surface_mm[surface_mm[:, 2] > surface_mm[:, 2].max() - _DOME_MM]
    dome_mm = np.r_[top_mm[:, :2].mean(0), top_mm[:, 2].max()]
    height_mm = dome_mm[2] - (ear.labyrinth.landmarks_mm["round window"][2] - _WINDOW_RADIUS_MM)
    words = f"Its dome lies {_above_or_below(height_mm)} the round window's lower rim"
    if INTERNAL_AUDITORY_CANAL in ear.outlines:
        floor_mm = canals_middle_mm(ear)[0][:, 2].min()
        words += f", and {_above_or_below(dome_mm[2] - floor_mm)} the internal canal's floor"
    answer = HIGH_BULB.answer(ear, height_mm, dome_mm, f"{words}.")
    above_hu = at_points(ear.scan.hu, top_mm[:, None] + np.outer(_CAP_MM, (0, 0, 1)))
    is_capped = ((above_hu > NO_BONE_HU) | (above_hu < _AERATED_CAVITY_HU)).any(1).mean() > 0.5
    if answer.present is False and not is_capped:
        return answer.doubted("But no bone shows above its outline, so the bulb may reach higher.")
    return answer


def _above_or_below(height_mm: float) -> str:
    return f"{abs(height_mm):.1f} mm {'above' if height_mm > 0 else 'below'}"


def bare_bulb(ear: Ear) -> Answer:
    """Each point of the middle ear that lies near the bulb is joined to it by a line, which should cross bone."""
    surface_mm = thin(ear.outlines[JUGULAR_BULB].surface_mm, 0.3)
    cavity_mm = _MIDDLE_EAR.grid(0.4).points_mm().reshape(-1, 3)
    gaps_mm, nearest = KDTree(surface_mm).query(cavity_mm)
    near = (gaps_mm > _BEYOND_THE_WALL_MM[0]) & (gaps_mm < _BEYOND_THE_WALL_MM[1])
    near &= ~ear.outlines[JUGULAR_BULB].contains(cavity_mm)
    wall_mm = surface_mm[nearest[near]]
    shares = np.linspace(-0.4, 1, 30)[:, None, None]  # Each line starts a little inside the bulb, by a guess.
    values = at_points(ear.scan.hu, wall_mm + shares * (cavity_mm[near] - wall_mm))
    no_bone = values.max(0, initial=-np.inf) < NO_BONE_HU
    bare_mm = np.unique(wall_mm[no_bone & (values[-1] < _AERATED_CAVITY_HU)], axis=0)
    width_mm = pdist(bare_mm).max(initial=0)
    place_mm = bare_mm.mean(0) if len(bare_mm) else surface_mm[nearest[gaps_mm.argmin()]]
    words = f"No bone shows between it and the middle ear's air over {width_mm:.1f} mm."
    if not width_mm:
        words = "Bone parts it from the middle ear's air."
    answer = BARE_BULB.answer(ear, width_mm, place_mm, words)
    unbounded_mm = np.unique(wall_mm[no_bone & (values.min(0, initial=np.inf) > _AERATED_CAVITY_HU)], axis=0)
    if answer.present is False and pdist(unbounded_mm).max(initial=0) > _WIDER_THAN_A_SPECK_MM:
        return answer.doubted("But soft tissue runs from it towards the middle ear, with no wall.")
    return answer


def anterior_sinus(ear: Ear) -> Answer:
    gap = METHODS[EAR_CANAL_TO_SINUS].reading(ear)
    if gap is None or gap.points_mm is None:
        return Answer(None, "The ear canal's wall was not found.")
    words = f"It lies {'under ' * gap.under}{gap.value:.1f} mm behind the ear canal."
    return ANTERIOR_SINUS.answer(ear, gap.value, gap.points_mm.mean(0), words)
