"""The temporal bone around the structures, with its air cells."""

import numpy as np
from scipy import ndimage

from ..anatomy.bone import Bone
from ..anatomy.ear import Ear
from ..imaging.geometry import Array, Grid, Volume, apply, box_corners
from ..imaging.masks import pieces_of, voxels_mm
from ..imaging.resampling import inside, resample, smooth
from ..structures import BONE_HU

SPACING_MM = 0.3
_CLEARANCE_MM = 0.25  # A blur of this width sets how far the bone stands back from a structure.


def region_grid(ear: Ear, spacing_mm: float) -> Grid:
    """A grid along the patient's axes that holds the temporal bone, as far as it was scanned, and every structure."""
    region = ear.atlas.places.temporal_bone
    to_patient = ear.atlas_to_patient
    middle = apply(to_patient, region.centre_mm)
    reach = np.linalg.norm(to_patient[:3, :3] * np.subtract(region.high_mm, region.centre_mm), axis=1)
    scanned = ear.scan.hu_in_patient.grid.corners_mm
    box = box_corners(np.maximum(middle - reach, scanned.min(0)), np.minimum(middle + reach, scanned.max(0)))
    drawn = [voxels_mm(mask.crop((slice(None, None, 2),) * 3)) for mask in ear.masks.values()]
    corners = np.vstack([box, *drawn])
    return Grid.over(corners.min(0), corners.max(0), spacing_mm)


def hu_on(ear: Ear, grid: Grid) -> Array:
    """The scan within the temporal bone's region, and air beyond it."""
    in_atlas = grid.moved(ear.scan.patient_to_atlas)
    in_region = inside(ear.atlas.places.temporal_bone.grid(1.0), in_atlas).numpy()
    return np.where(in_region, Bone(ear.scan).hu_on(in_atlas).array, np.float32(-1000))


def labels_on(ear: Ear, grid: Grid) -> Array:
    """The labels on another grid, by linear interpolation of each mask."""
    labels = np.zeros(grid.shape, np.uint8)
    for structure, mask in ear.masks.items():
        _paint(labels, grid, mask, structure.label)
    return labels


def mask_on(mask: Volume, grid: Grid) -> Array:
    painted = np.zeros(grid.shape, np.uint8)
    _paint(painted, grid, mask, 1)
    return painted.view(bool)


def _paint(labels: Array, grid: Grid, mask: Volume, label: int) -> None:
    box = grid.box_around(mask.grid.corners_mm)
    if labels[box].size:
        labels[box][resample(mask, grid.crop(box), padding="zeros").array > 0.5] = label


def bone_field(ear: Ear, grid: Grid, clear: bool = True) -> Volume:
    """A field that is positive in the one connected block of bone. With `clear`, it stands back from each structure."""
    field = (smooth(Volume(hu_on(ear, grid), grid.index_to_mm), 0.15).array - BONE_HU) / 1000
    for mask in (*ear.masks.values(), *(segment.mask for segment in ear.own_segments)):
        rim = np.ceil(3 * _CLEARANCE_MM / mask.grid.spacing_mm).astype(int)
        near = smooth(mask.padded(rim), _CLEARANCE_MM if clear else 0.0)
        if clear:  # The blur alone leaves no room around a part that is one voxel thick.
            beside = ndimage.binary_dilation(mask.padded(rim).array, iterations=2)
            near = near.having(np.maximum(near.array, 0.2 * beside))
        box = grid.box_around(near.grid.corners_mm)
        if field[box].size:
            share = resample(near, grid.crop(box), padding="zeros").array
            field[box] = np.minimum(field[box], (0.1 - share) * 10 if clear else 0.5 - share)
    pieces, counts = pieces_of(field > 0, connectivity=1)
    if len(counts):
        field[(pieces > 0) & (pieces != counts.argmax() + 1)] = -0.1
    return Volume(field, grid.index_to_mm)


def bone_mask(ear: Ear) -> Volume:
    field = bone_field(ear, region_grid(ear, SPACING_MM), clear=False)
    return field.having((field.array > 0).view(np.uint8))
