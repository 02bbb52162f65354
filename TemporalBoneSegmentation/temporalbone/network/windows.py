"""Run a network over a volume window by window, and merge the windows where they overlap."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import product

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from .spec import Windows
from .upsampling import Box, in_box

# A network maps a batch of images and their half-size atlas channels to logits: all of them, or those of a box.
Network = Callable[[Tensor, Tensor, Box | None], Tensor]
_SLAB_PLANES = 8
_RELEASE_BATCH = 10  # The authors' release runs so many windows at once.


def fitted(length: int, windows: Windows, stride: int) -> Windows:
    """Along one axis: as many windows as their size demands, but no larger than their overlap needs."""
    shared = 2 * windows.overlap
    count = max(1, math.ceil((length - shared) / (windows.size - shared)))
    size = math.ceil((length + shared * (count - 1)) / count / stride) * stride
    return windows if count == 1 else replace(windows, size=size)


def window_starts(length: int, windows: Windows) -> list[int]:
    """Even starts, evenly spread, that cover an axis of even length with at least the overlap asked for."""
    last = max(0, length - windows.size)
    count = math.ceil(last / (windows.size - 2 * windows.overlap)) + 1
    return (np.linspace(0, last // 2, count).round().astype(int) * 2).tolist()


def _shares(length: int, windows: Windows) -> dict[int, Tensor]:
    """Each window's share of its voxels along one axis: a Gaussian, scaled so that the windows' shares add up to 1."""
    size = min(length, windows.size)
    bell = torch.exp(-0.5 * torch.linspace(-4, 4, size) ** 2)
    starts = window_starts(length, windows)
    total = torch.zeros(length)
    for start in starts:
        total[start : start + size] += bell
    return {start: bell / total[start : start + size] for start in starts}


def _logits(
    network: Network,
    image: Tensor,
    prior: Tensor,
    boxes: list[Box],
    batch: int,
    progress: Callable[[float], None],
    border: int = 0,
) -> Iterator[tuple[Box, Tensor]]:
    """Each window's logits and their place, less a border on every side that lies inside the image."""
    for first in range(0, len(boxes), batch):
        progress(first / len(boxes))
        group = boxes[first : first + batch]
        halves = [(slice(None), *(slice(part.start // 2, part.stop // 2) for part in box)) for box in group]
        images = torch.stack([image[box] for box in group])
        priors = torch.stack([prior[half] for half in halves])
        starts, stops = np.transpose([[(part.start, part.stop) for part in box] for box in group], (2, 0, 1))
        lows, highs = border * (starts > 0), stops - starts - border * (stops < image.shape)
        wanted = _box(lows.min(0), highs.max(0)) if border else None
        for start, low, high, logits in zip(starts, lows, highs, network(images[:, None], priors, wanted), strict=True):
            yield _box(start + low, start + high), logits[(slice(None), *_box(low - lows.min(0), high - lows.min(0)))]


def _box(low: np.ndarray, high: np.ndarray) -> Box:
    return tuple(map(slice, low.tolist(), high.tolist()))


@torch.inference_mode()
def blended(
    network: Network,
    image: Tensor,
    prior: Tensor,
    windows: Windows,
    batch: int = 1,
    progress: Callable[[float], None] = lambda share: None,
    stride: int = 8,
) -> Tensor:
    """The (classes, i, j, k) probabilities of an image whose sides are multiples of the network's stride."""
    axes = [_shares(length, fitted(length, windows, stride)) for length in image.shape]
    total = None
    boxes = list(product(*([slice(start, start + len(share)) for start, share in axis.items()] for axis in axes)))
    for box, logits in _logits(network, image, prior, boxes, batch, progress):
        if total is None:
            total = logits.new_zeros((len(logits), *image.shape), dtype=torch.float32)
        i, j, k = (axis[part.start].to(image.device) for axis, part in zip(axes, box, strict=True))
        # Slab by slab, the softmax stays in the processor's cache.
        slabs = (each.split(_SLAB_PLANES, 1) for each in (in_box(total, box), logits, i[None, :, None, None]))
        for merged, of_slab, shares in zip(*slabs, strict=True):
            merged.addcmul_(of_slab.contiguous().softmax(0, torch.float32), shares * (j[:, None] * k))
    assert total is not None
    return total


def release_corners(shape: Sequence[int], windows: Windows) -> list[tuple[int, int, int]]:
    """The windows of the authors' release, in the order in which it last writes each."""
    axes = []
    for length in shape:
        last = length - windows.size
        starts = [*range(0, last, windows.size - 2 * windows.overlap), last]
        axes.append([*starts, round(last / 2)] if len(starts) == 2 and last > 1 else starts)
    corners = [(i, j, k) for j in axes[1] for i in axes[0] for k in axes[2]]
    # The release fills its last batch by starting over, and what it writes last wins.
    repeated = -len(corners) % _RELEASE_BATCH % len(corners)
    return corners[repeated:] + corners[:repeated]


@torch.inference_mode()
def stitched(
    network: Network,
    image: Tensor,
    windows: Windows,
    keep: Callable[[Tensor], Tensor],
    batch: int = 1,
    progress: Callable[[float], None] = lambda share: None,
) -> Tensor:
    """What `keep` makes of each window's logits, less the window's border.

    The release leaves the image's own border blank and fails on a short axis. Here the outermost windows keep their
    outer borders, and a short axis is padded with the image's lowest value.
    """
    short = [max(0, windows.size - length) for length in image.shape]
    original = tuple(slice(n // 2, n // 2 + length) for n, length in zip(short, image.shape, strict=True))
    if any(short):
        padding = [side for n in short[::-1] for side in (n // 2, n - n // 2)]
        image = functional.pad(image, padding, value=float(image.min()))
    boxes = [tuple(slice(at, at + windows.size) for at in corner) for corner in release_corners(image.shape, windows)]
    whole = None
    no_prior = image.new_empty((0, *image.shape))
    for box, logits in _logits(network, image, no_prior, boxes, batch, progress, windows.overlap):
        kept = keep(logits)
        if whole is None:
            whole = kept.new_zeros((*kept.shape[:-3], *image.shape))
        in_box(whole, box).copy_(kept)
    assert whole is not None
    return in_box(whole, original)
