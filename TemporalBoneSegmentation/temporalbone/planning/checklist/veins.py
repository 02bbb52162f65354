"""Where the jugular bulb and the sigmoid sinus lie, and whether bone covers the bulb."""

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.distance import pdist

from ...ear import Ear, Finding
from ...findings.view import EarView
from ...imaging.geometry import Bounds, apply, thin
from ...imaging.resampling import at_points
from ...structures import INTERNAL_AUDITORY_CANAL, JUGULAR_BULB
from .answers import Threshold, doubted
from .channels import canals_middle_mm

HIGH_BULB = Threshold(yes_if="over", value=0.0, error=1.1, thickest_mm=2.0)
BARE_BULB = Threshold(yes_if="over", value=2.0, error=1.0, thickest_mm=0.8)
ANTERIOR_SINUS = Threshold(yes_if="under", value=6.9, error=1.0, thickest_mm=2.0)

NO_BONE_HU = 200.0
"""Soft tissue stays under this, for all its noise."""
_AIR_HU = -450.0
_DOME_MM = 0.4
_WINDOW_RADIUS_MM = 0.8
_CAP_MM = np.arange(0, 2.01, 0.1)
_MIDDLE_EAR = Bounds((-7.0, -6.0, -10.0), (1.0, 3.0, -1.0))
"""The hypotympanum and the cavity up to the oval window, model-labelled on the atlas."""
_BEYOND_THE_WALL_MM = (1.0, 2.5)
_WIDER_THAN_A_SPECK_MM = 1.0


def high_bulb(view: EarView, ear: Ear) -> Finding:
    surface_mm = view.outlines[JUGULAR_BULB].surface_mm
    top_mm = surface_mm[surface_mm[:, 2] > surface_mm[:, 2].max() - _DOME_MM]
    dome_mm = np.r_[top_mm[:, :2].mean(0), top_mm[:, 2].max()]
    height_mm = dome_mm[2] - (view.labyrinth.landmarks_mm["round window"][2] - _WINDOW_RADIUS_MM)
    words = f"Its dome lies {_above_or_below(height_mm)} the round window's lower rim"
    if INTERNAL_AUDITORY_CANAL in view.outlines:
        words += (
            f", and {_above_or_below(dome_mm[2] - canals_middle_mm(view)[0][:, 2].min())} the internal canal's floor"
        )
    finding = HIGH_BULB.answer(view, height_mm, dome_mm, f"{words}.")
    above_hu = at_points(view.survey.hu, top_mm[:, None] + np.outer(_CAP_MM, (0, 0, 1)))
    is_capped = ((above_hu > NO_BONE_HU) | (above_hu < _AIR_HU)).any(1).mean() > 0.5
    if finding.present is False and not is_capped:
        return doubted(finding, "But no bone shows above its outline, so the bulb may reach higher.")
    return finding


def _above_or_below(height_mm: float) -> str:
    return f"{abs(height_mm):.1f} mm {'above' if height_mm > 0 else 'below'}"


def bare_bulb(view: EarView, ear: Ear) -> Finding:
    """Each point of the middle ear that lies near the bulb is joined to it by a line, which should cross bone."""
    surface_mm = thin(view.outlines[JUGULAR_BULB].surface_mm, 0.3)
    cavity_mm = _MIDDLE_EAR.grid(0.4).points_mm().reshape(-1, 3)
    gaps_mm, nearest = KDTree(surface_mm).query(cavity_mm)
    near = (gaps_mm > _BEYOND_THE_WALL_MM[0]) & (gaps_mm < _BEYOND_THE_WALL_MM[1])
    near &= ~view.outlines[JUGULAR_BULB].contains(cavity_mm)
    wall_mm = surface_mm[nearest[near]]
    shares = np.linspace(-0.4, 1, 30)[:, None, None]
    values = at_points(view.survey.hu, wall_mm + shares * (cavity_mm[near] - wall_mm))
    no_bone = values.max(0, initial=-np.inf) < NO_BONE_HU
    bare_mm = np.unique(wall_mm[no_bone & (values[-1] < _AIR_HU)], axis=0)
    width_mm = pdist(bare_mm).max(initial=0)
    place_mm = bare_mm.mean(0) if len(bare_mm) else surface_mm[nearest[gaps_mm.argmin()]]
    words = f"No bone shows between it and the middle ear's air over {width_mm:.1f} mm."
    finding = BARE_BULB.answer(
        view, width_mm, place_mm, words if width_mm else "Bone parts it from the middle ear's air."
    )
    unbounded_mm = np.unique(wall_mm[no_bone & (values.min(0, initial=np.inf) > _AIR_HU)], axis=0)
    if finding.present is False and pdist(unbounded_mm).max(initial=0) > _WIDER_THAN_A_SPECK_MM:
        return doubted(finding, "But soft tissue runs from it towards the middle ear, with no wall.")
    return finding


def anterior_sinus(view: EarView, ear: Ear) -> Finding:
    gap = ear.measurements["ear canal to sigmoid sinus"]
    if gap.value is None or gap.markup is None:
        return Finding(None, "The ear canal's wall was not found.")
    place_mm = apply(view.survey.patient_to_atlas, gap.markup.points_lps_mm).mean(0)
    finding = ANTERIOR_SINUS.answer(view, gap.value, place_mm, f"It lies {gap.value:.1f} mm behind the ear canal.")
    if finding.present is False and gap.status != "good" and gap.value <= (gap.normal_range or (0, 0))[1]:
        return doubted(finding, f"But {gap.reason}.")
    return finding
