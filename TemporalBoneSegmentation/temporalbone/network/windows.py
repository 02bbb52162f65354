"""Run a network over a volume window by window, and blend the windows where they overlap."""

import math
from collections.abc import Callable
from itertools import product

import numpy as np
import torch
from torch import Tensor

from .plan import Windows

Network = Callable[[Tensor, Tensor], Tensor]
"""From a batch of images and their half-size atlas channels to logits."""


def window_starts(length: int, windows: Windows) -> list[int]:
    """Even starts, evenly spread, that cover an axis of even length with at least the overlap asked for."""
    last = max(0, length - windows.size)
    count = math.ceil(last / (windows.size - 2 * windows.overlap)) + 1
    return (np.linspace(0, last // 2, count).round().astype(int) * 2).tolist()


def _shares(length: int, windows: Windows) -> dict[int, Tensor]:
    """Each window's share of its voxels along one axis: a Gaussian, scaled so that the windows' shares add up to 1."""
    size = min(length, windows.size)
    bell = torch.exp(-0.5 * torch.linspace(-4, 4, size) ** 2)
    starts, total = window_starts(length, windows), torch.zeros(length)
    for start in starts:
        total[start : start + size] += bell
    return {start: bell / total[start : start + size] for start in starts}


@torch.inference_mode()
def predict(
    network: Network,
    image: Tensor,
    prior: Tensor,
    windows: Windows,
    batch: int = 1,
    progress: Callable[[float], None] = lambda share: None,
) -> Tensor:
    """The (classes, i, j, k) probabilities of an image whose sides are multiples of the network's stride."""
    axes = [_shares(length, windows) for length in image.shape]
    sizes = [min(length, windows.size) for length in image.shape]
    corners = list(product(*axes))
    blended = None
    for first in range(0, len(corners), batch):
        progress(first / len(corners))
        group = corners[first : first + batch]
        boxes = [
            tuple(slice(start, start + size) for start, size in zip(corner, sizes, strict=True)) for corner in group
        ]
        halves = [(slice(None), *(slice(part.start // 2, part.stop // 2) for part in box)) for box in boxes]
        logits = network(
            torch.stack([image[box] for box in boxes])[:, None], torch.stack([prior[half] for half in halves])
        )
        for corner, box, one in zip(group, boxes, logits, strict=True):
            probabilities = one.contiguous().softmax(0, torch.float32)
            if len(corners) == 1:
                return probabilities
            if blended is None:
                blended = probabilities.new_zeros((len(one), *image.shape))
            i, j, k = (axis[start].to(image.device) for axis, start in zip(axes, corner, strict=True))
            blended[(slice(None), *box)].addcmul_(probabilities, i[:, None, None] * (j[:, None] * k))
    assert blended is not None
    return blended
