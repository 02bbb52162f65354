"""From an ear in the atlas frame to each structure's probabilities. Needs only torch, numpy and scipy."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace

import torch
from torch import Tensor

from ..errors import UserError
from ..imaging.geometry import Array, Grid, Volume
from ..imaging.resampling import inside, sample, spline_zoom
from ..models.model import Model
from ..network.devices import for_inference, in_batches
from ..network.inputs import OUT_OF_VIEW_HU, atlas_prior, normalised, prior_on
from ..network.spec import Pass, Windows
from ..network.windows import blended, stitched
from ..scans.reduction import HIGHEST_HU, hu_around
from ..structures import Structure
from ..support.progress import Progress, portion, silent

FAINT = 0.03  # A structure's probabilities are kept in the box where they pass this. A guess.


@dataclass(frozen=True, eq=False)
class ProbabilityMap:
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
        return hu_around(self.scan, grid, self.gain, self.offset, HIGHEST_HU)

    def hu_on(self, grid: Grid, device: torch.device, interpolation: str = "linear") -> tuple[Tensor, Tensor]:
        """The values on a grid, and which of its voxels are in view."""
        seen = inside(self.scan.grid, grid, device)
        part = self.hu_around(grid)
        if part is None:
            return torch.full(grid.shape, OUT_OF_VIEW_HU, device=device), seen
        if interpolation == "bspline":
            part = spline_zoom(part, 2 * grid.spacing_mm.min())
        values = sample(torch.from_numpy(part.array).to(device)[None], part.index_to_mm, grid)[0]
        return values.masked_fill_(~seen, OUT_OF_VIEW_HU), seen


class Predictor:
    """A model made ready on a device. One serves any number of ears."""

    def __init__(
        self,
        model: Model,
        atlas_probabilities: Mapping[Structure, Volume],
        device: torch.device,
        windows: dict[str, Windows],
        wanted: Collection[int] = (),
    ) -> None:
        """Of the labels that the model has learnt but does not draw, only the `wanted` ones get a map."""
        self.wanted = wanted
        self.spec = model.spec
        self.device = device
        self.windows = windows
        self.networks = {each.name: for_inference(model.networks[each.name], device) for each in self.spec.passes}
        self.priors = {
            network_pass.name: prior_on(atlas_prior(atlas_probabilities, network_pass), network_pass.grid, device)
            for network_pass in self.spec.passes
            if network_pass.atlas_labels
        }

    def __call__(self, ear: EarImage, progress: Progress = silent) -> list[ProbabilityMap]:
        passes = self.spec.passes
        maps = []
        for n, network_pass in enumerate(passes):
            maps += self._maps(network_pass, ear, portion(progress, n / len(passes), (n + 1) / len(passes)))
        return maps

    def _maps(self, network_pass: Pass, ear: EarImage, progress: Progress) -> list[ProbabilityMap]:
        grid = network_pass.grid if ear.network_axes is None else network_pass.turned_grid(ear.network_axes)
        hu, seen = ear.hu_on(grid, self.device, network_pass.interpolation)
        if not seen.any():
            return []
        image = normalised(hu, self.spec.normalisation, seen)
        probabilities = self._run(network_pass, image, lambda share: progress("Running the network", share))
        full = 255 if probabilities.dtype == torch.uint8 else 1  # This value stands for certainty.
        maps = []
        for label, values in zip(network_pass.labels, probabilities[1:], strict=True):
            is_wanted = label in self.wanted or label not in self.spec.further_labels
            if is_wanted and (box := _box((values > FAINT * full) & seen)):
                weight = 1 / sum(label in other.labels for other in self.spec.passes)
                maps.append(ProbabilityMap(label, values[box] / full, grid.crop(box), weight))
        return maps

    def _run(self, network_pass: Pass, image: Tensor, progress: Callable[[float], None]) -> Tensor:
        network = self.networks[network_pass.name]
        windows = self.windows[network_pass.name]
        if windows.merge == "discard":  # These regions are large, so their probabilities are kept in bytes.
            return in_batches(lambda n: stitched(network, image, windows, _in_bytes, n, progress), windows, self.device)
        prior = self.priors.get(network_pass.name, image.new_empty((0, *image.shape)))
        stride = network_pass.architecture.stride
        return in_batches(lambda n: blended(network, image, prior, windows, n, progress, stride), windows, self.device)


def _in_bytes(logits: Tensor) -> Tensor:
    return logits.contiguous().softmax(0, torch.float32).mul_(255).round_().to(torch.uint8)


def windows_of(network_pass: Pass, overlap: int | None) -> Windows:
    most = network_pass.windows.size * 3 // 8
    if overlap is not None and not 0 <= overlap <= most:
        raise UserError(f"The overlap must be from 0 to {most} voxels for this model.")
    return network_pass.windows if overlap is None else replace(network_pass.windows, overlap=overlap)


def _box(mask: Tensor) -> tuple[slice, ...] | None:
    """The box around a mask, two voxels wider."""
    plane = mask.view(torch.uint8).amax(0)
    lines = (mask.view(torch.uint8).flatten(1).amax(1), plane.amax(1), plane.amax(0))
    spans = [line.nonzero()[:, 0].tolist() for line in lines]
    return tuple(slice(max(0, span[0] - 2), span[-1] + 3) for span in spans) if spans[0] else None
