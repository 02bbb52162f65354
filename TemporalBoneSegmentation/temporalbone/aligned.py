"""Label a volume on its own grid, resampled to the model's spacing: what `temporalbone infer` does."""

import numpy as np

from .geometry import Volume
from .network.catalogue import RELEASED
from .network.devices import choose_device
from .network.fallback import GpuOrCpu
from .network.model import Model
from .options import Options
from .pipeline import Segmenter
from .progress import Progress, silent
from .release import container
from .resampling import resample
from .results.islands import ISLAND_RULES
from .scans.scan import Scan


def label_aligned(scan: Scan, options: Options, progress: Progress = silent) -> tuple[Volume, Volume]:
    """The labels and the resampled volume."""
    model = Model.load(options.model)
    progress("Resampling", 0.0)
    array = scan.volume.array
    array = np.nan_to_num(array, nan=-1000, posinf=-1000, neginf=-1000) if array.dtype.kind == "f" else array
    volume = container.resampled(scan.volume.having(array), model.plan.spacing_mm)
    if (
        model.plan.atlas != RELEASED
    ):  # Such a model needs the ear in the bundled atlas's pose, so the ear is found first.
        ears = Segmenter(options).segment(scan, progress=progress).ears.values()
        return volume.having(
            np.max([resample(ear.labels, volume.grid, "nearest", "zeros").array for ear in ears], 0)
        ), volume
    labels = GpuOrCpu(choose_device(options.device)).run(
        lambda device: container.raw_labels(volume, model, device, progress)
    )
    return ISLAND_RULES[model.plan.islands](labels) if options.remove_islands else labels, volume
