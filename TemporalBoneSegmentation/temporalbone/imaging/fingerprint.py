"""Know a mask again by its voxels, however a file crops, orders or flips them."""

import hashlib
from dataclasses import dataclass

import numpy as np

from .geometry import Array, Volume

_ROUNDING_MM = 0.01
_ROUNDING_MM3 = 0.006


@dataclass(frozen=True)
class Fingerprint:
    volume_mm3: float
    sha256: str | None = None
    centre_mm: list[float] | None = None
    """The centre of its box. Only the volume is known of an empty mask, and of one that the first releases stored."""

    @staticmethod
    def of(mask: Volume, patient_to_atlas: Array) -> "Fingerprint":
        """The mask is cropped to its box. It is taken in the atlas frame, so that moving a whole ear is no edit."""
        grid = mask.grid.moved(patient_to_atlas)
        order = grid.xyz_order
        array = np.flip(mask.array.transpose(order), tuple(np.flatnonzero(np.diag(grid.directions[:, order]) < 0)))
        return Fingerprint(
            round(np.count_nonzero(array) * mask.grid.voxel_mm3, 2),
            hashlib.sha256(str(array.shape).encode() + np.packbits(array).tobytes()).hexdigest(),
            grid.corners_mm.mean(0).round(3).tolist(),
        )

    def differs_from(self, other: "Fingerprint") -> bool | None:
        """Return None if the volumes agree and no more is known."""
        if abs(self.volume_mm3 - other.volume_mm3) > _ROUNDING_MM3 and not (self.sha256 and other.sha256):
            return True
        if self.centre_mm is None or other.centre_mm is None:
            return None if self.volume_mm3 else other.sha256 != self.sha256
        moved_mm = np.abs(np.subtract(self.centre_mm, other.centre_mm)).max()
        return bool(self.sha256 != other.sha256 or moved_mm > _ROUNDING_MM)


EMPTY = Fingerprint(0.0)
