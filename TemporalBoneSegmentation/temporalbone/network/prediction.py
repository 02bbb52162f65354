"""From an ear in the atlas frame to each structure's probabilities. Needs only torch and numpy."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import torch
from torch import Tensor

from ..errors import UserError
from ..geometry import Grid, Volume
from ..progress import Progress, silent
from ..resampling import inside, sample
from ..scans.reduction import part_for
from .devices import for_inference
from .inputs import OUT_OF_VIEW_HU, atlas_prior, normalised, prior_on
from .model import Model
from .plan import Pass, Windows
from .windows import predict

_FAINT = 0.03
"""A structure's probabilities are kept in the box where they pass this."""
_GPU_BYTES_A_VOXEL = 600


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

    def hu_on(self, grid: Grid, device: torch.device) -> tuple[Tensor, Tensor]:
        """The values on a grid, and which of its voxels are in view."""
        seen = inside(self.scan.grid, grid, device)
        part = part_for(self.scan, grid, (-1024 - self.offset) / self.gain, (3071 - self.offset) / self.gain)
        if part is None:
            return torch.full(grid.shape, OUT_OF_VIEW_HU, device=device), seen
        values = sample(torch.from_numpy(part.array).to(device)[None], part.index_to_mm, grid)[0]
        return values.mul_(self.gain).add_(self.offset).masked_fill_(~seen, OUT_OF_VIEW_HU), seen


class Predictor:
    """A model made ready on a device. One serves any number of ears."""

    def __init__(
        self, model: Model, atlas_probabilities: Volume, device: torch.device, overlap: int | None = None
    ) -> None:
        self.plan, self.device = model.plan, device
        self.windows = {one.name: _windows(one, overlap) for one in self.plan.passes}
        self.networks = {name: for_inference(network, device) for name, network in model.networks.items()}
        self.priors = {one.name: self._prior(one, atlas_probabilities) for one in self.plan.passes}

    def __call__(self, ear: EarImage, progress: Progress = silent) -> list[Cloud]:
        clouds, passes = [], self.plan.passes
        for n, one in enumerate(passes):
            hu, seen = ear.hu_on(one.grid, self.device)
            image = normalised(hu, self.plan.normalisation)
            probabilities = self._run(
                one, image, lambda share, n=n: progress("Running the network", (n + share) / len(passes))
            )
            for label, values in zip(one.labels, probabilities[1:], strict=True):
                if box := _box((values > _FAINT) & seen):
                    weight = 1 / sum(label in other.labels for other in passes)
                    clouds.append(Cloud(label, values[box].clone(), one.grid.crop(box), weight))
        return clouds

    def _prior(self, one: Pass, probabilities: Volume) -> Tensor:
        if not one.atlas_labels:
            return torch.empty((0, *(n // 2 for n in one.grid.shape)), device=self.device)
        return prior_on(atlas_prior(probabilities, one), one.grid, self.device)

    def _run(self, one: Pass, image: Tensor, progress: Callable[[float], None]) -> Tensor:
        windows, on_gpu = self.windows[one.name], self.device.type == "cuda"
        batch = (
            max(1, torch.cuda.mem_get_info(self.device)[0] // (_GPU_BYTES_A_VOXEL * windows.size**3)) if on_gpu else 1
        )
        while True:
            try:
                with torch.autocast("cuda", torch.float16, enabled=on_gpu):
                    return predict(self.networks[one.name], image, self.priors[one.name], windows, batch, progress)
            except torch.cuda.OutOfMemoryError:
                if batch == 1:
                    raise
                batch //= 2


def _windows(one: Pass, overlap: int | None) -> Windows:
    most = one.windows.size * 3 // 8
    if overlap is not None and not 0 <= overlap <= most:
        raise UserError(f"The overlap must be from 0 to {most} voxels for this model.")
    return one.windows if overlap is None else replace(one.windows, overlap=overlap)


def _box(mask: Tensor) -> tuple[slice, ...] | None:
    """The box around a mask, two voxels wider."""
    plane = mask.any(0)
    spans = [line.nonzero()[:, 0].tolist() for line in (mask.flatten(1).any(1), plane.any(1), plane.any(0))]
    return tuple(slice(max(0, span[0] - 2), span[-1] + 3) for span in spans) if spans[0] else None
