"""Interpolate probabilities once onto the output grid, and only then choose each voxel's label."""

from dataclasses import dataclass

import numpy as np
import torch
from scipy.optimize import linear_sum_assignment

from ..geometry import Array, Grid, Volume, affine, apply
from ..network.devices import CPU
from ..network.prediction import Cloud
from ..resampling import inside, sample

_MARGIN_MM = 2.0


@dataclass(frozen=True, eq=False)
class Labelling:
    labels: Volume
    confidence: dict[int, float]
    """For each structure drawn, the Dice that the network itself expects: its probabilities against its label."""


def fine_grid(scan: Grid, points_mm: Array, spacing_mm: float) -> Grid:
    """Cubic voxels around the points, along the scan's axes. The order in which a file stores those plays no part."""
    axes = scan.index_to_mm[:3, :3] / scan.spacing_mm
    axes = axes[:, linear_sum_assignment(np.abs(axes), maximize=True)[1]]
    u, _, vt = np.linalg.svd(axes * np.where(np.diag(axes) < 0, -1, 1))  # The nearest axes that are at right angles.
    frame = affine(u @ vt, scan.corners_mm.mean(0))
    local = apply(np.linalg.inv(frame), points_mm)
    low, high = np.floor((local.min(0) - _MARGIN_MM) / spacing_mm), np.ceil((local.max(0) + _MARGIN_MM) / spacing_mm)
    return Grid.over(low * spacing_mm, high * spacing_mm, spacing_mm).moved(frame)


def extent_mm(clouds: list[Cloud], atlas_to_patient: Array) -> Array:
    """Points in patient space that enclose whatever may be labelled, and the labyrinth's place in any case."""
    points = [np.zeros((1, 3))]
    for cloud in clouds:
        likely = (cloud.values[::2, ::2, ::2] > 0.15).nonzero().cpu().numpy() * 2
        points.append(apply(cloud.grid.index_to_mm, likely))
    return apply(atlas_to_patient, np.vstack(points))


def label_voxels(
    clouds: list[Cloud], atlas_to_patient: Array, grid: Grid, field_of_view: Grid, device: torch.device = CPU
) -> Labelling:
    """The likeliest class of each voxel. The background has whatever probability the structures leave."""
    labels = torch.zeros(grid.shape, dtype=torch.uint8, device=device)
    best, total = torch.zeros(grid.shape, device=device), torch.zeros(grid.shape, device=device)
    parts = {}
    for label in sorted({cloud.label for cloud in clouds}):
        own = [cloud for cloud in clouds if cloud.label == label]
        box = grid.box_around(apply(atlas_to_patient, np.vstack([cloud.grid.corners_mm for cloud in own])))
        part = grid.crop(box)
        if 0 in part.shape:
            continue
        probability = torch.zeros(part.shape, device=device)
        for cloud in own:
            values = sample(
                cloud.values[None].to(device), atlas_to_patient @ cloud.grid.index_to_mm, part, padding="zeros"
            )[0]
            probability.add_(values, alpha=cloud.weight)
        probability *= inside(field_of_view, part, device)
        labels[box].masked_fill_(probability > best[box], label)
        best[box] = torch.maximum(best[box], probability)
        total[box] += probability
        parts[label] = (box, probability)
    labels.masked_fill_(total.add_(best) <= 1, 0)
    confidence = {}
    for label, (box, probability) in parts.items():
        if count := int((drawn := labels[box] == label).sum()):
            confidence[label] = float(2 * (probability * drawn).sum() / (probability.sum() + count))
    return Labelling(Volume(labels.cpu().numpy(), grid.index_to_mm), confidence)
