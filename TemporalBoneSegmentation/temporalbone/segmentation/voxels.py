"""Interpolate probabilities once onto the output grid, and only then choose each voxel's label."""

import math
from dataclasses import replace
from itertools import product

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from ..imaging.geometry import Array, Grid, Volume, affine, apply
from ..imaging.masks import indices_of
from ..imaging.resampling import index_to_unit
from ..imaging.runs import Runs
from ..network.devices import CPU
from ..scans.field import FieldOfView
from .prediction import FAINT, ProbabilityMap

MARGIN_MM = 2.0  # The grid reaches this far beyond whatever may be labelled. A guess.
_BLOCK = 4  # The work is done in cubes of so many voxels a side.
_MAY_BE_LABELLED = 0.15  # The grid holds every place of a higher probability. A guess.
_CERTAIN_LOG_ODDS = 4.0  # Log odds are kept within this, so that a certain voxel does not swamp the next. A guess.
_LEAST_LIKELY = 1 / (1 + math.exp(_CERTAIN_LOG_ODDS))


def fine_grid(scan: Grid, points_mm: Array, spacing_mm: float) -> Grid:
    """Cubic voxels around the points, along the scan's axes. The order in which a file stores those plays no part."""
    axes = scan.directions[:, scan.xyz_order]
    u, _, vt = np.linalg.svd(axes * np.where(np.diag(axes) < 0, -1, 1))  # The nearest axes that are at right angles.
    frame = affine(u @ vt)
    local = apply(np.linalg.inv(frame), points_mm)
    low, high = np.floor((local.min(0) - MARGIN_MM) / spacing_mm), np.ceil((local.max(0) + MARGIN_MM) / spacing_mm)
    return Grid.over(low * spacing_mm, high * spacing_mm, spacing_mm).moved(frame)


def extent_mm(maps: list[ProbabilityMap], atlas_to_patient: Array) -> Array:
    """Points in patient space that enclose whatever may be labelled, and the labyrinth's place in any case."""
    points = [np.zeros((1, 3))]
    for probability_map in maps:
        likely = (probability_map.values[::2, ::2, ::2] > _MAY_BE_LABELLED).nonzero().cpu().numpy() * 2
        points.append(apply(probability_map.grid.index_to_mm, likely))
    return apply(atlas_to_patient, np.vstack(points))


def label_voxels(
    maps: list[ProbabilityMap],
    atlas_to_patient: Array,
    grid: Grid,
    field_of_view: Grid,
    device: torch.device = CPU,
    *,
    log_odds: bool = False,
) -> tuple[Volume, dict[int, float]]:
    """The likeliest class of each voxel. The background has whatever probability the structures leave.

    With them comes, for each label that is drawn, the Dice that the network itself expects: its confidence.
    """
    maps = [replace(each, values=each.values.to(device), grid=each.grid.moved(atlas_to_patient)) for each in maps]
    # The grid is mostly empty, so the work is done in blocks, and only in those that a structure comes near.
    block_to_index = affine(np.eye(3) * _BLOCK, (_BLOCK - 1) / 2)
    blocks = Grid(tuple(math.ceil(n / _BLOCK) for n in grid.shape), grid.index_to_mm @ block_to_index)
    no_blocks = torch.zeros(blocks.shape, dtype=torch.bool, device=device)
    near = {label: no_blocks.clone() for label in sorted({each.label for each in maps})}
    for each in maps:
        _mark_blocks(near[each.label], blocks, each)
    busy = torch.stack([no_blocks, *near.values()]).any(0)
    origins = busy.nonzero().float() * _BLOCK
    if field_of_view.contains(blocks.corners_mm).all():
        seen = torch.ones((len(origins), _BLOCK**3), dtype=torch.bool, device=device)
    else:
        within = _in_unit(origins, grid, field_of_view).abs_() <= 1
        seen = within[..., 0] & within[..., 1] & within[..., 2]

    chosen = torch.zeros(seen.shape, dtype=torch.uint8, device=device)
    best = torch.zeros(seen.shape, device=device)
    total = torch.zeros(seen.shape, device=device)
    parts = {}
    at = _through_log_odds_at if log_odds else _at
    for label, own in near.items():
        rows = own[busy].nonzero()[:, 0]
        probability = seen[rows] * sum(at(origins[rows], grid, c) * c.weight for c in maps if c.label == label)
        chosen[rows] = chosen[rows].masked_fill_(probability > best[rows], label)
        best[rows] = torch.maximum(best[rows], probability)
        total[rows] = total[rows] + probability
        parts[label] = rows, probability
    chosen.masked_fill_(total + best <= 1, 0)

    confidence = {}
    for label, (rows, probability) in parts.items():
        if count := int((drawn := chosen[rows] == label).sum()):
            confidence[label] = float(2 * (probability * drawn).sum() / (probability.sum() + count))
    labels = np.zeros(np.multiply(blocks.shape, _BLOCK), np.uint8)
    by_block = labels.reshape([n for count in blocks.shape for n in (count, _BLOCK)]).transpose(0, 2, 4, 1, 3, 5)
    by_block[busy.cpu().numpy()] = chosen.cpu().numpy().reshape(-1, _BLOCK, _BLOCK, _BLOCK)
    return Volume(labels[tuple(map(slice, grid.shape))].copy(), grid.index_to_mm), confidence


