"""Give each tissue of a phantom its CT number."""

import numpy as np
import torch
from torch import Tensor

from ..geometry import Array
from ..structures import CANAL, CAROTID, INCUS, INNER_EAR, MALLEUS, NERVE, SINUS, STAPES
from . import codes, fields
from .phantom import Phantom

AIR_HU = -1000.0


def typical_hu() -> Array:
    """The CT number of each code in a healthy adult."""
    table = np.full(codes.COUNT, 40.0)
    table[[codes.CAVITY, codes.MASTOID, codes.EAR_CANAL]] = AIR_HU
    table[[MALLEUS.label, INCUS.label, STAPES.label, codes.GAP, codes.APEX]] = 1700, 1700, 1400, 1200, 150
    return _with_bone(table, 2050, 1400, 3.5)


def random_hu(rng: np.random.Generator, disease: bool = True) -> Array:
    """The CT number of each code in one subject."""
    table = rng.normal(40, 12, codes.COUNT)
    table[[INNER_EAR.label, CANAL.label]] = rng.uniform(0, 130), rng.uniform(0, 50)
    capsule = rng.uniform(1600, 2500)
    cortex = capsule * rng.uniform(0.42, 0.92)
    table[[MALLEUS.label, INCUS.label]] = capsule * rng.uniform(0.58, 1.0) * rng.normal(1, 0.04, 2)
    table[STAPES.label] = table[INCUS.label] * rng.uniform(0.5, 1.05)
    table[[codes.CAVITY, codes.MASTOID, codes.EAR_CANAL]] = AIR_HU
    table[codes.APEX] = rng.choice([AIR_HU, rng.uniform(-100, 100), rng.uniform(100, 700)])
    table[codes.GAP] = rng.choice([cortex, 40, AIR_HU], p=[0.4, 0.4, 0.2])
    table[codes.SMALL_CANAL] = rng.choice([40, cortex / 2], p=[0.75, 0.25])
    if rng.random() < 0.15:
        table[[SINUS.label, codes.VEIN]], table[CAROTID.label] = rng.uniform(90, 300), rng.uniform(120, 450)
        table[codes.VEIN] *= rng.uniform(0.3, 1)
    if disease and rng.random() < 0.12:
        table[[codes.CAVITY, codes.MASTOID]] = rng.uniform(10, 70)
        table[[codes.GAP, codes.APEX]] = table[[codes.GAP, codes.APEX]].clip(20)
    elif disease and rng.random() < 0.05:  # A specimen, drained or dry.
        table[INNER_EAR.label] = AIR_HU
        if rng.random() < 0.6:
            table[[codes.SOFT, codes.VEIN, codes.APEX, SINUS.label, NERVE.label, CAROTID.label, CANAL.label]] = AIR_HU
    return _with_bone(table, capsule, cortex, rng.uniform(2, 6))


def _with_bone(table: Array, capsule_hu: float, cortex_hu: float, fade_mm: float) -> Array:
    depth_mm = np.arange(codes.BONE_STEPS) * codes.BONE_STEP_MM
    table[codes.BONE : codes.BONE + codes.BONE_STEPS] = np.interp(depth_mm, (1, 1 + fade_mm), (capsule_hu, cortex_hu))
    return table


def paint(phantom: Phantom, table_hu: Array) -> Tensor:
    code = torch.where(phantom.labels > 0, phantom.labels, phantom.tissue)
    hu = torch.from_numpy(table_hu.astype(np.float32).take(code.numpy()))
    return hu if phantom.measured_hu is None else torch.where(code == codes.MEASURED, phantom.measured_hu, hu)


def paint_randomly(phantom: Phantom, rng: np.random.Generator, disease: bool = True) -> Tensor:
    """CT numbers with uneven bone, and spaces that are partly filled with fluid, marrow or bone."""
    table = random_hu(rng, disease)
    hu, grid, free = paint(phantom, table), phantom.grid, phantom.labels == 0
    cortex = table[codes.BONE + codes.BONE_STEPS - 1]
    for code, chance, fillings in (
        (codes.CAVITY, 0.25, (40,)),
        (codes.MASTOID, 0.35, (40, 40, rng.uniform(-100, 600), cortex)),
        (codes.APEX, 0.5, (AIR_HU, 40, rng.uniform(-100, 600), cortex)),
    ):
        if rng.random() < chance:
            share = rng.uniform(0.5, 1.6) if code == codes.CAVITY else rng.uniform(-1, 1.2)
            filled = fields.smooth_noise(grid, rng.uniform(2, 7), rng) > share
            hu = hu.masked_fill(filled & (phantom.tissue == code) & free, float(rng.choice(fillings)))
    if disease and rng.random() < 0.07:  # After death, gas gathers in the vessels.
        gas = (fields.smooth_noise(grid, rng.uniform(3, 9), rng) > rng.uniform(-0.3, 0.9)) & (
            phantom.labels == CAROTID.label
        )
        hu = hu.masked_fill(gas, AIR_HU)
    if rng.random() < 0.35:  # Real walls and septa are often thinner than their labels, and so fainter.
        faint = (fields.smooth_noise(grid, rng.uniform(3, 9), rng) * 0.25 + rng.uniform(0.55, 0.9)).clamp(0.15, 1)
        depth = (phantom.tissue - (codes.BONE + 2 / codes.BONE_STEP_MM)) * codes.BONE_STEP_MM / 3
        hu = hu * (1 + (faint - 1) * depth.clamp(0, 1) * (free & (phantom.tissue != codes.MEASURED)))
    grain = fields.smooth_noise(grid, rng.uniform(0.7, 3), rng) * rng.uniform(0, 0.1)
    return hu + hu.clamp(min=0) * grain


def with_electrode(hu: Tensor, phantom: Phantom, landmarks_mm: dict[str, Array], rng: np.random.Generator) -> Tensor:
    """Lay a cochlear implant's array in the basal turn."""
    centre = landmarks_mm["cochlea centre"]
    axis = landmarks_mm["cochlear apex"] - centre
    height = fields.spread((phantom.lattice_mm - centre) @ axis / np.linalg.norm(axis), hu.shape) + rng.uniform(
        -0.2, 0.6
    )
    ring = (phantom.distance_mm(centre) - rng.uniform(2.4, 3.2)).hypot(height) < rng.uniform(0.3, 0.5)
    return hu.masked_fill(ring & (phantom.labels == INNER_EAR.label), rng.uniform(5000, 14000))
