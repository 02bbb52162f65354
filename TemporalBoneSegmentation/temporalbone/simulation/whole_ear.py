"""Simulate scans of a whole ear, with their truth, for validation."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from ..imaging.geometry import MIRROR, Grid, Volume, affine
from ..imaging.resampling import inside
from ..structures import Side
from .phantom import Phantom
from .scanner import Scanner, with_artefacts

GRID = Grid.over((-26, -23, -24), (24, 27, 14), 0.17, multiple=8)


@dataclass(frozen=True, eq=False)
class SimulatedEar:
    scan: Volume
    truth: Volume


def scan_of(
    drawn: Phantom, hu: Tensor, scanner: Scanner, side: Side, rng: np.random.Generator, artefacts: bool = False
) -> SimulatedEar:
    """The scan and its truth, in the frame of the scanner."""
    stored, own = scanner.scan(hu, drawn.grid, rng)
    stored = with_artefacts(stored, own, rng) if artefacts else stored.clamp(-1024, 3071)
    stored = stored.masked_fill(~inside(drawn.grid, own), -1000).round().to(torch.int16)
    to_patient = (MIRROR if side == "left" else np.eye(4)) @ affine(scanner.axes.T, (-35, 0, 0))
    truth = Volume(drawn.labels.numpy().astype(np.uint8), drawn.grid.index_to_mm)
    return SimulatedEar(Volume(stored.numpy(), own.index_to_mm).moved(to_patient), truth.moved(to_patient))
