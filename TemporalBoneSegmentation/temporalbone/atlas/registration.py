"""Refine a rough pose by rigid registration, and judge how well the ear's own detail then matches."""

from dataclasses import dataclass

import numpy as np
import SimpleITK as sitk

from ..imaging.geometry import Array, Grid, Volume, affine
from ..imaging.itk import to_itk
from ..imaging.resampling import inside, resample, smooth
from ..scans.reduction import part_for
from .pose import Pose


@dataclass(frozen=True)
class Stage:
    radius_mm: float
    spacing_mm: float
    blur_mm: float


SOFT_TISSUE_HU = 40.0  # A usual value. This, the stages and the limits within `Registration` are guesses.
ROUGH = Stage(18, 2.0, 1.4)
FINE = Stage(12, 1.0, 0.6)
_JUDGING = Stage(10, 0.6, 0.5)


@dataclass(frozen=True, eq=False)
class Registration:
    scan: Volume
    limits: tuple[float, float]
    template: Volume

    def refine(self, pose: Pose, stage: Stage) -> Pose:
        """The result's `fit` is the plain correlation over the stage's ball."""
        fixed, ball = self._atlas(pose, stage)
        moving, in_view = self._scan(pose, stage, _cube(stage.radius_mm + 4, stage.spacing_mm * 0.75))
        if in_view.sum() < 200 or not np.ptp(moving.array):
            return Pose(pose.atlas_to_patient, 0.0)
        method = sitk.ImageRegistrationMethod()
        transform = sitk.Euler3DTransform()
        method.SetMetricAsCorrelation()
        method.SetMetricFixedMask(to_itk(fixed.having(ball.astype(np.uint8))))
        if not in_view.all():
            method.SetMetricMovingMask(to_itk(moving.having(in_view.astype(np.uint8))))
        method.SetInterpolator(sitk.sitkLinear)
        method.MetricUseFixedImageGradientFilterOff()
        method.SetOptimizerAsRegularStepGradientDescent(0.3, 0.006, 40, 0.6, 1e-8)
        method.SetOptimizerScales([stage.radius_mm**2 / 2] * 3 + [1] * 3)
        method.SetInitialTransform(transform)
        # One work unit adds its sums in one order, so the same scan always gives the same pose.
        method.SetNumberOfWorkUnits(1)
        try:
            method.Execute(to_itk(fixed), to_itk(moving))
        except RuntimeError:  # The ball has left the scan.
            return Pose(pose.atlas_to_patient, 0.0)
        step = affine(np.reshape(transform.GetMatrix(), (3, 3)), transform.GetTranslation())
        return Pose(pose.atlas_to_patient @ step, float(np.sqrt(np.clip(-method.GetMetricValue(), 0, 1))))

    def judge(self, pose: Pose) -> Pose:
        """The result's `fit` is the correlation of detail under 2 mm, which an outline with no labyrinth lacks."""
        atlas, ball = self._atlas(pose, _JUDGING)
        scan, in_view = self._scan(pose, _JUDGING, atlas.grid)
        used = ball & in_view
        # Air is raised to soft tissue in both, so that an ear full of fluid matches as well as a healthy one.
        soft = used & (np.abs(atlas.array - SOFT_TISSUE_HU) < 150)
        floor = np.median(scan.array[soft]) if soft.sum() > 50 else -np.inf
        if used.sum() < 0.15 * ball.sum():
            return Pose(pose.atlas_to_patient, 0.0)
        weight = smooth(atlas.having(in_view), 2.0).array[used]
        a, b = (
            values[used] - smooth(atlas.having(values * in_view), 2.0).array[used] / weight
            for values in (atlas.array.clip(SOFT_TISSUE_HU), scan.array.clip(floor))
        )
        a, b = a - a.mean(), b - b.mean()
        return Pose(pose.atlas_to_patient, float(a @ b / (np.linalg.norm(a) * np.linalg.norm(b) + 1e-9)))

    def _atlas(self, pose: Pose, stage: Stage) -> tuple[Volume, Array]:
        """The atlas as blurred as the scan will be, and the ball that counts."""
        grid = _cube(stage.radius_mm, stage.spacing_mm)
        voxel = (np.linalg.inv(pose.atlas_to_patient) @ self.scan.index_to_mm)[2::-1, :3]
        blur = np.maximum(stage.blur_mm, 0.5 * np.linalg.norm(voxel, axis=1))
        part = self.template.crop(self.template.grid.box_around(grid.corners_mm, 6))
        return resample(smooth(part, blur), grid), np.linalg.norm(grid.points_mm(), axis=-1) <= stage.radius_mm

    def _scan(self, pose: Pose, stage: Stage, grid: Grid) -> tuple[Volume, Array]:
        """The scan on a grid of the atlas frame, and which voxels it covers."""
        placed = grid.moved(pose.atlas_to_patient)
        part = part_for(self.scan, placed, *self.limits)
        if part is None:
            return Volume(np.zeros(grid.shape, np.float32), grid.index_to_mm), np.zeros(grid.shape, bool)
        blur = np.sqrt(np.maximum(stage.blur_mm**2 - (0.5 * part.grid.spacing_mm) ** 2, 0))
        values = resample(smooth(part, blur), placed).array
        return Volume(values, grid.index_to_mm), inside(self.scan.grid, placed).numpy()


def _cube(radius_mm: float, spacing_mm: float) -> Grid:
    return Grid.over(np.full(3, -radius_mm), np.full(3, radius_mm), spacing_mm)
