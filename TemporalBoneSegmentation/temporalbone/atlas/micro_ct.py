"""Refine an ear's pose on a micro-CT other than the bundled atlas: the authors', or a lab's own."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import SimpleITK as sitk

from ..errors import UserError
from ..imaging.geometry import Array, Grid, Volume, affine, apply
from ..imaging.itk import to_itk
from ..imaging.resampling import inside, resample, smooth
from ..scans.image_files import is_image_file, read_image_file
from ..scans.reduction import part_for, value_range
from ..structures import SIDES, Side
from .atlas import Atlas
from .from_landmarks import pose_from_landmarks
from .landmarks import read_landmarks
from .pose import Pose

_SPACING_MM = 0.6  # Both images are registered at this spacing. A guess.
_FURTHEST_MOVE_MM = 4.0  # A registration that moves a probe further has wandered off. A guess.


@dataclass(frozen=True, eq=False)
class MicroCt:
    image: Volume
    """The region that is registered, and no more."""
    seen: Array
    from_bundled: Array
    """Where the bundled atlas lies in it. This mirrors if it is a left ear."""
    probes_mm: Array
    """Points around the labyrinth, whose movement shows whether a registration has wandered off."""

    @staticmethod
    def of(image: Volume, from_bundled: Array, atlas: Atlas, box_mm: Array | None = None) -> "MicroCt":
        petrous_bone_mm = atlas.places.petrous_bone.corners_mm
        corners = apply(from_bundled, petrous_bone_mm) if box_mm is None else box_mm
        grid = Grid.over(corners.min(0), corners.max(0), _SPACING_MM)
        return MicroCt(*_resampled(image, grid), from_bundled, petrous_bone_mm / 2)

    def refine(self, scan: Volume, pose: Pose) -> Pose | None:
        """Register rigidly, by Mattes mutual information. Return None if that fails or wanders off."""
        to_patient = pose.atlas_to_patient @ np.linalg.inv(self.from_bundled)
        corners = self.image.grid.corners_mm
        with_margin = Grid.over(corners.min(0) - 4, corners.max(0) + 4, _SPACING_MM)
        moving, seen = _resampled(scan.moved(np.linalg.inv(to_patient)), with_margin)
        method = sitk.ImageRegistrationMethod()
        transform = sitk.Euler3DTransform()
        transform.SetCenter(self.from_bundled[:3, 3].tolist())
        method.SetMetricAsMattesMutualInformation(32)
        method.SetMetricFixedMask(to_itk(self.image.having(self.seen.astype(np.uint8))))
        method.SetMetricMovingMask(to_itk(moving.having(seen.astype(np.uint8))))
        method.SetInterpolator(sitk.sitkLinear)
        method.SetOptimizerAsRegularStepGradientDescent(0.3, 0.004, 80, 0.7, 1e-8)
        method.SetOptimizerScales([100] * 3 + [1] * 3)
        method.SetShrinkFactorsPerLevel([3, 2])
        method.SetSmoothingSigmasPerLevel([1.0, 0.3])
        method.SetInitialTransform(transform)
        method.SetNumberOfWorkUnits(1)
        try:
            method.Execute(to_itk(self.image), to_itk(moving))
        except RuntimeError:
            return None
        step = affine(np.reshape(transform.GetMatrix(), (3, 3)), transform.TransformPoint((0, 0, 0)))
        refined = to_patient @ step @ self.from_bundled
        probes = self.probes_mm
        moved_mm = np.linalg.norm(apply(refined, probes) - apply(pose.atlas_to_patient, probes), axis=1).max()
        return Pose(refined, pose.fit) if moved_mm < _FURTHEST_MOVE_MM else None


def _resampled(image: Volume, grid: Grid) -> tuple[Volume, Array]:
    part = part_for(image, grid, *value_range(image))
    values = resample(smooth(part, 0.3), grid) if part else Volume(np.zeros(grid.shape, np.float32), grid.index_to_mm)
    return values, inside(image.grid, grid).numpy()


def labs_micro_ct(folder: Path, atlas: Atlas) -> dict[Side, MicroCt]:
    """A lab's image with its landmarks, which serves both sides."""
    files = sorted(folder.glob("[!.]*"))
    scans = [path for path in files if is_image_file(path) and not path.name.lower().endswith(".seg.nrrd")]
    marks = [path for path in files if path.name.lower().endswith((".mrk.json", ".fcsv"))]
    if len(scans) != 1 or len(marks) != 1:
        raise UserError("An atlas is the name of a model, or a folder with one image and one .mrk.json or .fcsv file.")
    try:
        image = read_image_file(scans[0]).volume
        pose = pose_from_landmarks(image, read_landmarks(marks[0]), atlas)
    except UserError as error:
        raise UserError(f"The atlas cannot be used. {error}") from error
    return dict.fromkeys(SIDES, MicroCt.of(image, pose.atlas_to_patient, atlas))
