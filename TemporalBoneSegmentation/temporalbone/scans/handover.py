"""A scan on its way between Slicer and the child process, in a task's folder. It is no lasting format."""

import zlib
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ..imaging.geometry import Array, Volume
from .scan import Scan
from .warp import Warp

_HEADER = "scan.npz"
_VOXELS = "voxels.npy"
_WARP = "warp.npz"


@dataclass(frozen=True, eq=False)
class Handover:
    scan: Scan
    warp: Warp | None = None
    """If there is one, it alone says where the scan's voxels lie."""

    def moved(self, transform: Array) -> "Handover":
        scan = replace(self.scan, volume=self.scan.volume.moved(transform))
        return Handover(scan, self.warp and self.warp.moved(transform))

    def resampled(self) -> Scan:
        """The scan with its warp applied in this process, which takes seconds if there is one."""
        return self.warp.placed(self.warp.resampled(self.scan.volume.array), self.scan) if self.warp else self.scan

    def save(self, folder: Path, kept_voxels: str = "") -> None:
        """The voxels are left out if their key is that of the ones which the other process has kept."""
        scan = self.scan
        arrays = (scan.volume.array, self.warp.sources) if self.warp else (scan.volume.array,)
        key = repr([(each.shape, each.dtype.str, zlib.crc32(np.ascontiguousarray(each).data)) for each in arrays])
        key += repr(self.warp and self.warp.grid.shape)
        gaps_mm = np.empty(0) if scan.gaps_mm is None else scan.gaps_mm
        np.savez(
            folder / _HEADER,
            key=key,
            index_to_mm=scan.volume.index_to_mm,
            gaps_mm=gaps_mm,
            thickness_mm=scan.thickness_mm,
        )
        if key != kept_voxels:
            np.save(folder / _VOXELS, scan.volume.array)
        if self.warp:
            self.warp.save(folder / _WARP)

    @staticmethod
    def is_in(folder: Path) -> bool:
        return (folder / _HEADER).exists()


class Receiver:
    """Keeps the last scan that came, so that its voxels are neither sent nor resampled again."""

    def __init__(self) -> None:
        self.voxels_key = ""
        self._voxels: Array = np.empty(0)
        self._header: list[object] = []

    def has_the_scan_in(self, folder: Path) -> bool:
        """Whether it is the last one again, and lies in the same place."""
        return self._header == _header_in(folder)

    def scan_in(self, folder: Path) -> Scan:
        warp = Warp.load(folder / _WARP) if (folder / _WARP).exists() else None
        with np.load(folder / _HEADER) as header:
            if (key := str(header["key"])) != self.voxels_key:
                self.voxels_key, self._voxels, self._header = "", np.empty(0), []  # Two need not be in memory at once.
                voxels = np.load(folder / _VOXELS)
                self.voxels_key, self._voxels = key, warp.resampled(voxels) if warp else voxels
            scan = Scan(
                Volume(self._voxels, header["index_to_mm"]),
                gaps_mm=header["gaps_mm"] if header["gaps_mm"].size else None,
                thickness_mm=float(header["thickness_mm"]),
            )
        self._header = _header_in(folder)
        return warp.placed(self._voxels, scan) if warp else scan


def _header_in(folder: Path) -> list[object]:
    with np.load(folder / _HEADER) as header:
        values: list[object] = [header[name].tolist() for name in header.files]
    return values + ([Warp.load(folder / _WARP).grid.index_to_mm.tolist()] if (folder / _WARP).exists() else [])
