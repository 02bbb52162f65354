"""The temporal bone around the structures, with its air cells."""

import numpy as np

from ..geometry import Array, Grid, Volume, apply, box_corners
from ..measuring.bone import BONE_HU
from ..resampling import inside, resample, smooth
from ..results.ear import REGION, Ear
from ..results.islands import pieces_of

BONE_NAME = "bone"
BONE_COLOUR = (0.95, 0.89, 0.76)
SPACING_MM = 0.3
_CLEARANCE_MM = 0.25


def region_grid(ear: Ear, spacing_mm: float) -> Grid:
    """A grid along the patient's axes that holds the temporal bone, as far as it was scanned, and every structure."""
    region, scanned = REGION.moved(ear.pose.atlas_to_patient).corners_mm, ear.hu.grid.corners_mm
    middle, reach = (
        region.mean(0),
        np.linalg.norm(ear.pose.atlas_to_patient[:3, :3] * np.ptp(REGION.corners_mm, axis=0) / 2, axis=1),
    )
    box = box_corners(np.maximum(middle - reach, scanned.min(0)), np.minimum(middle + reach, scanned.max(0)))
    drawn = [apply(mask.index_to_mm, np.argwhere(mask.array[::2, ::2, ::2]) * 2) for mask in ear.masks.values()]
    corners = np.vstack([box, *drawn])
    return Grid.over(corners.min(0), corners.max(0), spacing_mm)


def hu_on(ear: Ear, grid: Grid) -> Array:
    """The scan within the temporal bone's region, and air beyond it."""
    wanted = inside(ear.hu.grid, grid) & inside(REGION.moved(ear.pose.atlas_to_patient), grid)
    return np.where(wanted.numpy(), resample(ear.hu, grid).array, np.float32(-1000))


def labels_on(ear: Ear, grid: Grid) -> Array:
    """The labels on another grid, by linear interpolation of each mask."""
    labels = np.zeros(grid.shape, np.uint8)
    for structure, mask in ear.masks.items():
        box = grid.box_around(mask.grid.corners_mm)
        if labels[box].size:
            labels[box][resample(mask, grid.crop(box), padding="zeros").array > 0.5] = structure.label
    return labels


def bone_field(ear: Ear, grid: Grid, clear: bool = True) -> Volume:
    """Positive in the one connected block of bone. With `clear`, the bone stands a little back from every structure."""
    field = (smooth(Volume(hu_on(ear, grid), grid.index_to_mm), 0.15).array - BONE_HU) / 1000
    for mask in ear.masks.values():
        rim = np.ceil(3 * _CLEARANCE_MM / mask.grid.spacing_mm).astype(int)
        near = smooth(mask.padded(rim), _CLEARANCE_MM if clear else 0.0)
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
