"""A scan on its way from Slicer to the child process, in a task's folder."""

import hashlib
from dataclasses import dataclass, replace
from pathlib import Path

from ..imaging.geometry import Array
from .scan import Scan
from .warp import Warp

_SCAN = "scan.npz"
_WARP = "warp.npz"
_last_resampled: dict[bytes, Array] = {}
"""One at most, by the digest of what it was made from."""


@dataclass(frozen=True, eq=False)
class Handover:
    scan: Scan
    warp: Warp | None = None
    """If there is one, it alone says where the scan's voxels lie."""

    def moved(self, transform: Array) -> "Handover":
        scan = replace(self.scan, volume=self.scan.volume.moved(transform))
        return Handover(scan, self.warp and self.warp.moved(transform))

    def resampled(self) -> Scan:
        """Here and now, which takes seconds if there is a warp."""
        return self.warp.placed(self.warp.resampled(self.scan.volume.array), self.scan) if self.warp else self.scan

    def save(self, folder: Path) -> None:
        self.scan.save(folder / _SCAN)
        if self.warp:
            self.warp.save(folder / _WARP)

    @staticmethod
    def is_in(folder: Path) -> bool:
        return (folder / _SCAN).exists()


def received_scan(folder: Path) -> Scan:
    """A scan that comes again under the same warp is not resampled again."""
    scan = Scan.load(folder / _SCAN)
    if not (folder / _WARP).exists():
        return scan
    warp = Warp.load(folder / _WARP)
    digest = hashlib.sha256(repr((scan.volume.array.shape, scan.volume.array.dtype, warp.grid.shape)).encode())
    for array in (scan.volume.array, warp.sources):
        digest.update(array.ravel().data)
    if digest.digest() not in _last_resampled:
        _last_resampled.clear()
        _last_resampled[digest.digest()] = warp.resampled(scan.volume.array)
    return warp.placed(_last_resampled[digest.digest()], scan)
