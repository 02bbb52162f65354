"""Normal variants and disease, as edits to a phantom."""

from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from ..imaging.geometry import Array
from ..imaging.resampling import blurred
from ..structures import FACIAL_NERVE, INCUS, MALLEUS, OSSICLES, STAPES
from . import codes, fields
from .phantom import Phantom

_FAR_BONE = codes.BONE + codes.BONE_STEPS - 1


def vary(phantom: Phantom, landmarks_mm: dict[str, Array], rng: np.random.Generator, disease: bool = True) -> Phantom:
    if rng.random() < 0.3:
        phantom = with_more_cells(phantom, rng)
    for structure, chance in ((STAPES, 0.7), (INCUS, 0.3), (MALLEUS, 0.3), (FACIAL_NERVE, 0.35)):
        if rng.random() < chance:
            phantom = with_other_thickness(phantom, structure.label, rng)
    if rng.random() < 0.15:
        phantom = with_high_bulb(phantom, rng)
    if disease and rng.random() < 0.05:
        phantom = with_drilled_mastoid(phantom, rng)
    if disease and rng.random() < 0.08:
        lost = [(INCUS,), (MALLEUS, INCUS), (INCUS, STAPES), (MALLEUS,), (STAPES,), OSSICLES][rng.integers(6)]
        phantom = without(phantom, [structure.label for structure in lost])
    elif disease and rng.random() < 0.06:
        centre = landmarks_mm["stapes footplate"] + rng.normal((-3.5, -1, 0), 1.3)
        phantom = without(phantom, [s.label for s in OSSICLES], phantom.distance_mm(centre) < rng.uniform(1.2, 2.8))
    return phantom


def without(phantom: Phantom, labels: list[int], where: Tensor | bool = True) -> Phantom:
    """Take structures away, from the image and from the truth."""
    gone = torch.isin(phantom.labels, torch.tensor(labels, dtype=phantom.labels.dtype)) & where
    return replace(phantom, labels=phantom.labels.masked_fill(gone, 0))


def with_other_thickness(phantom: Phantom, label: int, rng: np.random.Generator) -> Phantom:
    """Thicken a structure here and thin it there. The sources have few ears, and only four stapes."""
    own = phantom.labels == label
    if not own.any():
        return phantom
    level = rng.normal(0.45, 0.07) + 0.11 * fields.smooth_noise(phantom.grid, rng.uniform(1.2, 3), rng)
    new = blurred(own.float(), 0.19 / phantom.grid.spacing_mm) > level.clamp(0.12, 0.68)
    labels = phantom.labels.masked_fill(own, 0)
    return replace(phantom, labels=labels.masked_fill(new & (labels == 0), label))


def with_more_cells(phantom: Phantom, rng: np.random.Generator) -> Phantom:
    """Hollow out the inside of thick bone, leaving its walls."""
    tissue = phantom.tissue
    walls = _near((phantom.labels > 0) | (tissue == codes.SOFT) | (tissue == codes.VEIN), phantom)
    hollow = fields.smooth_noise(phantom.grid, rng.uniform(1, 3), rng) > rng.uniform(-0.8, 0.6)
    hollow &= _bone(phantom, rng.uniform(2, 4)) & ~walls
    return replace(phantom, tissue=tissue.masked_fill(hollow, int(rng.choice([codes.MASTOID, codes.APEX]))))


def with_high_bulb(phantom: Phantom, rng: np.random.Generator) -> Phantom:
    """Raise the jugular bulb towards the labyrinth, in a thin shell."""
    distance = phantom.distance_mm(rng.normal((2.5, 7, -13), (1.2, 1.2, 2)), np.array([1, 1, 1.7]))
    radius = rng.uniform(3.5, 5.5)
    tissue = phantom.tissue
    free = ~_near(phantom.labels > 0, phantom) & (tissue != codes.MEASURED)
    shell = (distance < radius + 0.5) & (tissue >= codes.CAVITY) & (tissue <= codes.APEX)
    tissue = tissue.masked_fill(shell & free, _FAR_BONE).masked_fill((distance < radius) & free, codes.VEIN)
    return replace(phantom, tissue=tissue)


def with_drilled_mastoid(phantom: Phantom, rng: np.random.Generator) -> Phantom:
    bowl = phantom.distance_mm(rng.normal((-20, 7, -2), 2), np.array([1.5, 1, 1.2])) < rng.uniform(7, 10)
    bowl &= ~_near((phantom.labels > 0) | (phantom.tissue == codes.VEIN), phantom) & _bone(phantom, 1.5)
    return replace(phantom, tissue=phantom.tissue.masked_fill(bowl, codes.MASTOID))


def _bone(phantom: Phantom, from_labyrinth_mm: float) -> Tensor:
    return (phantom.tissue >= codes.BONE + from_labyrinth_mm / codes.BONE_STEP_MM) & (phantom.tissue <= _FAR_BONE)


def _near(mask: Tensor, phantom: Phantom) -> Tensor:
    """Within about 0.7 mm of the mask."""
    return blurred(mask.float(), 0.45 / phantom.grid.spacing_mm) > 0.05
