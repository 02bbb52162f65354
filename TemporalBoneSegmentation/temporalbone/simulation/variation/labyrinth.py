"""The labyrinth and its aqueduct. The lumen is labelled, with any electrode in it; bone never is."""

import numpy as np
from numpy.random import Generator
from torch import Tensor

from ...imaging.geometry import Array
from ...imaging.resampling import blurred
from ...imaging.tubes import tube
from ...structures import INNER_EAR, VESTIBULAR_AQUEDUCT
from .. import codes, fields
from ..phantom import Phantom
from .channels import in_temporal_bone, wavering

# The atlas's landmarks, which hold for each full ear to about half a millimetre.
_COCHLEA_MM = np.array([3.73, -3.75, -1.12])
_APEX_MM = np.array([2.24, -6.01, -2.06])
_ROUND_WINDOW_MM = np.array([-0.2, 0.0, -3.43])
_SUPERIOR_CANAL_TOP_MM = np.array([-1.48, 1.32, 8.36])
# Model-labelled: the far side of the superior, lateral and posterior canal's arch, and a lead's way out.
_ARCHES_MM = np.array([(-1.8, 1.2, 7.8), (-6.2, 3.8, 1.0), (-3.8, 8.0, 0.0)])
_LEAD_MM = np.array([(-6.5, 3, -4.5), (-13, 6, -3), (-26, 10, 2)])
_VESTIBULE_TO_COCHLEA = _COCHLEA_MM - (-0.5, 0.6, 0.3)
_COCHLEA_RADIUS_MM = 5.2


def _cochlea(phantom: Phantom) -> Tensor:
    beyond_vestibule = phantom.height_mm(_COCHLEA_MM, _VESTIBULE_TO_COCHLEA) > -3.6
    return beyond_vestibule & (phantom.distance_mm(_COCHLEA_MM) < _COCHLEA_RADIUS_MM)


def _spiral_mm(degrees: Array) -> Array:
    """Points near the middle of the lumen, at these angles from the round window."""
    axis = (_APEX_MM - _COCHLEA_MM) / np.linalg.norm(_APEX_MM - _COCHLEA_MM)
    start = _ROUND_WINDOW_MM - _COCHLEA_MM
    start -= axis * (start @ axis)
    start /= np.linalg.norm(start)
    radius_mm = np.interp(degrees, (0, 45, 90, 180, 360, 600), (5.8, 4.2, 3.4, 2.8, 1.9, 1.3))[:, None]
    height_mm = np.interp(degrees, (0, 200, 360, 600), (-0.3, -0.2, 0.8, 1.7))[:, None]
    angle = np.radians(degrees)[:, None]
    return _COCHLEA_MM + radius_mm * (np.cos(angle) * start + np.sin(angle) * np.cross(axis, start)) + height_mm * axis


def with_ossification(phantom: Phantom, rng: Generator) -> Phantom:
    """New bone fills a part of the lumen. Most often it starts at the round window."""
    centre_mm = _spiral_mm(rng.uniform(0, 200, 1))[0] if rng.random() < 0.7 else rng.choice(_ARCHES_MM)
    ragged_mm = phantom.distance_mm(centre_mm) + 0.5 * fields.smooth_noise(phantom.grid, 1.5, rng)
    filled = phantom.mask(INNER_EAR) & (ragged_mm < rng.uniform(2, 6))
    return phantom.without(INNER_EAR, where=filled).with_tissue(filled, codes.NEW_BONE)


def with_short_cochlea(phantom: Phantom, rng: Generator) -> Phantom:
    up = _APEX_MM - _COCHLEA_MM + rng.normal(0, 0.35, 3)
    missing = _cochlea(phantom) & (phantom.height_mm(_COCHLEA_MM, up) > rng.uniform(0.5, 1.9))
    return phantom.without(INNER_EAR, where=missing)


