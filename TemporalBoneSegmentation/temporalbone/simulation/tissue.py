"""Give each tissue of a phantom its CT number."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from ..imaging.geometry import Array
from ..structures import (
    CAROTID,
    CORE_STRUCTURES,
    FACIAL_NERVE,
    INCUS,
    INNER_EAR,
    INTERNAL_AUDITORY_CANAL,
    MALLEUS,
    SIGMOID_SINUS,
    STAPES,
    Structure,
)
from . import codes, fields
from .phantom import Phantom

AIR_HU = -1000.0
SOFT_HU = 40.0


@dataclass(frozen=True, eq=False)
class Palette:
    """The CT numbers of one subject."""

    tissues_hu: Array
    """By tissue code."""
    structures_hu: dict[Structure, float]

    def paint(self, tissue: Tensor, labels: Tensor) -> Tensor:
        by_label = np.full(256, np.nan, np.float32)
        by_label[[structure.label for structure in self.structures_hu]] = list(self.structures_hu.values())
        own = torch.from_numpy(by_label.take(labels.numpy()))
        return torch.where(own.isnan(), torch.from_numpy(self.tissues_hu.astype(np.float32).take(tissue.numpy())), own)


def typical_palette() -> Palette:
    """A healthy adult's."""
    table = np.full(codes.COUNT, SOFT_HU)
    table[[codes.CAVITY, codes.MASTOID, codes.EAR_CANAL]] = AIR_HU
    table[codes.GAP] = 1200
    table[codes.APEX] = 150
    structures = dict.fromkeys(CORE_STRUCTURES, SOFT_HU) | {MALLEUS: 1700, INCUS: 1700, STAPES: 1400}
    return Palette(_with_bone(table, capsule_hu=2050, cortex_hu=1400, fade_mm=3.5), structures)


def random_palette(rng: np.random.Generator, disease: bool = True) -> Palette:
    table = rng.normal(SOFT_HU, 12, codes.COUNT)
    structures = {structure: rng.normal(SOFT_HU, 12) for structure in CORE_STRUCTURES}
    structures[INNER_EAR] = rng.uniform(0, 130)
    structures[INTERNAL_AUDITORY_CANAL] = rng.uniform(0, 50)
    capsule = rng.uniform(1600, 2500)
    cortex = capsule * rng.uniform(0.42, 0.92)
    structures[MALLEUS], structures[INCUS] = capsule * rng.uniform(0.58, 1.0) * rng.normal(1, 0.04, 2)
    structures[STAPES] = structures[INCUS] * rng.uniform(0.5, 1.05)
    table[[codes.CAVITY, codes.MASTOID, codes.EAR_CANAL]] = AIR_HU
    table[codes.APEX] = rng.choice([AIR_HU, rng.uniform(-100, 100), rng.uniform(100, 700)])
    table[codes.GAP] = rng.choice([cortex, SOFT_HU, AIR_HU], p=[0.4, 0.4, 0.2])
    table[codes.SMALL_CANAL] = rng.choice([SOFT_HU, cortex / 2], p=[0.75, 0.25])
    if rng.random() < 0.15:  # Contrast.
        structures[SIGMOID_SINUS] = rng.uniform(90, 300)
        structures[CAROTID] = rng.uniform(120, 450)
        table[codes.VEIN] = structures[SIGMOID_SINUS] * rng.uniform(0.3, 1)
    if disease and rng.random() < 0.12:  # A wet ear.
        table[[codes.CAVITY, codes.MASTOID]] = rng.uniform(10, 70)
        table[[codes.GAP, codes.APEX]] = table[[codes.GAP, codes.APEX]].clip(20)
    elif disease and rng.random() < 0.05:  # A specimen, drained or dry.
        structures[INNER_EAR] = AIR_HU
        if rng.random() < 0.6:
            table[[codes.SOFT, codes.VEIN, codes.APEX]] = AIR_HU
            structures |= dict.fromkeys((SIGMOID_SINUS, FACIAL_NERVE, CAROTID, INTERNAL_AUDITORY_CANAL), AIR_HU)
    return Palette(_with_bone(table, capsule, cortex, rng.uniform(2, 6)), structures)


def _with_bone(table: Array, capsule_hu: float, cortex_hu: float, fade_mm: float) -> Array:
    depth_mm = np.arange(codes.BONE_STEPS) * codes.BONE_STEP_MM
    table[codes.BONE : codes.BONE + codes.BONE_STEPS] = np.interp(depth_mm, (1, 1 + fade_mm), (capsule_hu, cortex_hu))
    return table


def paint(phantom: Phantom, palette: Palette) -> Tensor:
    hu = palette.paint(phantom.tissue, phantom.labels)
    if phantom.measured_hu is None:
        return hu
    return torch.where((phantom.tissue == codes.MEASURED) & (phantom.labels == 0), phantom.measured_hu, hu)


def paint_randomly(phantom: Phantom, rng: np.random.Generator, disease: bool = True) -> Tensor:
    """CT numbers with uneven bone, and spaces that are partly filled with fluid, marrow or bone."""
    palette = random_palette(rng, disease)
    hu = paint(phantom, palette)
    grid = phantom.grid
    free = phantom.labels == 0
    cortex = palette.tissues_hu[codes.BONE + codes.BONE_STEPS - 1]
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
