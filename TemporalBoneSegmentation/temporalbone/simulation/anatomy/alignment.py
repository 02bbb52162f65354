"""Bring the surfaces of one ear onto those of another, rigidly and by a smooth warp."""

from collections.abc import Iterable

import numpy as np
import torch
from scipy import linalg
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from ...imaging.geometry import Array, Volume, affine, apply, fit_rigid, thin
from ...imaging.masks import split_labels, surface_mm
from ..fields import covariance

Surfaces = dict[int, Array]  # Points on each structure's surface in mm, by label.


def surfaces_of(labels: Volume, wanted: Iterable[int]) -> Surfaces:
    """The centres of the voxel faces that bound each label."""
    masks = split_labels(labels)
    return {label: surface_mm(masks[label]) for label in wanted}


def moved(surfaces: Surfaces, transform: Array) -> Surfaces:
    return {label: apply(transform, points) for label, points in surfaces.items()}


def align(source: Surfaces, target: Surfaces, start: Array | None = None, rounds: int = 30) -> tuple[Array, float]:
    """Fit by iterative closest points, structure by structure. Return the transform and the mean gap in mm."""
    labels = sorted(source.keys() & target.keys())
    if start is None:
        start = fit_rigid(*(np.array([ear[label].mean(0) for label in labels]) for ear in (source, target)))
    points = {label: thin(source[label], 0.8) for label in labels}
    trees = {label: KDTree(target[label]) for label in labels}
    transform = start
    stacked = np.vstack(list(points.values()))
    for _ in range(rounds):
        nearest = np.vstack([target[n][trees[n].query(apply(transform, points[n]))[1]] for n in labels])
        transform = fit_rigid(stacked, nearest)
    return transform, float(np.linalg.norm(apply(transform, stacked) - nearest, axis=1).mean())


def align_from_any_pose(source: Surfaces, target: Surfaces) -> Array:
    source_centre, target_centre = (np.vstack(list(ear.values())).mean(0) for ear in (source, target))
    turns = Rotation.create_group("I").as_matrix()
    sparse = {label: thin(points, 1.6) for label, points in source.items()}
    fits = [align(sparse, target, affine(turn, target_centre - turn @ source_centre), 12) for turn in turns]
    return align(source, target, min(fits, key=lambda fit: fit[1])[0])[0]


def fit_warp(anchors_mm: Array, shifts_mm: Array, slack: float | Array) -> Array:
    """The weights of a warp that gives about these shifts, (..., anchors, 3). More slack makes it smoother."""
    return linalg.inv(_covariance(anchors_mm) + np.eye(len(anchors_mm)) * slack) @ shifts_mm


def _covariance(anchors_mm: Array) -> Array:
    anchors = torch.from_numpy(anchors_mm)
    return covariance(anchors, anchors).numpy()


def match(source: Surfaces, target: Surfaces) -> tuple[Array, Array]:
    """Points on the source, and the shifts that carry them onto the same place of the target."""
    labels = sorted(source.keys() & target.keys())
    points = {label: thin(source[label], 1.3) for label in labels}
    anchors = np.vstack(list(points.values()))
    alike = _covariance(anchors)
    trees = {label: KDTree(target[label]) for label in labels}
    ends = np.cumsum([len(part) for part in points.values()])[:-1]
    shifts = np.vstack([np.tile(target[n].mean(0) - source[n].mean(0), (len(points[n]), 1)) for n in labels])
    for slack in (10.0, 1.0, 0.2, 0.03):
        smoother = linalg.solve(alike + slack * np.eye(len(anchors)), alike, assume_a="pos")
        for _ in range(6):
            current = np.split(anchors + smoother @ shifts, ends)
            nearest = [target[n][trees[n].query(part)[1]] for n, part in zip(labels, current, strict=True)]
            shifts = np.vstack(nearest) - anchors
    return anchors, shifts
