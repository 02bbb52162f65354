"""Give each tissue of a phantom its CT number."""

from dataclasses import dataclass

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from ..imaging.geometry import Array
from ..structures import (
    CAROTID,
    CHORDA_TYMPANI,
    DURA,
    EAR_CANAL,
    FACIAL_NERVE,
    INCUS,
    INNER_EAR,
    INTERNAL_AUDITORY_CANAL,
    JUGULAR_BULB,
    MALLEUS,
    SIGMOID_SINUS,
    STAPES,
    STRUCTURES,
    VESTIBULAR_AQUEDUCT,
    Structure,
)
from . import codes, fields
from .phantom import Phantom

AIR_HU = -1000.0
SOFT_HU = 40.0
_AIR_SPACES = [codes.CAVITY, codes.MASTOID, codes.CELL]
_ANTRUM_MM = (-9, 3, -1)  # It is model-labelled in the atlas frame.


@dataclass(frozen=True, eq=False)
class Palette:
    """The CT numbers of one subject."""

    tissues_hu: Array
    """The CT number of each tissue code."""
    structures_hu: dict[Structure, float]
    """A structure that is not here shows the tissue under it."""

    def paint(self, tissue: Tensor, labels: Tensor) -> Tensor:
        by_label = np.full(256, np.nan, np.float32)
        by_label[[structure.label for structure in self.structures_hu]] = list(self.structures_hu.values())
        own = by_label.take(labels.numpy())
        under = self.tissues_hu.astype(np.float32).take(tissue.numpy())
        return torch.from_numpy(np.where(np.isnan(own) | (tissue.numpy() == codes.IMPLANT), under, own))


def typical_palette() -> Palette:
    """The CT numbers of a healthy adult."""
    table = np.full(codes.COUNT, SOFT_HU)
    table[[*_AIR_SPACES, codes.EAR_CANAL]] = AIR_HU
    table[codes.GAP] = 1200
    table[codes.APEX] = 150
    structures = {structure: SOFT_HU for structure in STRUCTURES if structure is not EAR_CANAL}
    structures |= {MALLEUS: 1700, INCUS: 1700, STAPES: 1400}
    return Palette(_with_bone(table, capsule_hu=2050, cortex_hu=1400, fade_mm=3.5), structures)


def random_palette(rng: Generator, disease: bool = True) -> Palette:
    capsule = rng.uniform(1600, 2500)
    cortex = capsule * rng.uniform(0.42, 0.92)
    table = rng.normal(SOFT_HU, 12, codes.COUNT)
    table[[*_AIR_SPACES, codes.EAR_CANAL]] = AIR_HU
    table[codes.APEX] = rng.choice([AIR_HU, rng.uniform(-100, 100), rng.uniform(100, 700)])
    table[codes.GAP] = rng.choice([cortex, SOFT_HU, AIR_HU], p=[0.5, 0.35, 0.15])
    table[codes.EARDRUM] = rng.uniform(-800, SOFT_HU)
    table[codes.NEW_BONE] = capsule * rng.uniform(0.55, 1)
    table[codes.IMPLANT] = np.exp(rng.uniform(np.log(3000), np.log(20000)))

    structures = {structure: rng.normal(SOFT_HU, 12) for structure in STRUCTURES if structure is not EAR_CANAL}
    structures[INNER_EAR] = rng.uniform(0, 130)
    structures[INTERNAL_AUDITORY_CANAL] = rng.uniform(0, 50)
    structures[MALLEUS], structures[INCUS] = capsule * rng.uniform(0.58, 1.0) * rng.normal(1, 0.04, 2)
    structures[STAPES] = structures[INCUS] * rng.uniform(0.4, 1.05)
    if rng.random() < 0.25:  # In real scans, scatter brightens a narrow canal beyond what blur explains.
        for structure in (FACIAL_NERVE, CHORDA_TYMPANI, VESTIBULAR_AQUEDUCT):
            structures[structure] = rng.uniform(50, 350)
    if rng.random() < 0.2:  # Contrast.
        structures[SIGMOID_SINUS] = structures[JUGULAR_BULB] = rng.uniform(80, 300)
        structures[CAROTID] = rng.uniform(120, 450)
    if disease and rng.random() < 0.12:  # A wet ear.
        table[[*_AIR_SPACES, codes.EARDRUM]] = rng.uniform(10, 70)
        table[[codes.GAP, codes.APEX]] = table[[codes.GAP, codes.APEX]].clip(20)
    elif disease and rng.random() < 0.05:  # A specimen, drained or dry. A nerve is tissue even then.
        structures[INNER_EAR] = AIR_HU
        if rng.random() < 0.6:
            table[[codes.SOFT, codes.CRANIAL, codes.APEX]] = AIR_HU
            structures |= dict.fromkeys((SIGMOID_SINUS, JUGULAR_BULB, DURA, CAROTID, INTERNAL_AUDITORY_CANAL), AIR_HU)
    return Palette(_with_bone(table, capsule, cortex, rng.uniform(2, 6)), structures)


