"""What the readers of every format share: units, rescaling, and their refusals."""

import numpy as np

from ..errors import UserError
from ..imaging.geometry import Array

DAMAGED = "The scan file is damaged, cut short, or not what its extension says. Copy or export it again."
NO_DATA = "The header's data file is missing. Put it beside the header, under the name that the header gives it."
NOT_GREY = "The file holds a colour or multi-channel image, not a CT. Export the scan with one value a voxel."
UNITS_MM = {"": 1.0, "???": 1.0, "mm": 1.0, "millimeter": 1.0, "cm": 10.0, "m": 1e3, "meter": 1e3, "nm": 1e-6}
UNITS_MM |= dict.fromkeys(("um", "µm", "μm", "micron", "micrometer"), 1e-3)


def check_dimensions(sizes: tuple[int, ...]) -> None:
    if len(sizes) < 3:
        raise UserError("The file holds a 2D image, not a 3D scan. Give the whole series.")
    if max(sizes[3:], default=1) > 1:
        raise UserError("The file holds a 4D image. Export the one volume that you want segmented.")


def rescaled(stored: Array, slope: float, intercept: float) -> Array:
    """The values that stored numbers stand for, in 16 bits where those hold them."""
    if (slope, intercept) == (1, 0):
        return stored
    ends = np.array([stored.min(), stored.max()], float) * slope + intercept
    whole = stored.dtype.kind in "iu" and slope % 1 == intercept % 1 == 0 and np.abs(ends + 0.5).max() < 2**15
    values = np.empty(stored.shape, np.int16 if whole else np.float32)
    for n, plane in enumerate(stored):
        values[n] = plane * float(slope) + float(intercept)
    return values
