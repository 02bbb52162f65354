"""Batches of network inputs, each a function of the seed and the step alone."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from ..geometry import Volume
from ..network.inputs import normalised, prior_on
from ..network.plan import Normalisation, Pass
from .patches import PatchSource

Batch = tuple[Tensor, Tensor, Tensor, Tensor]
"""Images, atlas channels, each voxel's class, and which classes each window labels."""


@dataclass(frozen=True, eq=False)
class Batches:
    one: Pass
    normalisation: Normalisation
    prior: Volume
    sources: Sequence[tuple[PatchSource, float]]
    """Each source with its share of the windows."""
    window: int
    size: int
    seed: int = 0

    def __getitem__(self, step: int) -> Batch:
        rng = np.random.default_rng([self.seed, step])
        # Evenly spaced draws keep the mix of sources alike from batch to batch.
        draws = (np.arange(self.size) + rng.random()) / self.size * sum(share for _, share in self.sources)
        chosen = np.searchsorted(np.cumsum([share for _, share in self.sources]), draws)
        patches = [self.sources[n][0](self.window, rng) for n in chosen]
        labels = (0, *self.one.labels)
        to_class = torch.zeros(256, dtype=torch.uint8)
        to_class[list(labels)] = torch.arange(len(labels), dtype=torch.uint8)
        return (
            normalised(torch.stack([patch.hu for patch in patches])[:, None], self.normalisation),
            torch.stack([prior_on(self.prior, patch.grid) for patch in patches]),
            to_class[torch.stack([patch.labels for patch in patches])],
            torch.tensor([[label in (0, *patch.known) for label in labels] for patch in patches]),
        )
