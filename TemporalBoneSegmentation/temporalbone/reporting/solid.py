"""A 3D view of the structures, drawn without OpenGL or a display."""

import numpy as np
from PIL import Image
from scipy import ndimage

from ..anatomy.ear import Ear
from ..imaging.geometry import Array, affine, apply, rotation
from ..imaging.masks import surface_mm
from ..structures import DURA, EAR_CANAL

PAPER = (136, 148, 178)


def solid_picture(ear: Ear, pixels: int = 600) -> Image.Image:
    """The structures seen from the side, and a little from behind and above, drawn as a dot for each voxel face."""
    pose = ear.atlas_to_patient
    width_mm = 66
    towards, down = (pose[:3, :3] @ rotation((0, 12, -8)) @ axis for axis in ((1, 0, 0), (0, 0, -1)))
    cells = min(330, int(width_mm / ear.labels.grid.spacing_mm.max()))
    steps = np.transpose([towards, down, np.cross(down, towards)]) * width_mm / cells
    corner_mm = apply(pose, ear.atlas.places.picture_centre_mm) - steps @ np.full(3, cells / 2)
    to_view = np.linalg.inv(affine(steps, corner_mm))
    image = np.full((cells, cells, 3), PAPER, float)
    nearest = np.full((cells, cells), np.inf, np.float32)
    for structure, mask in ear.masks.items():
        if structure in (EAR_CANAL, DURA):  # They would hide the rest.
            continue
        depths = _depths(apply(to_view, surface_mm(mask)), cells)
        in_front = depths < nearest
        nearest[in_front] = depths[in_front]
        light = _light(depths)[in_front][:, None]
        image[in_front] = 255 * (structure.colour * (0.3 + 0.75 * light) + 0.22 * light**24).clip(0, 1)
    return Image.fromarray(image.astype(np.uint8)).resize((pixels, pixels), Image.Resampling.BICUBIC)


def _depths(points: Array, cells: int) -> Array:
    """How far the nearest point lies behind each cell of the picture. Infinite where there is none."""
    depth, *place = points.T
    depths = np.full((cells, cells), np.inf, np.float32)
    np.minimum.at(depths, tuple(np.clip(place, 0, cells - 1).astype(int)), depth.astype(np.float32))
    return ndimage.grey_opening(depths, 2)  # This closes the pinholes between dots.


def _light(depths: Array) -> Array:
    """The brightness of a surface under a lamp at the upper left."""
    solid = np.isfinite(depths)
    weight = ndimage.gaussian_filter(solid.astype(np.float32), 1.6) + 1e-6
    down, right = np.gradient(ndimage.gaussian_filter(np.where(solid, depths, 0), 1.6) / weight)
    return ((0.85 - 0.45 * down - 0.27 * right) / np.sqrt(1 + down**2 + right**2)).clip(0)
