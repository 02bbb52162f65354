"""The steps of the authors' container, for a volume that is already aligned to their atlas."""

from functools import partial

import numpy as np
import SimpleITK as sitk
import torch

from ...errors import UserError
from ...imaging.geometry import Volume
from ...imaging.itk import from_itk, to_itk
from ...network.devices import for_inference, in_batches
from ...network.standardisation import Standardiser
from ...network.windows import stitched
from ...support.progress import Progress, silent
from ..model import Model

_FILL_VALUE = -2000  # The authors' container gives this to samples beyond the input's edge.
_MOST_VOXELS = 2**30


def resampled(volume: Volume, spacing_mm: float) -> Volume:
    """A cubic B-spline from the same origin, in the volume's own type."""
    extent = volume.grid.spacing_mm * volume.grid.shape
    counts = np.round(extent / spacing_mm).astype(int)
    if np.prod(counts, dtype=float) > _MOST_VOXELS:
        raise UserError(
            "The volume is over the limit of about 157 mm a side. Crop it to the ear, or use 'temporalbone segment'."
        )
    if tuple(counts) == volume.grid.shape:
        return volume
    image = to_itk(volume)
    size = counts[::-1].tolist()
    spacing = (extent / counts)[::-1].tolist()
    fill = _FILL_VALUE if volume.array.dtype.kind == "f" else max(_FILL_VALUE, np.iinfo(volume.array.dtype).min)
    origin, direction = image.GetOrigin(), image.GetDirection()
    return from_itk(sitk.Resample(image, size, sitk.Transform(), sitk.sitkBSpline, origin, spacing, direction, fill))


def towards_ars(volume: Volume) -> tuple[list[int], tuple[int, ...]]:
    """The order of the array's axes, and those to reverse after that, which make it run Anterior, Right, Superior."""
    directions = volume.grid.directions
    axis_of: dict[int, int] = {}
    for axis in (2, 1, 0):  # The file's order.
        axis_of[max((row for row in range(3) if row not in axis_of), key=lambda row: abs(directions[row, axis]))] = axis
    rows = (1, 0, 2)
    signs = (-1, -1, 1)
    order = [axis_of[row] for row in rows]
    return order, tuple(n for n in range(3) if directions[rows[n], order[n]] * signs[n] < 0)


def raw_labels(volume: Volume, model: Model, device: torch.device, progress: Progress = silent) -> Volume:
    """The labels of a volume at the model's spacing, before island removal."""
    (network_pass,) = model.spec.passes
    order, flips = towards_ars(volume)
    values = np.ascontiguousarray(np.flip(volume.array.transpose(order), flips), np.float32)
    progress("Normalising", 0.0)
    image = torch.from_numpy(Standardiser.of(values, model.spec.normalisation.histogram_targets)(values)).to(device)
    windows = network_pass.windows
    network = for_inference(model.networks[network_pass.name], device)
    to_label = torch.tensor((0, *network_pass.labels), dtype=torch.uint8, device=device)

    def likeliest(logits: torch.Tensor) -> torch.Tensor:
        return to_label[logits.movedim(0, -1).argmax(-1)]

    def run(batch: int) -> torch.Tensor:
        return stitched(network, image, windows, likeliest, batch, partial(progress, "Running the network"))

    labels = in_batches(run, windows, device).cpu().numpy()
    return volume.having(np.ascontiguousarray(np.flip(labels, flips).transpose(np.argsort(order))))
