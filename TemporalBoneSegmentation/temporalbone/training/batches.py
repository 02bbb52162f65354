"""Batches of network inputs, each a function of the seed and the step alone."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from ..imaging.geometry import Volume, affine
from ..network.inputs import normalised, prior_on
from ..network.spec import Normalisation, Pass
from .patches import Patch, PatchSource

# Images, atlas channels, each voxel's class, and the classes that each window labels.
Batch = tuple[Tensor, Tensor, Tensor, Tensor]


@dataclass(frozen=True, eq=False)
class Batches:
    network_pass: Pass
    normalisation: Normalisation
    prior: Volume | None
    sources: Sequence[tuple[PatchSource, float]]
    """Each source with its share of the windows."""
    size: int
    seed: int = 0
    rank: int = 0
    ranks: int = 1
    """This process's number among those that train together, and how many they are."""
    slip_share: float = 0.6
    """The share of windows whose atlas is misplaced a little more, so that the network trusts the image first."""

    def __getitem__(self, step: int) -> Batch:
        turn = step * self.ranks + self.rank
        shares = np.cumsum([share for _, share in self.sources])
        rng = np.random.default_rng([self.seed, turn])
        # Evenly spaced draws keep the mix of sources alike from batch to batch.
        chosen = np.searchsorted(shares, (rng.permutation(self.size) + rng.random()) / self.size * shares[-1])
        patches = [self.sources[source][0](turn * self.size + n, rng) for n, source in enumerate(chosen)]
        labels = (0, *self.network_pass.labels)
        to_class = torch.zeros(256, dtype=torch.uint8)
        to_class[list(labels)] = torch.arange(len(labels), dtype=torch.uint8)
        return (
            torch.stack([self._image(patch) for patch in patches])[:, None],
            torch.stack([self._prior(patch, rng) for patch in patches]),
            to_class[torch.stack([patch.labels for patch in patches]).int()],
            torch.tensor([[label in (0, *patch.known) for label in labels] for patch in patches]),
        )

    def _image(self, patch: Patch) -> Tensor:
        if patch.standardise:
            return torch.from_numpy(patch.standardise(patch.hu.numpy()))
        return normalised(patch.hu, self.normalisation)

    def _prior(self, patch: Patch, rng: np.random.Generator) -> Tensor:
        if self.prior is None:
            return torch.empty((0, *patch.grid.shape))
        slip_mm = rng.normal(0, 0.6 * self.network_pass.atlas_blur_mm, 3) * (rng.random() < self.slip_share)
        return prior_on(self.prior, patch.grid.moved(affine(None, slip_mm)))
