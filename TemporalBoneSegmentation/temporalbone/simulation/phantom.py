"""Draw one ear's anatomy on a grid: a variant from the library, randomly reshaped and slightly misregistered."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor

from ..imaging.geometry import Array, Grid, Volume, affine, apply, rotation
from ..imaging.masks import among
from ..imaging.resampling import blurred
from ..imaging.tubes import distance_to_balls
from ..structures import FACIAL_NERVE, INCUS, INNER_EAR, MALLEUS, Structure
from . import codes, fields
from .library import Guides, Library, Variant

SOFT_TISSUE_HU = (-200, 450)  # The range in real CT, with the voxels that are up to about a third bone.


@dataclass(frozen=True, eq=False)
class Phantom:
    """Methods take positions in the full ear as it was before any warp, and so follow the warp."""

    grid: Grid
    tissue: Tensor
    """The code of what lies in each voxel, or under its structure."""
    labels: Tensor
    measured_hu: Tensor | None
    """The values of the voxels whose code is `MEASURED`."""
    lattice_mm: Array
    """Where the points of a lattice over the grid lie in the full ear."""
    guides: Guides

    def distance_mm(self, centre_mm: ArrayLike, stretch: ArrayLike = 1.0) -> Tensor:
        """The distance from each voxel to a point, with each axis shrunk by `stretch`."""
        offsets = fields.spread_points((self.lattice_mm - centre_mm) / np.asarray(stretch), self.grid.shape, np.eye(4))
        return offsets.square_().sum(0).sqrt_()

    def height_mm(self, point_mm: ArrayLike, up: ArrayLike) -> Tensor:
        """The height of each voxel above a plane."""
        normal = np.divide(up, np.linalg.norm(np.asarray(up)))
        return fields.spread((self.lattice_mm - point_mm) @ normal, self.grid.shape)

    def outside_mm(self, balls: Array, reach_mm: float = 0.01) -> Tensor:
        """Each voxel's distance from some balls (x, y, z, radius). It is negative inside, and at most the reach."""
        placed = np.c_[fields.indices_at(self.lattice_mm, self.grid.shape, balls[:, :3]), balls[:, 3]]
        return torch.from_numpy(distance_to_balls(self.grid.shape, self.grid.spacing_mm, placed, reach_mm))

    def near(self, mask: Tensor, distance_mm: float = 0.7) -> Tensor:
        """The voxels that lie within about a distance of a mask."""
        return blurred(mask.float(), 0.62 * distance_mm / self.grid.spacing_mm) > 0.05

    def mask(self, *structures: Structure) -> Tensor:
        return _among(self.labels, [structure.label for structure in structures])

    def made_of(self, *tissues: int) -> Tensor:
        return _among(self.tissue, tissues)

    def bone(self, from_labyrinth_mm: float = 0.0) -> Tensor:
        return (self.tissue >= codes.BONE + from_labyrinth_mm / codes.BONE_STEP_MM) & (self.tissue <= codes.FAR_BONE)

    def with_tissue(self, where: Tensor, code: int) -> "Phantom":
        return replace(self, tissue=self.tissue.masked_fill(where & (self.tissue != codes.MEASURED), code))

    def with_structure(self, where: Tensor, structure: Structure) -> "Phantom":
        """Add voxels to a structure. It takes none from another."""
        return replace(self, labels=self.labels.masked_fill(where & (self.labels == 0), structure.label))

    def with_wall(self, where: Tensor) -> "Phantom":
        """Put bone in place of the spaces there."""
        return self.with_tissue(where & self.made_of(*codes.SPACES), codes.FAR_BONE)

    def without(self, *structures: Structure, where: Tensor | bool = True) -> "Phantom":
        """Take structures away, from the image and from the truth."""
        return replace(self, labels=self.labels.masked_fill(self.mask(*structures) & where, 0))


def _among(values: Tensor, wanted: Sequence[int]) -> Tensor:
    return torch.from_numpy(among(values.numpy(), wanted))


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
    channel = rng.integers(len(ear.linings.array))
    open_space = _among(tissue, (codes.SOFT, codes.CRANIAL))
    measured_hu = None
    if (tissue == codes.MEASURED).any():
        measured_hu = fields.linear_at(ear.surroundings_hu.having(ear.surroundings_hu.array[channel]), in_ear, grid)
        open_space |= (tissue == codes.MEASURED) & (measured_hu > SOFT_TISSUE_HU[0]) & (measured_hu < SOFT_TISSUE_HU[1])
    linings = fields.nearest_at(ear.linings.having(ear.linings.array[channel]), in_ear, grid)
    labels = torch.where(open_space & (labels == 0), linings, labels)
    return Phantom(grid, tissue, labels, measured_hu, in_ear, ear.guides)


def _transplant(labels: Tensor, donor: Volume, lattice_mm: Array, grid: Grid) -> Tensor:
    given = [INNER_EAR] if donor.array.max() == INNER_EAR.label else [FACIAL_NERVE, INNER_EAR, MALLEUS, INCUS]
    kept = labels.masked_fill(_among(labels, [structure.label for structure in given]), 0)
    new = fields.nearest_at(donor, lattice_mm, grid)
    return torch.where(new > 0, new, kept)
