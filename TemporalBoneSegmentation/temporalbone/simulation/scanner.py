"""Turn true CT numbers into what a scanner would store."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from ..imaging.geometry import Array, Grid, affine, apply, rotation
from ..imaging.resampling import blurred, positions, sample
from . import fields


@dataclass(frozen=True, eq=False)
class Scanner:
    pixel_mm: float
    slice_mm: float
    pixel_sigma_mm: float
    slice_sigma_mm: float
    sharpening: float
    """The edge enhancement of a bone kernel; 0 for a soft one."""
    noise_hu: float
    axes: Array
    """The scan's x, y and slice directions, as columns."""

    @staticmethod
    def of(pixel_mm: float, slice_mm: float, rng: np.random.Generator) -> "Scanner":
        """A scanner with the given voxels, and a random kernel, dose and head position."""
        pixel_sigma = max(0.1, pixel_mm * rng.uniform(0.4, 1.1 - 0.35 * min(pixel_mm, 1)))
        if slice_mm >= 0.6 and rng.random() < 0.2:  # A head scan's soft kernel.
            pixel_sigma = float(np.hypot(pixel_sigma, rng.uniform(0.25, 0.65) * min(slice_mm, 1)))
        slice_sigma = max(pixel_sigma * 0.8, slice_mm * rng.uniform(0.33, 0.62))
        sharpening = rng.uniform(0.2, 1.0) if rng.random() < 0.4 else 0.0
        noise = np.exp(rng.uniform(np.log(20), np.log(270))) * min(1, 0.4 / pixel_mm) * (1 + 0.3 * sharpening)
        turn = rng.normal(0, (16, 7, 12)) if rng.random() < 0.85 else rng.normal(0, 90, 3)
        return Scanner(pixel_mm, slice_mm, pixel_sigma, slice_sigma, sharpening, noise, rotation(turn))

    @staticmethod
    def random(rng: np.random.Generator) -> "Scanner":
        kind = rng.random()
        if kind < 0.27:  # Cone-beam and photon-counting CT.
            pixel = rng.uniform(0.1, 0.35)
            return Scanner.of(pixel, pixel, rng)
        if kind < 0.62:
            return Scanner.of(rng.uniform(0.2, 0.5), rng.uniform(0.4, 0.8), rng)
        if kind < 0.93:
            return Scanner.of(rng.uniform(0.4, 1.0), rng.uniform(0.8, 1.5), rng)
        return Scanner.of(rng.uniform(0.4, 1.2), rng.uniform(1.5, 2.5), rng)

    def scan(self, hu: Tensor, grid: Grid, rng: np.random.Generator) -> tuple[Tensor, Grid]:
        """The scan of a volume, on the scanner's own grid, which is never finer than the volume's."""
        spacing = np.maximum((self.slice_mm, self.pixel_mm, self.pixel_mm), grid.spacing_mm.min())
        axes = self.axes[:, ::-1] * spacing
        corners = apply(np.linalg.inv(affine(axes)), grid.corners_mm)
        start = corners.min(0) - rng.random(3)
        own = Grid(tuple(np.ceil(corners.max(0) - start).astype(int) + 1), affine(axes, axes @ start))
        values = sample(self._blur(hu, grid)[None], grid.index_to_mm, own)[0]
        noise = torch.from_numpy(rng.standard_normal(own.shape, np.float32))
        grain = np.array([self.slice_sigma_mm * 0.7, self.pixel_sigma_mm, self.pixel_sigma_mm]) * rng.uniform(0.3, 1.0)
        noise = blurred(noise, grain / spacing)
        return values + noise * (self.noise_hu / noise.std()), own

    def _blur(self, hu: Tensor, grid: Grid) -> Tensor:
        to_scan = self.axes.T @ grid.mm_to_index[:3, :3].T * 2 * np.pi
        i, j, k = torch.fft.fftfreq(hu.shape[0]), torch.fft.fftfreq(hu.shape[1]), torch.fft.rfftfreq(hu.shape[2])
        x, y, z = (a * i[:, None, None] + b * j[:, None] + c * k for a, b, c in to_scan.tolist())
        # A scan that is finer than the grid reaches the network averaged over each voxel.
        pixel, depth = np.maximum((self.pixel_sigma_mm, self.slice_sigma_mm), 0.5 * grid.spacing_mm.min()).tolist()
        across = (x * x + y * y) * (pixel**2 / 2)
        through = z * z * (depth**2 / 2)
        transfer = (1 + 2 * self.sharpening * across) * (-across - through).clamp(min=-30).exp()
        return torch.fft.irfftn(torch.fft.rfftn(hu) * transfer, hu.shape)


def with_artefacts(hu: Tensor, grid: Grid, rng: np.random.Generator) -> Tensor:
    """Add faults of calibration and reconstruction to a scan on its own grid."""
    if rng.random() < 0.4:  # Cone-beam gain, offset and cupping.
        gain = np.exp(rng.normal(0, 0.13)) * (1 + 0.04 * fields.smooth_noise(grid, 25, rng))
        hu = hu * gain + rng.normal(0, 90) + rng.uniform(0, 60) * fields.smooth_noise(grid, 20, rng)
    if rng.random() < 0.07:  # Streaks that fan out from metal, within each slice.
        size_mm = grid.spacing_mm * grid.shape
        offset = positions((1, *grid.shape[1:]), affine(np.diag(grid.spacing_mm), -size_mm / 2 + rng.normal(0, 15, 3)))
        angle = torch.atan2(offset[..., 1], offset[..., 2])
        reach = offset[..., 1].hypot(offset[..., 2])
        rays = sum(torch.sin(angle * int(n) + rng.uniform(0, 7)) for n in rng.integers(5, 70, 5))
        hu = hu + rays * rng.uniform(500, 2500) / (reach + 5)
    return hu.clamp(-1024, rng.uniform(800, 2400) if rng.random() < 0.08 else 3071)
