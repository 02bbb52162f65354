"""The paper's squared Dice loss, with cross-entropy, for windows in which some structures are not labelled."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from ..imaging.resampling import blurred

_RARE_CLASS_WEIGHT = 0.06  # A guess.
_SMALL_LESION_SAMPLES = 100  # A class with fewer in a batch counts for less, so that a sliver does not rule a step.


def segmentation_loss(
    logits: Tensor, truth: Tensor, known: Tensor, cross_entropy: float = 0.0
) -> tuple[Tensor, Tensor]:
    """The loss, and each class's squared Dice over the batch.

    `truth` holds a class for each voxel. `known` is (batch, classes): a class that a window does not label
    counts with the background there, so that drawing it costs nothing and earns nothing.
    """
    classes = torch.arange(logits.shape[1], device=logits.device)
    probabilities = logits.flatten(2).float().contiguous().softmax(1)
    goes_to = torch.where(known, classes, 0)
    probabilities = (goes_to[:, None] == classes[:, None]).float() @ probabilities
    wanted = (goes_to.gather(1, truth.flatten(1).long())[:, None] == classes[:, None]).float()
    hits = probabilities * wanted
    # The constant keeps the ratio defined, and gentle, for a class that the batch lacks.
    dice = (2 * hits.sum((0, 2)) + 5) / (probabilities.square().sum((0, 2)) + wanted.sum((0, 2)) + 5)
    return 1 - dice.mean() - cross_entropy * (hits.sum(1) + 1e-7).log().mean(), dice.detach()


def thin_cores(truth: Tensor) -> Tensor:
    """The voxels along the middle of whatever is only a few voxels thick, such as a semicircular canal."""
    drawn = (truth > 0).float()
    near, far = (blurred(drawn, np.full(3, sigma)) for sigma in (1, 3))
    return (near > 0.68) & (far < 0.4) & (truth > 0)


def core_loss(logits: Tensor, truth: Tensor, cores: Tensor) -> Tensor:
    """Cross-entropy on thin cores alone. Dice barely notices when one breaks; a surgeon does."""
    chosen = logits.movedim(1, -1)[cores].float()
    return functional.cross_entropy(chosen, truth[cores].long(), reduction="sum") / (len(chosen) + 50)


def rare_class_loss(logits: Tensor, truth: Tensor, known: Tensor, classes: Sequence[int]) -> Tensor:
    """Without it, the Dice loss of the batches that lack a class teaches the network never to draw that class."""
    wanted = known.gather(1, truth.long()) & torch.isin(truth, truth.new_tensor(classes))
    chosen = truth[wanted].long()
    losses = functional.cross_entropy(logits.movedim(1, -1)[wanted].float(), chosen, reduction="none")
    return _RARE_CLASS_WEIGHT * (losses / (chosen.bincount()[chosen] + _SMALL_LESION_SAMPLES)).sum()


def memory_loss(logits: Tensor, first_logits: Tensor, known: Tensor) -> Tensor:
    """How far the structures that a window does not label have moved from what the starting network drew."""
    classes = torch.arange(logits.shape[1], device=logits.device)
    merge = (torch.where(known, 0, classes)[:, None] == classes[:, None]).float()
    now, first = (merge @ x.flatten(2).float().contiguous().softmax(1) + 1e-7 for x in (logits, first_logits))
    divergence = (first * (first.log() - now.log())).sum(1).mean()
    # Each structure's own squared error too, or the stapes would count for nothing beside the background.
    errors = (now - first).square().sum((0, 2)) / (now.square().sum((0, 2)) + first.square().sum((0, 2)) + 5)
    return divergence + 0.2 * errors.mean()
