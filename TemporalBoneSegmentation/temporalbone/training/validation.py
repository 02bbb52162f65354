"""A quick measure of a network during training."""

import math

import torch
from torch import nn

from .batches import Batches

_WINDOWS = 16


@torch.no_grad()
def window_dice(network: nn.Module, batches: Batches, device: torch.device) -> dict[int, float]:
    """Dice by label, pooled over the same few windows each time. A label counts only where it is known."""
    classes = torch.arange(len(batches.network_pass.labels) + 1)
    both, drawn, wanted = torch.zeros((3, len(classes)))
    for step in range(math.ceil(_WINDOWS / batches.size)):
        image, prior, truth, known = batches[step]
        found = network(image.to(device), prior.to(device)).movedim(1, -1).argmax(-1).cpu()
        a, b = ((x.flatten(1)[:, None] == classes[:, None]) & known[..., None] for x in (found, truth))
        both = both + (a & b).sum((0, 2))
        drawn = drawn + a.sum((0, 2))
        wanted = wanted + b.sum((0, 2))
    dice = 2 * both / (drawn + wanted)
    return {label: float(dice[n]) for n, label in enumerate(batches.network_pass.labels, 1) if wanted[n]}
