"""Enlargement by a whole factor. Output voxel 0 sits on input voxel 0, and the far edge is held."""

import torch
from torch import Tensor

Box = tuple[slice, ...]
WHOLE: Box = (slice(None),) * 3


def in_box(values: Tensor, box: Box) -> Tensor:
    """A box of the last three axes."""
    return values[..., box[0], box[1], box[2]]


def _matrix(length: int, factor: int, kind: str, like: Tensor) -> Tensor:
    position = torch.arange(length * factor, device=like.device) / factor
    nodes = torch.arange(-1, length + 2, device=like.device)
    distance = (position[:, None] - nodes).abs()
    if kind == "linear":
        weights = (1 - distance).clamp(min=0)
    else:
        weights = ((2 - distance).clamp(min=0) ** 3 - 4 * (1 - distance).clamp(min=0) ** 3) / 6
    held = nodes.clamp(0, length - 1)[:, None] == torch.arange(length, device=like.device)
    return (weights @ held.float()).to(like.dtype)


def enlarge(values: Tensor, factor: int, kind: str, part: Box = WHOLE) -> Tensor:
    """A part of (batch, channel, i, j, k) values, enlarged linearly or with a cubic B-spline. It is channels-last."""
    if factor == 1:
        return in_box(values, part)
    values = values.movedim(1, -1)
    for axis in (3, 2, 1):
        shape = values.shape
        before = values.shape[:axis].numel()
        matrix = _matrix(shape[axis], factor, kind, values)[part[axis - 1]]
        values = torch.bmm(matrix.expand(before, -1, -1), values.reshape(before, shape[axis], -1))
        values = values.view(*shape[:axis], len(matrix), *shape[axis + 1 :])
    return values.movedim(-1, 1)
