"""Curves, and tubes around them."""

import numpy as np
from numpy.typing import ArrayLike

from .geometry import Array, Grid, apply


def evenly_spaced(line: Array, step_mm: float) -> Array:
    """Points at most a step apart along a line. Columns after the third, such as a radius, are carried along."""
    along = np.r_[0, np.cumsum(np.linalg.norm(np.diff(line[:, :3], axis=0), axis=1))]
    stations = np.linspace(0, along[-1], int(along[-1] / step_mm) + 2)
    return np.transpose([np.interp(stations, along, column) for column in line.T])


def tube(points_mm: ArrayLike, radii_mm: ArrayLike) -> Array:
    """Balls (x, y, z, radius) that make a smooth tube along a line. There is one radius, or one for each point."""
    points = np.asarray(points_mm, float)
    radii = np.broadcast_to(radii_mm, len(points))
    return evenly_spaced(np.c_[points, radii], 0.6 * float(radii.min()))


def bezier(controls_mm: ArrayLike, count: int = 12) -> Array:
    """Points on the curve that runs from the first control point to the last, drawn towards the others."""
    share = np.linspace(0, 1, count)[:, None]
    points = np.asarray(controls_mm, float)[:, None]
    while len(points) > 1:
        points = (1 - share) * points[:-1] + share * points[1:]
    return points[0]


def distance_to_balls(shape: tuple[int, ...], spacing_mm: Array, balls: Array, reach_mm: float) -> Array:
    """From each voxel to the surface of some balls (i, j, k, radius in mm): negative inside, and at most the reach."""
    distance = np.full(shape, reach_mm, np.float32)
    extent = (balls[:, 3:] + reach_mm) / spacing_mm
    lows = np.clip(np.ceil(balls[:, :3] - extent), 0, shape).astype(int)
    highs = np.clip(np.floor(balls[:, :3] + extent) + 1, 0, shape).astype(int)
    for n in np.flatnonzero((lows < highs).all(1)):
        i, j, k = (
            np.square((np.arange(low, high) - centre) * step, dtype=np.float32)
            for low, high, centre, step in zip(lows[n], highs[n], balls[n], spacing_mm, strict=False)
        )
        part = distance[tuple(map(slice, lows[n], highs[n]))]
        np.minimum(part, np.sqrt(i[:, None, None] + (j[:, None] + k)) - np.float32(balls[n, 3]), out=part)
    return distance


def outside_balls_mm(grid: Grid, balls: Array, reach_mm: float = 0.01) -> Array:
    """`distance_to_balls` for balls (x, y, z, radius) in the frame of a grid whose axes are at right angles."""
    placed = np.c_[apply(grid.mm_to_index, balls[:, :3]), balls[:, 3]]
    return distance_to_balls(grid.shape, grid.spacing_mm, placed, reach_mm)
