"""Enlargement by a whole factor. Output voxel 0 sits on input voxel 0, and the far edge is held."""

import torch
from torch import Tensor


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


def enlarge(values: Tensor, factor: int, kind: str) -> Tensor:
    """Enlarge (batch, channel, i, j, k) values, linearly or with a cubic B-spline. The result is channels-last."""
    batch, channels, *shape = values.shape
    if factor == 1:
        return values
    values = values.permute(0, 2, 3, 4, 1)
    for axis, length in reversed(list(enumerate(shape))):
        before = batch * torch.Size(shape[:axis]).numel()
        matrix = _matrix(length, factor, kind, values)
        values = torch.bmm(matrix.expand(before, -1, -1), values.reshape(before, length, -1))
    return values.reshape(batch, *(n * factor for n in shape), channels).permute(0, 4, 1, 2, 3)
