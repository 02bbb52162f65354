"""Where an ear lies in a scan."""

from dataclasses import dataclass

import numpy as np

from ..imaging.geometry import Array
from ..structures import Side

_LYING_STRAIGHT_DEGREES = 80  # An ear that is turned further does not lie as in a head. A guess.


def side_of(atlas_to_patient: Array) -> Side:
    """The atlas is a right ear, so a pose that mirrors it is a left ear, wherever it lies."""
    return "right" if np.linalg.det(atlas_to_patient) > 0 else "left"


@dataclass(frozen=True, eq=False)
class Pose:
    atlas_to_patient: Array
    fit: float
    """How well the scan matches the atlas in this pose: a correlation, at most 1."""
    refinement_failed: bool = False
    """Registering to the micro-CT that was asked for has failed, so this is the finder's own pose."""

    @property
    def side(self) -> Side:
        return side_of(self.atlas_to_patient)

    @property
    def centre_mm(self) -> Array:
        return self.atlas_to_patient[:3, 3]

    @property
    def lies_as_in_a_head(self) -> bool:
        return self.tilt_degrees <= _LYING_STRAIGHT_DEGREES

    @property
    def tilt_degrees(self) -> float:
        """How far the ear is turned from that of a head which lies straight."""
        x, y, z = np.diag(self.atlas_to_patient)[:3]
        return float(np.degrees(np.arccos(np.clip(((x if self.side == "right" else -x) + y + z - 1) / 2, -1, 1))))