def with_cystic_cochlea(phantom: Phantom, rng: Generator) -> Phantom:
    """The walls between the turns are gone: between the upper ones, or all of them."""
    lumen = phantom.mask(INNER_EAR) & _cochlea(phantom)
    cyst = blurred(lumen.float(), rng.uniform(0.6, 1.0) / phantom.grid.spacing_mm) > rng.uniform(0.25, 0.4)
    if rng.random() < 0.5:
        cyst &= phantom.height_mm(_COCHLEA_MM, _APEX_MM - _COCHLEA_MM) > 0.7
    return phantom.with_structure(cyst, INNER_EAR)


def without_canals(phantom: Phantom, rng: Generator) -> Phantom:
    arches = rng.permutation(_ARCHES_MM)[: rng.choice([1, 1, 2, 3])]
    return phantom.without(INNER_EAR, where=phantom.outside_mm(np.c_[arches, rng.uniform(2.6, 4.2, len(arches))]) < 0)


def with_open_superior_canal(phantom: Phantom, rng: Generator) -> Phantom:
    above = phantom.height_mm(_SUPERIOR_CANAL_TOP_MM, rng.normal((0, 0, 1), 0.15)) > rng.uniform(-1, -0.2)
    return phantom.with_tissue(above & (phantom.distance_mm(_SUPERIOR_CANAL_TOP_MM) < rng.uniform(3, 6)), codes.CRANIAL)


def with_new_aqueduct(phantom: Phantom, rng: Generator) -> Phantom:
    """It stays within the limits of normal: 0.9 mm wide at its middle and 1.9 at the operculum (PMID 19328346)."""
    return _with_aqueduct(phantom, rng.uniform(0.3, 0.9), rng.uniform(0.5, 1.6), rng)


def with_large_aqueduct(phantom: Phantom, rng: Generator) -> Phantom:
    middle_mm = rng.uniform(1.2, 3.2)
    return _with_aqueduct(phantom, middle_mm, middle_mm * rng.uniform(1, 1.6), rng)


def _with_aqueduct(phantom: Phantom, middle_mm: float, operculum_mm: float, rng: Generator) -> Phantom:
    """Draw the aqueduct as a flat fan. The widths are measured across the flat."""
    line = phantom.guides.aqueduct_mm
    line = np.vstack([line, line[-1] + 1.5 * (line[-1] - line[-2])])  # The skull's surface ends it.
    along = np.linspace(0, 1, len(line))
    line = line + along[:, None] * rng.normal(0, 0.8, 3)
    radii_mm = np.interp(along, (0, 0.45, 0.85), (0.6 * middle_mm + 0.1, middle_mm, operculum_mm)) / 2
    spread_mm = along[:, None] ** 2 * rng.normal((-0.8, 0, 1.2), 0.3) * rng.uniform(0.3, 1.6)
    fan = np.vstack([tube(line + share * spread_mm, radii_mm) for share in np.linspace(-1, 1, 5)])
    outside_mm = phantom.outside_mm(fan, 0.4)
    phantom = phantom.without(VESTIBULAR_AQUEDUCT).with_wall(outside_mm < 0.39)
    return phantom.with_structure((outside_mm < 0) & in_temporal_bone(phantom), VESTIBULAR_AQUEDUCT)


def with_electrode(phantom: Phantom, rng: Generator) -> Phantom:
    """An array in the lumen, as a band or as separate contacts, and its lead through the facial recess."""
    array = tube(wavering(_spiral_mm(np.linspace(0, rng.uniform(250, 600), 30)), 0.15, rng), rng.uniform(0.25, 0.45))
    contacts = array[:: rng.choice([1, 1, 5, 9])]
    lead = tube(np.vstack([_ROUND_WINDOW_MM, wavering(_LEAD_MM, 0.5, rng)]), rng.uniform(0.12, 0.25))
    metal = (phantom.outside_mm(contacts) < 0) & phantom.mask(INNER_EAR)
    return phantom.with_tissue(metal | ((phantom.outside_mm(lead) < 0) & (phantom.labels == 0)), codes.IMPLANT)
