"""Fit each full ear to the donors, and give each fit the ways in which its vessels and canal may vary."""

import numpy as np
from scipy.spatial import KDTree
from trimesh import Trimesh

from ...imaging.geometry import Array, Grid, Volume, thin
from ...structures import CAROTID, INTERNAL_AUDITORY_CANAL, SIGMOID_SINUS
from ..library import Variant
from . import sources
from .alignment import Surfaces, fit_warp, match

# One standard deviation, in mm, of a shift along x, y and z, and of the radius.
_SPREAD_MM = {
    SIGMOID_SINUS.label: (1.8, 1.8, 1.5, 0.7),
    CAROTID.label: (0.8, 0.9, 0.9, 0.33),
    INTERNAL_AUDITORY_CANAL.label: (1.0, 0.4, 0.4, 0.4),
}


def donor_labels(meshes: dict[int, Trimesh]) -> Volume:
    vertices = np.vstack([mesh.vertices for mesh in meshes.values()])
    grid = Grid.over(vertices.min(0) - 0.5, vertices.max(0) + 0.5, 0.12)
    labels = np.zeros(grid.shape, np.uint8)
    for label, mesh in meshes.items():
        labels[sources.filled(mesh, grid)] = label
    return Volume(labels, grid.index_to_mm)


def variant(ear_name: str, ear: Surfaces, donor_name: str, donor: Surfaces) -> Variant:
    """`ear` has the surfaces of all structures. Those that `donor` has are matched, and then held still."""
    anchors, shifts = match(donor, ear)
    held = KDTree(anchors)
    free = {label: thin(ear[label], 5.0 if label == SIGMOID_SINUS.label else 2.8) for label in _SPREAD_MM}
    free = {label: points[held.query(points)[0] > 2.2] for label, points in free.items()}
    all_anchors = np.vstack([anchors, *free.values()])
    modes = np.zeros((1 + 4 * len(free), *all_anchors.shape))
    modes[0, : len(anchors)] = shifts
    start = len(anchors)
    for n, (label, points) in enumerate(free.items()):
        shifted = [np.broadcast_to(axis, points.shape) for axis in np.eye(3)]
        directions = np.stack([*shifted, _outward(points, ear[label])])
        room = np.clip(held.query(points)[0] / 6, 0, 1)[:, None]
        room = np.stack([room, room, room, np.sqrt(room)])
        spread_mm = np.reshape(_SPREAD_MM[label], (4, 1, 1))
        modes[1 + 4 * n : 5 + 4 * n, start : start + len(points)] = directions * room * spread_mm
        start += len(points)
    slack = np.r_[np.full(len(anchors), 0.03), np.full(len(all_anchors) - len(anchors), 0.06)]
    weights = fit_warp(all_anchors, modes, slack)
    return Variant(ear_name, donor_name, all_anchors.astype(np.float32), weights.astype(np.float32))


def reshaping(ear_name: str, ear: Surfaces, shape: Surfaces) -> Variant:
    """The ear with its own structures, warped to another shape."""
    anchors, shifts = match(shape, ear)
    return Variant(ear_name, "", anchors, fit_warp(anchors, shifts[None], 0.03))


def _outward(points: Array, surface: Array) -> Array:
    """Unit vectors out of a tube."""
    surface = thin(surface, 0.7)
    outward = points - [surface[near].mean(0) for near in KDTree(surface).query_ball_point(points, 4.0)]
    return outward / (np.linalg.norm(outward, axis=1, keepdims=True) + 1e-6)
