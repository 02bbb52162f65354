"""Draw one ear's anatomy on a grid: a variant from the library, randomly reshaped and slightly misregistered."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from ..imaging.geometry import Array, Grid, Volume, affine, apply, rotation
from ..structures import FACIAL_NERVE, INCUS, INNER_EAR, MALLEUS, SIGMOID_SINUS
from . import codes, fields
from .library import Library, Variant


@dataclass(frozen=True, eq=False)
class Phantom:
    grid: Grid
    tissue: Tensor
    """The code of what lies in each voxel, or under its structure."""
    labels: Tensor
    measured_hu: Tensor | None
    """The values of the voxels whose code is `MEASURED`."""
    lattice_mm: Array
    """Where the points of a lattice over the grid lie in the unwarped anatomy."""

    def distance_mm(self, centre_mm: Array, stretch: Array | float = 1.0) -> Tensor:
        """From each voxel to a point of the unwarped anatomy, with each axis shrunk by `stretch`."""
        offsets = fields.spread_points((self.lattice_mm - centre_mm) / stretch, self.grid.shape, np.eye(4))
        return offsets.square_().sum(0).sqrt_()


def reshaped_mm(points_mm: Array, rng: np.random.Generator, strength: float = 1.0) -> Array:
    """Move points as a slightly wrong registration and a differently shaped ear would."""
    turn = rotation(rng.normal(0, 3, 3) * rng.choice([1, 1, 1, 2]) * strength)
    size = np.eye(3) * np.exp(rng.normal(0, 0.04) * strength) + rng.normal(0, 0.025, (3, 3)) * strength
    points = apply(affine(turn @ size, rng.normal(0, 0.5, 3) * strength), points_mm)
    radius = np.linalg.norm(points, axis=-1, keepdims=True)
    outer = np.logaddexp(0, (radius - 11) / 2) * 2
    # A child's labyrinth is full-sized; the bone around it is not.
    growth = rng.uniform(0.15, 0.4) if rng.random() < 0.08 else rng.normal(-0.02, 0.07)
    shifts = growth * outer * points / (radius + 1e-6)
    shifts += fields.waves_mm(points, 8, rng) * 0.13 + fields.waves_mm(points, 28, rng) * (0.25 + 0.045 * outer)
    return points + strength * shifts


def draw(library: Library, variant: Variant, grid: Grid, rng: np.random.Generator, strength: float = 1.0) -> Phantom:
    """With a `strength` of 0, the variant is drawn as it is."""
    ear = library.ears[variant.ear]
    in_donor = reshaped_mm(fields.lattice_mm(grid, 1.0 + 3 * grid.spacing_mm.min()), rng, strength)
    amounts = np.r_[1, strength * rng.standard_normal(len(variant.weights) - 1).clip(-2, 2)]
    in_ear = in_donor + fields.shifts_mm(in_donor, variant.anchors_mm, np.tensordot(amounts, variant.weights, 1))

    packed = fields.nearest_at(ear.cube, in_ear, grid)
    tissue = packed & 255
    labels = packed >> 8
    if variant.donor:
        labels = _transplant(labels, library.donors[variant.donor], in_donor, grid)
    measured_hu = None
    if (tissue == codes.MEASURED).any():
        channel = rng.integers(len(ear.surroundings_hu.array))
        measured_hu = fields.linear_at(ear.surroundings_hu.having(ear.surroundings_hu.array[channel]), in_ear, grid)
    if fields.linear_at(ear.sinus, in_ear, Grid(in_ear.shape[:3], grid.index_to_mm)).min() < 3:
        open_space = (tissue == codes.SOFT) | (tissue == codes.VEIN)
        if measured_hu is not None:
            open_space |= (tissue == codes.MEASURED) & (measured_hu < 450) & (measured_hu > -150)
        labels = labels.masked_fill(
            (fields.linear_at(ear.sinus, in_ear, grid) < 0) & open_space & (labels == 0), SIGMOID_SINUS.label
        )
    return Phantom(grid, tissue, labels, measured_hu, in_donor)


def _transplant(labels: Tensor, donor: Volume, lattice_mm: Array, grid: Grid) -> Tensor:
    given = (
        [INNER_EAR.label]
        if donor.array.max() == INNER_EAR.label
        else [s.label for s in (FACIAL_NERVE, INNER_EAR, MALLEUS, INCUS)]
    )
    kept = labels.masked_fill(torch.isin(labels, labels.new_tensor(given)), 0)
    new = fields.nearest_at(donor, lattice_mm, grid)
    return torch.where(new > 0, new, kept)
