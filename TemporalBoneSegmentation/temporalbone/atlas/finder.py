"""Find each ear of a scan, and its side, from the image alone."""

from dataclasses import dataclass

import numpy as np
import torch

from ..errors import UserError
from ..imaging.geometry import Volume, apply
from ..imaging.resampling import positions, smooth
from ..scans.reduction import value_range
from ..structures import SIDES, Side
from .atlas import Atlas
from .pose import Pose
from .registration import FINE, ROUGH, SOFT_TISSUE_HU, Registration
from .search import UPRIGHT_DEGREES, Search

# Set between what `Registration.judge` gives: normal ears 0.7, drilled or sclerotic 0.55, other bone about 0.4.
LEAST_FIT = 0.5
SIDE_MARGIN = 0.12  # The fit of one side must beat the other's by this much. A guess.
_LEAST_ROUGH_FIT = 0.55  # A place that correlates less at 2 mm is given up. A guess.
_SAME_EAR_MM = 35  # A place this near to an ear that was found is that ear again. A guess.
_FIT_PER_SHARE_OUT_OF_VIEW = 0.4  # The less of a labyrinth is in view, the more easily other bone matches. A guess.
_SOFT_TISSUE_LEVEL = 0.3  # Soft tissue lies this share of the way from a scan's air to its densest bone. A guess.
_SCLEROTIC_BONE_HU = 1300  # A guess.


@dataclass(frozen=True, kw_only=True)
class _Attempt:
    solid_mastoid: bool = False
    without_air: bool = False
    """Air counts as soft tissue, so that an otic capsule with cells or padding all round it still matches."""
    limit_degrees: float = UPRIGHT_DEGREES
    places_tried: int = 30000
    """So many of the densest voxels are tried as the ear's centre. A guess."""


_ATTEMPTS = (
    _Attempt(),
    _Attempt(solid_mastoid=True),
    _Attempt(limit_degrees=180, places_tried=8000),
    _Attempt(without_air=True),
)


def find_ears(scan: Volume, atlas: Atlas, device: torch.device) -> dict[Side, Pose]:
    """The ears of a head that lies roughly straight or, if there are none, of one that lies any way."""
    limits = value_range(scan)
    if limits[0] == limits[1]:
        return {}
    search = Search(scan, limits, device)
    registration = Registration(scan, limits, atlas.template)
    ears: dict[Side, Pose] = {}
    for attempt in _ATTEMPTS:
        other_may_show = any(_other_in_view(scan, ear, atlas) for ear in ears.values())
        if len(ears) == 2 or (ears and (attempt.limit_degrees > UPRIGHT_DEGREES or not other_may_show)):
            continue
        outline = with_solid_mastoid(atlas) if attempt.solid_mastoid else atlas.template
        if attempt.without_air:
            limits = (float(np.interp(_SOFT_TISSUE_LEVEL, (0, 1), limits)), limits[1])
            outline = outline.having(outline.array.clip(SOFT_TISSUE_HU))
            search = Search(scan, limits, device)
        search.look_for(outline)
        for place in search.places(attempt.limit_degrees, attempt.places_tried, wanted=8):
            taken = any(np.linalg.norm(place.centre_mm - ear.centre_mm) < _SAME_EAR_MM for ear in ears.values())
            if len(ears) == 2 or taken or place.fit < _LEAST_ROUGH_FIT:
                continue
            if ear := _ear_at(place, search, Registration(scan, limits, outline), registration, atlas):
                if ear.side in ears:
                    raise UserError(
                        f"The scan holds two {ear.side} ears. Crop it to one head or specimen, or place landmarks."
                    )
                ears[ear.side] = ear
    if len(ears) == 2:
        _check_pair(ears["right"], ears["left"])
    return {side: ears[side] for side in SIDES if side in ears}


def _other_in_view(scan: Volume, ear: Pose, atlas: Atlas) -> bool:
    places_mm = atlas.places.other_ear.lattice_mm((5, 3, 3))
    return bool(scan.grid.contains(apply(ear.atlas_to_patient, places_mm)).any())


def with_solid_mastoid(atlas: Atlas) -> Volume:
    """The template with bone for air cells. An ear after chronic infection matches only this from afar."""
    template = atlas.template
    within_bone = smooth(template.having(np.abs(template.array - SOFT_TISSUE_HU)), 1.0).array > 200  # A guess.
    mastoid = within_bone & atlas.places.mastoid.contains(positions(template.grid.shape, template.index_to_mm).numpy())
    return template.having(np.where(mastoid, np.maximum(template.array, _SCLEROTIC_BONE_HU), template.array))


def _ear_at(
    place: Pose, search: Search, from_afar: Registration, registration: Registration, atlas: Atlas
) -> Pose | None:
    def register(pose: Pose) -> Pose:
        rough = from_afar.refine(pose, ROUGH)
        if rough.fit < _LEAST_ROUGH_FIT:
            return Pose(rough.atlas_to_patient, 0.0)
        return registration.judge(from_afar.refine(rough, FINE))

    found = register(place)
    labyrinth_mm = apply(found.atlas_to_patient, atlas.places.labyrinth.lattice_mm((9, 9, 9)))
    out_of_view = 1 - registration.scan.grid.contains(labyrinth_mm).mean()
    if found.fit < LEAST_FIT + _FIT_PER_SHARE_OUT_OF_VIEW * out_of_view:
        return None
    worse, better = sorted((found, register(search.rival(found))), key=lambda pose: pose.fit)
    return better if better.fit - worse.fit >= SIDE_MARGIN else None


def _check_pair(right: Pose, left: Pose) -> None:
    """Each ear must have the other on its own medial side."""
    for ear, other in ((right, left), (left, right)):
        towards = np.linalg.solve(ear.atlas_to_patient, [*other.centre_mm, 1])[:3]
        if towards[0] < 0.7 * np.linalg.norm(towards):  # Within about 45 degrees of medial. A guess.
            raise UserError(
                "A right and a left ear were found, but they do not face each other as in a head. "
                "Crop the scan to one ear, or place landmarks on one."
            )