def _with_bone(table: Array, capsule_hu: float, cortex_hu: float, fade_mm: float) -> Array:
    depth_mm = np.arange(codes.BONE_STEPS) * codes.BONE_STEP_MM
    table[codes.BONE : codes.FAR_BONE + 1] = np.interp(depth_mm, (1, 1 + fade_mm), (capsule_hu, cortex_hu))
    return table


def paint(phantom: Phantom, palette: Palette) -> Tensor:
    hu = palette.paint(phantom.tissue, phantom.labels)
    if phantom.measured_hu is None:
        return hu
    # A real head keeps its own values under a label, so that the label's edge does not show. Only contrast is added.
    contrast = (hu - SOFT_HU).clamp(min=0) * (phantom.labels > 0)
    return torch.where(phantom.tissue == codes.MEASURED, phantom.measured_hu + contrast, hu)


def paint_randomly(phantom: Phantom, rng: Generator, disease: bool = True) -> Tensor:
    """CT numbers with uneven bone, and spaces that are partly filled with fluid, marrow or bone."""
    palette = random_palette(rng, disease)
    hu = _with_filled_spaces(paint(phantom, palette), phantom, palette.tissues_hu[codes.FAR_BONE], rng)
    if disease and rng.random() < 0.07:  # After death, gas gathers in the vessels.
        gas = fields.smooth_noise(phantom.grid, rng.uniform(3, 9), rng) > rng.uniform(-0.3, 0.9)
        hu = hu.masked_fill(gas & phantom.mask(CAROTID), AIR_HU)
    return _with_uneven_bone(hu, phantom, rng)


def paint_healthily(phantom: Phantom, rng: Generator) -> Tensor:
    """CT numbers with uneven bone, air in every space, and perhaps marrow where the cells end."""
    palette = random_palette(rng, disease=False)
    palette.tissues_hu[codes.GAP] = max(palette.tissues_hu[codes.GAP], SOFT_HU)
    hu = paint(phantom, palette)
    grid = phantom.grid
    if rng.random() < 0.6:
        from_antrum_mm = phantom.distance_mm(_ANTRUM_MM) + 3 * fields.smooth_noise(grid, rng.uniform(4, 10), rng)
        marrow = (from_antrum_mm > rng.uniform(13, 26)) & phantom.made_of(codes.MASTOID, codes.CELL)
        trabeculae = (0.4 * fields.smooth_noise(grid, rng.uniform(0.5, 1.1), rng) + rng.uniform(0.1, 0.6)).clamp(0, 1)
        marrow_hu = rng.uniform(-100, 100) + trabeculae * float(palette.tissues_hu[codes.FAR_BONE])
        hu = torch.where(marrow & (phantom.labels == 0), marrow_hu, hu)
    return _with_uneven_bone(hu, phantom, rng)


def _with_filled_spaces(hu: Tensor, phantom: Phantom, cortex_hu: float, rng: Generator) -> Tensor:
    for code, chance, fillings in (
        (codes.CAVITY, 0.25, (SOFT_HU,)),
        (codes.EAR_CANAL, 0.1, (SOFT_HU,)),
        (codes.MASTOID, 0.35, (SOFT_HU, SOFT_HU, rng.uniform(-100, 600), cortex_hu)),
        (codes.APEX, 0.5, (AIR_HU, SOFT_HU, rng.uniform(-100, 600), cortex_hu)),
    ):
        if rng.random() < chance:
            share = rng.uniform(-1, 1.2) if code in (codes.MASTOID, codes.APEX) else rng.uniform(0.5, 1.6)
            filled = fields.smooth_noise(phantom.grid, rng.uniform(2, 7), rng) > share
            free = (phantom.labels == 0) | phantom.mask(EAR_CANAL)
            hu = hu.masked_fill(filled & free & phantom.made_of(code), float(rng.choice(fillings)))
    return hu


def _with_uneven_bone(hu: Tensor, phantom: Phantom, rng: Generator) -> Tensor:
    grid = phantom.grid
    from_labyrinth_mm = (phantom.tissue - codes.BONE) * codes.BONE_STEP_MM
    outer_bone = ((from_labyrinth_mm - 2) / 3).clamp(0, 1) * (phantom.bone() & (phantom.labels == 0))
    if rng.random() < 0.35:  # Real walls and septa are often thinner than their labels, and so fainter.
        faint = (fields.smooth_noise(grid, rng.uniform(3, 9), rng) * 0.25 + rng.uniform(0.55, 0.9)).clamp(0.15, 1)
        hu = hu * (1 + (faint - 1) * outer_bone)
    if rng.random() < 0.4:  # Spongy bone, with marrow in its pores.
        density = fields.smooth_noise(grid, rng.uniform(3, 8), rng) * 0.5 + rng.uniform(0.2, 1.2)
        pores = (fields.smooth_noise(grid, rng.uniform(0.5, 1.3), rng) - density).clamp(0, 1)
        hu = hu * (1 - pores * outer_bone)
    grain = fields.smooth_noise(grid, rng.uniform(0.7, 3), rng) * rng.uniform(0, 0.1)
    return hu + hu.clamp(min=0) * grain
