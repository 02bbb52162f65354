"""A part of a healthy ear that lesions are painted into, and the truth of what each voxel then holds."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import torch
from numpy.random import Generator
from numpy.typing import ArrayLike
from scipy import ndimage
from torch import Tensor

from ...anatomy.content import Content
from ...imaging.geometry import Grid
from ...imaging.masks import among
from ...imaging.resampling import blurred, positions
from ...structures import BONE_HU, EAR_CANAL, Structure
from .. import fields
from ..tissue import AIR_HU

_MOSTLY_AIR = 0.35  # A voxel with this share of air belongs to a space. Less would take in the septa.
_BONY_EAR_CANAL_X_MM = -21.0  # The sources label the ear canal out to here.
_LEAST_BLUR_MM = 0.12  # It smooths the steps of a mask.
_DENSE_BONE_HU = 1100.0  # Only bone that is denser than this can show as lucent. A guess.
_BESIDE_LOST_BONE_MM = 1.2  # The cells between lost septa count as lost too, since no scan shows where those stood.


@dataclass(eq=False)
class Canvas:
    """Each way of painting changes it in place, within a mask."""

    grid: Grid
    hu: Tensor
    air: Tensor
    """The share of each voxel that is the air of one of the ear's spaces."""
    labels: Tensor
    blur_mm: float
    """The image is this blurred already, so a lesion's edge must be too."""
    rng: Generator
    departures: Tensor = field(init=False)

    def __post_init__(self) -> None:
        self.departures = torch.zeros(self.grid.shape, dtype=torch.uint8)

    @cached_property
    def points_mm(self) -> Tensor:
        return positions(self.grid.shape, self.grid.index_to_mm)

    @property
    def spaces(self) -> Tensor:
        return self.air > _MOSTLY_AIR

    @property
    def bone(self) -> Tensor:
        return (self.hu > BONE_HU) & ~self.spaces

    def offsets_mm(self, centre_mm: ArrayLike) -> Tensor:
        return self.points_mm - self.points_mm.new_tensor(np.asarray(centre_mm))

    def within(self, radius_mm: float, centre_mm: ArrayLike) -> Tensor:
        return self.offsets_mm(centre_mm).square_().sum(-1) < radius_mm**2

    def mask(self, *structures: Structure) -> Tensor:
        return torch.from_numpy(among(self.labels.numpy(), [each.label for each in structures]))

    def near(self, mask: Tensor, distance_mm: float) -> Tensor:
        """The voxels that lie within about a distance of a mask. It is quick, and falls short around what is thin."""
        return mask | (blurred(mask.float(), 0.62 * distance_mm / self.grid.spacing_mm) > 0.05)

    def distance_mm(self, mask: Tensor) -> Tensor:
        if not mask.any():
            return torch.full(self.grid.shape, np.inf)
        return torch.from_numpy(ndimage.distance_transform_edt(~mask.numpy(), self.grid.spacing_mm))

    def fill(self, where: Tensor, soft_hu: float) -> None:
        """Put soft tissue in place of the air, and leave the bone."""
        self.departures.masked_fill_(where & self.spaces, Content.FILLED_SPACE)
        filled = self.air * self._share(where)
        self.hu = self.hu + filled * (soft_hu - AIR_HU)
        self.air = self.air - filled

    def replace(self, where: Tensor, soft_hu: float) -> None:
        """Put soft tissue in place of air and bone alike."""
        self.departures.masked_fill_(where & self.spaces, Content.FILLED_SPACE)
        self.departures.masked_fill_(where & self.bone, Content.LOST_BONE)
        self.paint(where, soft_hu)

    def hollow(self, where: Tensor) -> None:
        """Put air in place of everything."""
        lost = where & self.near(where & self.bone, _BESIDE_LOST_BONE_MM)
        air = torch.maximum(self.air, self._share(where) * self.near(self.bone, 3.0))
        self.paint(where, AIR_HU)
        self.departures.masked_fill_(where, Content.OTHER).masked_fill_(lost, Content.LOST_BONE)
        self.air = air

    def thin(self, where: Tensor, share_left: float) -> None:
        """Make dense bone less dense."""
        dense = where & (self.hu > _DENSE_BONE_HU)
        self.departures.masked_fill_(dense, Content.LUCENT_BONE)
        self.hu = self.hu - self._share(dense) * (1 - share_left) * self.hu.clamp(min=0)

    def ossify(self, where: Tensor, bone_hu: float, always_open: Tensor) -> None:
        """Put bone in place of what is less dense. That is a departure only in what is always open."""
        new = where & (self.hu < 0.6 * bone_hu)
        self.departures.masked_fill_(new, Content.OTHER).masked_fill_(new & always_open, Content.NEW_BONE)
        before = self.hu
        self.paint(where, bone_hu)
        self.hu = torch.maximum(before, self.hu)

    def let_in_air(self, where: Tensor) -> None:
        self.departures.masked_fill_(where, Content.AIR_IN_FLUID)
        self.paint(where, AIR_HU)

    def contents(self) -> Tensor:
        contents = torch.where(self.departures > 0, self.departures, self.spaces * Content.CLEAR_SPACE).to(torch.uint8)
        in_ear_canal = self.near(self.mask(EAR_CANAL), 0.5)
        contents.masked_fill_(in_ear_canal & (contents == Content.CLEAR_SPACE), Content.CLEAR_EAR_CANAL)
        contents.masked_fill_(in_ear_canal & (contents == Content.FILLED_SPACE), Content.FILLED_EAR_CANAL)
        return contents.masked_fill_(in_ear_canal & (self.points_mm[..., 0] < _BONY_EAR_CANAL_X_MM), Content.OTHER)

    def _share(self, where: Tensor) -> Tensor:
        return blurred(where.float(), max(self.blur_mm, _LEAST_BLUR_MM) / self.grid.spacing_mm)

    def paint(self, where: Tensor, hu: float | Tensor) -> None:
        """It marks no departure. On a real scan it gets noise, or its smoothness would give it away."""
        grain = fields.smooth_noise(self.grid, self.rng.uniform(0.5, 1.0), self.rng)
        share = self._share(where)
        self.hu = self.hu.lerp(hu + grain * self.rng.uniform(5, 70 if self.blur_mm else 20), share)
        self.air = self.air * (1 - share)
