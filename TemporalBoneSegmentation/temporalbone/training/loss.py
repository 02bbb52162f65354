"""The paper's squared Dice loss, with cross-entropy, for windows in which some structures are not labelled."""

import torch
from torch import Tensor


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
    wanted = (truth.flatten(1)[:, None] == classes[:, None]).float()
    hits = probabilities * wanted
    # The constant keeps the ratio defined, and gentle, for a class that the batch lacks.
    dice = (2 * hits.sum((0, 2)) + 5) / (probabilities.square().sum((0, 2)) + wanted.sum((0, 2)) + 5)
    return 1 - dice.mean() - cross_entropy * (hits.sum(1) + 1e-7).log().mean(), dice.detach()
