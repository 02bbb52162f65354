"""What a network is given. Training and inference both go through here."""

from collections.abc import Mapping

import numpy as np
import torch
from torch import Tensor

from ..imaging.geometry import Grid, Volume
from ..imaging.resampling import along, smooth
from ..structures import BY_LABEL, Structure
from .spec import Normalisation, Pass

OUT_OF_VIEW_HU = -1000.0


def normalised(hu: Tensor, rule: Normalisation, seen: Tensor | None = None) -> Tensor:
    """For histogram standardisation, give a pass's whole region and which of its voxels are in view."""
    if rule.histogram_targets:
        from .standardisation import Standardiser

        values = hu.cpu().numpy()
        standardiser = Standardiser.of(values, rule.histogram_targets, None if seen is None else seen.cpu().numpy())
        return torch.from_numpy(standardiser(values)).to(hu.device)
    return (hu.clamp(rule.low_hu, rule.high_hu) - rule.centre_hu) / rule.scale_hu


def atlas_prior(probabilities: Mapping[Structure, Volume], network_pass: Pass) -> Volume:
    """The blurred probabilities that a pass uses. The square root lets their tails be felt."""
    channels = [probabilities[BY_LABEL[label]] for label in network_pass.atlas_labels]
    chosen = channels[0].having(np.stack([channel.array for channel in channels]))
    margin = 4 * network_pass.atlas_blur_mm / chosen.grid.spacing_mm
    chosen = chosen.crop(chosen.grid.box_around(network_pass.grid.corners_mm, margin))
    blurred = smooth(chosen, network_pass.atlas_blur_mm, 2 * network_pass.spacing_mm)
    return blurred.having(2 * np.sqrt(blurred.array / (blurred.array.max((1, 2, 3), keepdims=True) + 1e-9)))


def prior_on(prior: Volume, grid: Grid, device: torch.device | str = "cpu") -> Tensor:
    """The prior at the even voxels of a grid that, like the atlas's own, follows the axes of the atlas frame."""
    half = grid.crop((slice(None, None, 2),) * 3)
    to_prior = prior.grid.mm_to_index @ half.index_to_mm
    matrices = []
    for axis, (new, old) in enumerate(zip(half.shape, prior.grid.shape, strict=True)):
        places = torch.arange(new) * to_prior[axis, axis] + to_prior[axis, 3]
        matrices.append((1 - (places[:, None] - torch.arange(old)).abs()).clamp(min=0).to(device))
    used = [matrix.any(0) for matrix in matrices]
    box = tuple(slice(int(u.int().argmax()), int(u.int().argmax() + u.sum().clamp(min=1))) for u in used)
    values = torch.from_numpy(prior.array[(slice(None), *box)].copy()).to(device)
    return along(values, [matrix[:, part] for matrix, part in zip(matrices, box, strict=True)])
