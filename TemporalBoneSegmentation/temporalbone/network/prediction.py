"""From an ear in the atlas frame to each structure's probabilities. Needs only torch, numpy and scipy."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import torch
from torch import Tensor

from ..errors import UserError
from ..geometry import Array, Grid, Volume
from ..progress import Progress, portion, silent
from ..resampling import inside, sample, spline_zoom
from ..scans.reduction import part_for
from .devices import for_inference, in_batches
from .inputs import OUT_OF_VIEW_HU, atlas_prior, normalised, prior_on
from .model import Model
from .plan import Pass, Windows
from .windows import blended, stitched

FAINT = 0.03
"""A structure's probabilities are kept in the box where they pass this."""


@dataclass(frozen=True, eq=False)
class Cloud:
    """One pass's probabilities of one structure."""

    label: int
    values: Tensor
    grid: Grid
    weight: float
    """The pass's share in the mean over the passes that draw this structure."""


@dataclass(frozen=True, eq=False)
class EarImage:
    """A scan, moved into the atlas frame but not resampled. HU = gain x value + offset."""

    scan: Volume
    gain: float = 1.0
    offset: float = 0.0
    network_axes: Array | None = None
    """For a network that sees ears in another pose than the atlas's: its three array axes, as columns."""

    def hu_around(self, grid: Grid) -> Volume | None:
        """The part of the scan that covers a grid, in its own voxels or means of them."""
        part = part_for(self.scan, grid, (-1024 - self.offset) / self.gain, (3071 - self.offset) / self.gain)
        return part and part.having(part.array * self.gain + self.offset)

    def hu_on(self, grid: Grid, device: torch.device, interpolation: str = "linear") -> tuple[Tensor, Tensor]:
        """The values on a grid, and which of its voxels are in view."""
        seen, part = inside(self.scan.grid, grid, device), self.hu_around(grid)
        if part is None:
            return torch.full(grid.shape, OUT_OF_VIEW_HU, device=device), seen
        if interpolation == "bspline":
            part = spline_zoom(part, 2 * grid.spacing_mm.min())
        values = sample(torch.from_numpy(part.array).to(device)[None], part.index_to_mm, grid)[0]
        return values.masked_fill_(~seen, OUT_OF_VIEW_HU), seen


class Predictor:
    """A model made ready on a device. One serves any number of ears."""

    def __init__(
        self, model: Model, atlas_probabilities: Volume, device: torch.device, windows: dict[str, Windows]
    ) -> None:
        self.plan, self.device, self.windows = model.plan, device, windows
        self.networks = {name: for_inference(network, device) for name, network in model.networks.items()}
        self.priors = {
            one.name: prior_on(atlas_prior(atlas_probabilities, one), one.grid, device)
            for one in self.plan.passes
            if one.atlas_labels
        }

    def __call__(self, ear: EarImage, progress: Progress = silent) -> list[Cloud]:
        passes = self.plan.passes
        return [
            cloud
            for n, one in enumerate(passes)
            for cloud in self._clouds(one, ear, portion(progress, n / len(passes), (n + 1) / len(passes)))
        ]

    def _clouds(self, one: Pass, ear: EarImage, progress: Progress) -> list[Cloud]:
        grid = one.grid if ear.network_axes is None else one.turned_grid(ear.network_axes)
        hu, seen = ear.hu_on(grid, self.device, one.interpolation)
        if not seen.any():
            return []
        image = normalised(hu, self.plan.normalisation, seen)
        probabilities, full = self._run(one, image, lambda share: progress("Running the network", share))
        clouds = []
        for label, values in zip(one.labels, probabilities[1:], strict=True):
            if box := _box((values > FAINT * full) & seen):
                weight = 1 / sum(label in other.labels for other in self.plan.passes)
                clouds.append(Cloud(label, values[box] / full, grid.crop(box), weight))
        return clouds

    def _run(self, one: Pass, image: Tensor, progress: Callable[[float], None]) -> tuple[Tensor, int]:
        """The probabilities, and the value among them that stands for 1."""
        network, windows = self.networks[one.name], self.windows[one.name]
        if windows.merge == "discard":  # These regions are large, so their probabilities are kept in bytes.
            return in_batches(
                lambda n: stitched(network, image, windows, _in_bytes, n, progress), windows, self.device
            ), 255
        prior = self.priors.get(one.name, image.new_empty((0, *image.shape)))
        return in_batches(lambda n: blended(network, image, prior, windows, n, progress), windows, self.device), 1


def _in_bytes(logits: Tensor) -> Tensor:
    return logits.contiguous().softmax(0, torch.float32).mul_(255).round_().to(torch.uint8)


def windows_of(one: Pass, overlap: int | None) -> Windows:
    most = one.windows.size * 3 // 8
    if overlap is not None and not 0 <= overlap <= most:
        raise UserError(f"The overlap must be from 0 to {most} voxels for this model.")
    return one.windows if overlap is None else replace(one.windows, overlap=overlap)


def _box(mask: Tensor) -> tuple[slice, ...] | None:
    """The box around a mask, two voxels wider."""
    plane = mask.view(torch.uint8).amax(0)
    lines = (mask.view(torch.uint8).flatten(1).amax(1), plane.amax(1), plane.amax(0))
    spans = [line.nonzero()[:, 0].tolist() for line in lines]
    return tuple(slice(max(0, span[0] - 2), span[-1] + 3) for span in spans) if spans[0] else None
