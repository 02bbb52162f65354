"""Put a scan's values on the Hounsfield scale, by the tissues that the atlas shows around an ear."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from ..imaging.geometry import Grid, Volume
from ..imaging.resampling import inside, resample, smooth
from ..scans.reduction import AIR_HU, part_for, value_range
from .pose import Pose

_BRAIN_HU = 35.0  # A usual value. This, the limits below and those within `calibrate` are guesses.
_OFFSETS = (0.0, 1024.0)  # Hounsfield units as they are, and as they are stored without a sign.
# In Hounsfield units, the otic capsule's density is between these shares of the atlas's.
_LEAST_BONE = 0.6
_MOST_BONE = 1.45
_LEAST_CLIPPED_BONE = 0.15  # Where the highest values are cut off, air and soft tissue tell the scale.
_CLIPPED_SHARE = 0.3  # They are cut off if over this share of the capsule has the highest value.


@dataclass(frozen=True)
class Calibration:
    """HU = gain x value + offset."""

    gain: float = 1.0
    offset: float = 0.0

    @property
    def estimated(self) -> bool:
        return self.gain != 1


def calibrate(scan: Volume, pose: Pose, template: Volume) -> Calibration:
    """Leave Hounsfield units as they are, undo an offset of 1024, and fit anything else to the atlas."""
    grid = Grid.over(np.full(3, -22), np.full(3, 22), 1.0)
    placed = grid.moved(pose.atlas_to_patient)
    lowest, _ = value_range(scan)
    part = part_for(scan, placed, lowest)
    if part is None:
        return Calibration()
    values = resample(part, placed).array
    seen = inside(scan.grid, placed).numpy()
    atlas = resample(smooth(template, max(0.4, 0.45 * part.grid.spacing_mm.mean())), grid).array
    brain = ndimage.binary_erosion(np.abs(atlas - _BRAIN_HU) < 60, border_value=1) & seen
    capsule = (atlas > 1500) & (np.linalg.norm(grid.points_mm(), axis=-1) < 9) & seen
    if capsule.sum() < 20:
        return Calibration()
    bone = np.percentile(values[capsule], 70)
    expected = np.percentile(atlas[capsule], 70)
    air = np.percentile(values[seen], 0.5)
    soft = np.median(values[brain]) if brain.sum() > 500 else None
    clipped = np.isclose(values[capsule], part.array.max()).mean() > _CLIPPED_SHARE
    least_bone = _LEAST_CLIPPED_BONE if clipped else _LEAST_BONE
    for offset in _OFFSETS:
        dry = air - offset < -800 and (soft is None or soft - offset < -800)
        wet = abs(soft - offset - _BRAIN_HU) < 180 if soft is not None else -1100 < air - offset < -150
        if (dry or wet) and air - offset > -1300 and least_bone < (bone - offset) / expected < _MOST_BONE:
            return Calibration(1.0, -offset)
    low, low_hu = (air, AIR_HU) if soft is None else (soft, _BRAIN_HU)
    if bone <= low:
        return Calibration()
    gain = float((expected - low_hu) / (bone - low))
    return Calibration(gain, float(low_hu - gain * low))
