"""Find each ear of a scan, and its side, from the image alone."""

import numpy as np
import torch

from ..errors import UserError
from ..geometry import Volume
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


def find_ears(scan: Volume, template: Volume, device: torch.device) -> dict[Side, Pose]:
    """The ears of a head that lies roughly straight or, if there are none, of one that lies any way."""
    limits = value_range(scan)
    if limits[0] == limits[1]:
        return {}
    search, registration = Search(scan, limits, template, device), Registration(scan, limits, template)
    ears: dict[Side, Pose] = {}
    for limit_degrees, tried in ((UPRIGHT_DEGREES, 30000), (180, 8000)):
        for place in search.places(limit_degrees, tried, wanted=12):
            taken = any(np.linalg.norm(place.centre_mm - ear.centre_mm) < 35 for ear in ears.values())
            if (
                len(ears) < 2
                and not taken
                and place.fit >= _LEAST_ROUGH_FIT
                and (ear := _ear_at(place, search, registration))
            ):
                if ear.side in ears:
                    raise UserError(
                        f"The scan holds two {ear.side} ears. Crop it to one head or specimen, or place landmarks."
                    )
                ears[ear.side] = ear
        if ears:
            break
    if len(ears) == 2:
        _check_pair(ears["right"], ears["left"])
    return {side: ears[side] for side in SIDES if side in ears}


def register(pose: Pose, registration: Registration) -> Pose:
    rough = registration.refine(pose, ROUGH)
    if rough.fit < _LEAST_ROUGH_FIT:
        return Pose(rough.atlas_to_patient, 0.0)
    return registration.judge(registration.refine(rough, FINE))


def _ear_at(place: Pose, search: Search, registration: Registration) -> Pose | None:
    found = register(place, registration)
    if found.fit < LEAST_FIT:
        return None
    worse, better = sorted((found, register(search.rival(found), registration)), key=lambda pose: pose.fit)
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
