"""The shapes of lesions, as masks on a canvas. Each has a random form about a given centre."""

import numpy as np
import torch
from scipy.spatial.transform import Rotation
from torch import Tensor

from ...imaging.geometry import Array
from ...imaging.tubes import bezier, outside_balls_mm, tube
from .. import fields
from .canvas import Canvas


def blob(canvas: Canvas, centre_mm: Array, radius_mm: float) -> Tensor:
    """An ellipsoid, from smooth to lobed."""
    rng = canvas.rng
    axes = Rotation.from_quat(rng.normal(size=4)).as_matrix() / (radius_mm * np.exp(rng.normal(0, 0.2, 3)))
    lobes = rng.uniform(0, 0.22) * fields.smooth_noise(canvas.grid, max(1.0, 0.7 * radius_mm), rng)
    return (canvas.offsets_mm(centre_mm) @ torch.tensor(axes, dtype=torch.float32)).norm(dim=-1) + lobes < 1


def sheet(canvas: Canvas, centre_mm: Array, thickness_mm: float, radius_mm: float) -> Tensor:
    """A wavy disc."""
    rng = canvas.rng
    normal = rng.normal(size=3)
    height_mm = canvas.offsets_mm(centre_mm) @ torch.tensor(normal / np.linalg.norm(normal), dtype=torch.float32)
    height_mm += rng.uniform(0, 0.7) * fields.smooth_noise(canvas.grid, rng.uniform(4, 10), rng)
    return (height_mm.abs() < thickness_mm / 2) & canvas.within(radius_mm, centre_mm)


def channel(canvas: Canvas, centre_mm: Array, radius_mm: float) -> Tensor:
    """A bent tube."""
    rng = canvas.rng
    direction = rng.normal(size=3)
    half_mm = direction / np.linalg.norm(direction) * rng.uniform(3, 13)
    bend_mm = rng.normal(0, 1.5, 3)
    course_mm = bezier([centre_mm - half_mm + bend_mm, centre_mm - bend_mm, centre_mm + half_mm + bend_mm])
    return torch.from_numpy(outside_balls_mm(canvas.grid, tube(course_mm, radius_mm)) < 0)


def sleeve_mm(canvas: Canvas, around: Tensor, centre_mm: Array, width_mm: float, radius_mm: float) -> Tensor:
    """How far each voxel lies outside a layer around a mask. The layer tapers away from the centre."""
    taper = (1 - (canvas.offsets_mm(centre_mm).norm(dim=-1) / radius_mm) ** 4).clamp(min=-2)
    return canvas.distance_mm(around) - width_mm * taper
