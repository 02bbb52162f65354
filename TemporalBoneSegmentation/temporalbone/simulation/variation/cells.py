"""Air cells: more of them, fewer, against the nerve, or drilled away."""

import numpy as np
from numpy.random import Generator
from torch import Tensor

from ...imaging.tubes import tube
from ...structures import EAR_CANAL
from .. import codes, fields
from ..phantom import Phantom
from .nerves import mastoid_segment_mm

_BOWL_CENTRE_MM = (-20, 7, -2)


def away_from_walls(phantom: Phantom, wall_mm: float) -> Tensor:
    return ~phantom.near((phantom.labels > 0) | phantom.made_of(codes.SOFT, codes.CRANIAL, codes.TRACT), wall_mm)


def with_more_cells(phantom: Phantom, rng: Generator) -> Phantom:
    """Hollow out thick bone, leaving its walls and a honeycomb of thin septa."""
    grid = phantom.grid
    hollow = fields.smooth_noise(grid, rng.uniform(1.5, 6), rng) > rng.uniform(-1.2, 0.5)
    hollow &= phantom.bone(rng.uniform(1.5, 4)) & away_from_walls(phantom, rng.uniform(0.3, 0.8))
    cell_mm = rng.uniform(1.2, 3.5)
    for _ in range(2):  # The sheets on which two noises are zero cut each other into cells.
        hollow &= fields.smooth_noise(grid, cell_mm, rng).abs() > rng.uniform(0.15, 0.35) / cell_mm
    return phantom.with_tissue(hollow, int(rng.choice([codes.MASTOID, codes.CELL, codes.APEX])))


def with_solid_mastoid(phantom: Phantom, rng: Generator) -> Phantom:
    solid = fields.smooth_noise(phantom.grid, rng.uniform(2, 6), rng) < rng.uniform(0.5, 2)
    return phantom.with_tissue(solid & phantom.made_of(codes.MASTOID, codes.APEX), codes.FAR_BONE)


def with_cells_against_the_nerve(phantom: Phantom, rng: Generator) -> Phantom:
    """Long cells beside the mastoid segment, behind a wall that may be too thin for a scanner to show."""
    line = mastoid_segment_mm(phantom)
    cells = []
    for _ in range(rng.integers(2, 8)):
        radius_mm = rng.uniform(0.6, 2.4)
        angle = rng.uniform(0, 2 * np.pi)
        centre = rng.choice(line) + (0.5 + radius_mm) * np.array([np.cos(angle), np.sin(angle), 0])
        half_mm = rng.normal(0, (0.5, 0.5, 1.8))
        cells.append(tube([centre - half_mm, centre + half_mm], radius_mm * rng.uniform(0.7, 1.1, 2)))
    room = phantom.bone(1.0) | phantom.made_of(codes.MASTOID, codes.APEX, codes.GAP)
    nerve_wall = ~away_from_walls(phantom, rng.uniform(0.15, 0.5))
    for balls in cells:
        outside_mm = phantom.outside_mm(balls, 0.3)
        phantom = phantom.with_tissue(room & (outside_mm < rng.uniform(0.1, 0.3)), codes.FAR_BONE)
        phantom = phantom.with_tissue(room & (outside_mm < 0) & ~nerve_wall, codes.CELL)
    return phantom


def with_drilled_mastoid(phantom: Phantom, rng: Generator) -> Phantom:
    bowl = phantom.distance_mm(rng.normal(_BOWL_CENTRE_MM, 2), (1.5, 1, 1.2)) < rng.uniform(7, 10)
    spared = phantom.near(((phantom.labels > 0) & ~phantom.mask(EAR_CANAL)) | phantom.made_of(codes.CRANIAL))
    return phantom.with_tissue(bowl & ~spared & phantom.bone(1.5), codes.MASTOID)
