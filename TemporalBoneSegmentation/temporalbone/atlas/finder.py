"""Find each ear of a scan, and its side, from the image alone."""

import numpy as np
import torch

from ..errors import UserError
from ..geometry import Volume, apply
from ..resampling import positions, smooth
from ..scans.reduction import value_range
from ..structures import SIDES, Side
from .pose import Pose
from .registration import FINE, ROUGH, Registration
from .search import UPRIGHT_DEGREES, Search

LEAST_FIT = 0.5
"""On `Registration.judge`, normal ears reach 0.7, drilled or sclerotic ones 0.55, and other bone about 0.4."""
SIDE_MARGIN = 0.12
"""By how much the fit of one side must beat the other's."""
_LEAST_ROUGH_FIT = 0.55
_LABYRINTH_MM = np.mgrid[-8:9:2, -8:9:2, -8:9:2].reshape(3, -1).T


def find_ears(scan: Volume, template: Volume, device: torch.device) -> dict[Side, Pose]:
    """The ears of a head that lies roughly straight or, if there are none, of one that lies any way."""
    limits = value_range(scan)
    if limits[0] == limits[1]:
        return {}
    search, registration = Search(scan, limits, device), Registration(scan, limits, template)
    ears: dict[Side, Pose] = {}
    for solid, limit_degrees, tried in (
        (False, UPRIGHT_DEGREES, 30000),
        (True, UPRIGHT_DEGREES, 30000),
        (False, 180, 8000),
    ):
        if len(ears) == 2 or (ears and (limit_degrees == 180 or not _other_in_view(scan, *ears.values()))):
            break
        outline = with_solid_mastoid(template) if solid else template
        search.look_for(outline)
        for place in search.places(limit_degrees, tried, wanted=8):
            taken = any(np.linalg.norm(place.centre_mm - ear.centre_mm) < 35 for ear in ears.values())
            if len(ears) == 2 or taken or place.fit < _LEAST_ROUGH_FIT:
                continue
            if ear := _ear_at(place, search, Registration(scan, limits, outline), registration):
                if ear.side in ears:
                    raise UserError(
                        f"The scan holds two {ear.side} ears. Crop it to one head or specimen, or place landmarks."
                    )
                ears[ear.side] = ear
    if len(ears) == 2:
        _check_pair(ears["right"], ears["left"])
    return {side: ears[side] for side in SIDES if side in ears}


def _other_in_view(scan: Volume, ear: Pose) -> bool:
    places_mm = np.mgrid[50:95:10, -15:16:15, -15:16:15].reshape(3, -1).T
    return bool(scan.grid.contains(apply(ear.atlas_to_patient, places_mm)).any())


def with_solid_mastoid(template: Volume) -> Volume:
    """The atlas with bone for air cells. An ear after chronic infection matches only this from afar."""
    x, y, z = positions(template.grid.shape, template.index_to_mm).numpy().transpose(3, 0, 1, 2)
    within_bone = smooth(template.having(np.abs(template.array - 40.0)), 1.0).array > 200
    mastoid = within_bone & (x < 2) & ((y > 4) | (z > 3)) & (np.hypot(np.hypot(x + 3, y), z) > 7)
    return template.having(np.where(mastoid, np.maximum(template.array, 1300), template.array))


def _ear_at(place: Pose, search: Search, from_afar: Registration, registration: Registration) -> Pose | None:
    def register(pose: Pose) -> Pose:
        rough = from_afar.refine(pose, ROUGH)
        if rough.fit < _LEAST_ROUGH_FIT:
            return Pose(rough.atlas_to_patient, 0.0)
        return registration.judge(from_afar.refine(rough, FINE))

    found = register(place)
    # The less of a labyrinth is in view, the more easily other bone matches it by chance.
    out_of_view = 1 - registration.scan.grid.contains(apply(found.atlas_to_patient, _LABYRINTH_MM)).mean()
    if found.fit < LEAST_FIT + 0.4 * out_of_view:
        return None
    worse, better = sorted((found, register(search.rival(found))), key=lambda pose: pose.fit)
    return better if better.fit - worse.fit >= SIDE_MARGIN else None


def _check_pair(right: Pose, left: Pose) -> None:
    """Each ear must have the other on its own medial side."""
    for ear, other in ((right, left), (left, right)):
        towards = np.linalg.solve(ear.atlas_to_patient, [*other.centre_mm, 1])[:3]
        if towards[0] < 0.7 * np.linalg.norm(towards):
            raise UserError(
                "A right and a left ear were found, but they do not face each other as in a head. "
                "Crop the scan to one ear, or place landmarks on one."
            )
