"""Label a volume on its own grid, resampled to the model's spacing: what `temporalbone infer` does."""

import numpy as np

from ..imaging.geometry import Volume
from ..imaging.resampling import resample
from ..models.nikan2021 import container
from ..network.inputs import OUT_OF_VIEW_HU
from ..options import Options
from ..pipeline import Segmenter
from ..scans.scan import Scan
from ..segmentation.islands import ISLAND_RULES
from ..support.progress import Progress, silent


def label_aligned(scan: Scan, options: Options, progress: Progress = silent) -> tuple[Volume, Volume]:
    """The labels and the resampled volume."""
    segmenter = Segmenter(options)
    progress("Resampling", 0.0)
    array = scan.volume.array
    if array.dtype.kind == "f":
        array = np.nan_to_num(array, nan=OUT_OF_VIEW_HU, posinf=OUT_OF_VIEW_HU, neginf=OUT_OF_VIEW_HU)
    volume = container.resampled(scan.volume.having(array), segmenter.model.spec.spacing_mm)
    if not segmenter.labeller.conventions.network_axes:
        # The model needs the ear in the atlas frame, so the ear is found first.
        ears = segmenter.segment(scan, progress=progress).ears.values()
        labels = [resample(each.ear.labels, volume.grid, "nearest", "zeros").array for each in ears]
        return volume.having(np.max(labels, 0)), volume
    raw = segmenter.devices.run(lambda device: container.raw_labels(volume, segmenter.model, device, progress))
    return ISLAND_RULES[segmenter.model.spec.islands](raw) if options.remove_islands else raw, volume