def without_padding(labels: Volume, field: FieldOfView, to_field: Array) -> Volume:
    """Nothing stays labelled beyond the scan's data. Across a few blank slices it does, and is flagged."""
    index_to_field = to_field @ labels.index_to_mm
    # The field is convex, so it holds each run whose ends it holds.
    if (field.depth_mm(apply(index_to_field, Runs.of(labels.array).ends().reshape(-1, 3))) >= 0).all():
        return labels
    index = indices_of(labels.array)
    outside = field.depth_mm(apply(index_to_field, index)) < 0
    array = labels.array.copy()
    array[tuple(index[outside].T)] = 0
    return labels.having(array)


def _mark_blocks(marks: Tensor, blocks: Grid, probability_map: ProbabilityMap) -> None:
    """Mark each block that comes within half a voxel of a place where the probability is not faint."""
    to_blocks = probability_map.values.new_tensor(blocks.mm_to_index @ probability_map.grid.index_to_mm)
    places = (probability_map.values > FAINT).nonzero().float() @ to_blocks[:3, :3].T + to_blocks[:3, 3]
    last = torch.tensor(blocks.shape, device=marks.device) - 1
    half = to_blocks[:3, :3].abs().sum(1).cpu().numpy() / 2
    # On a very fine grid, whole blocks fit between a voxel's corners.
    steps = math.ceil(probability_map.grid.spacing_mm.max() / blocks.spacing_mm.min())
    for offset in product(*np.linspace(-half, half, steps + 1).T):
        marks[tuple((places + places.new_tensor(offset)).round().long().clamp(min=0).minimum(last).T)] = True


def _in_unit(origins: Tensor, grid: Grid, other: Grid) -> Tensor:
    """The (blocks, voxels, 3) voxels of blocks of one grid, in the coordinates that run from -1 to 1 across another."""
    matrix = index_to_unit(other.shape) @ other.mm_to_index @ grid.index_to_mm
    first_block = apply(matrix, np.indices((_BLOCK,) * 3).reshape(3, -1).T)
    steps = np.tile(matrix[:3, :3].T, _BLOCK**3)
    flat = torch.addmm(origins.new_tensor(first_block.ravel()), origins, origins.new_tensor(steps))
    return flat.unflatten(1, (-1, 3))


def _at(origins: Tensor, grid: Grid, probability_map: ProbabilityMap) -> Tensor:
    where = _in_unit(origins, grid, probability_map.grid)[None, None]
    return functional.grid_sample(probability_map.values[None, None], where, "bilinear", "zeros", False)[0, 0, 0]


def _through_log_odds_at(origins: Tensor, grid: Grid, probability_map: ProbabilityMap) -> Tensor:
    """Unlike probabilities, log odds do not level off within a voxel of a surface, so they place it more exactly."""
    span = 1 - 2 * _LEAST_LIKELY
    above_absent = (probability_map.values * span + _LEAST_LIKELY).logit_() + _CERTAIN_LOG_ODDS
    sampled = _at(origins, grid, replace(probability_map, values=above_absent))
    return sampled.sub_(_CERTAIN_LOG_ODDS).sigmoid_().sub_(_LEAST_LIKELY).div_(span)
