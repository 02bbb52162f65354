"""A volume for the FIVRS drilling simulator: RGBA slices, and the YAML file that loads them."""

import numpy as np
from PIL import Image

from ..imaging.geometry import Grid
from .bone import bone_field, labels_on, mask_on, region_grid
from .formats import Export

_VOXELS = 256
_BONE = (255, 249, 219, 255)  # Drilling any other colour raises the simulator's warning.
_YAML = """\
bodies: []
joints: []
volumes: [VOLUME {side}]
namespace: /ambf/env/

VOLUME {side}:
  name: mastoidectomy_volume
  location:
    position: {{x: 0.0, y: 0.0, z: 0.0}}
    orientation: {{r: 0.0, p: 0.0, y: 0.0}}
  scale: 1
  dimensions: {{x: {metres:.6f}, y: {metres:.6f}, z: {metres:.6f}}}
  images:
    path: slices/
    prefix: plane
    format: png
    count: {count}
"""


def write_fivrs(export: Export) -> None:
    ear = export.ear
    folder = export.folder
    corners = region_grid(ear, 1.0).corners_mm
    width_mm = float(np.ptp(corners, axis=0).max())
    grid = Grid.over(corners.mean(0) - width_mm / 2, corners.mean(0) + width_mm / 2, width_mm / _VOXELS)
    labels = labels_on(ear, grid)
    colours = np.zeros((*grid.shape, 4), np.uint8)
    colours[bone_field(ear, grid, clear=False).array > 0] = _BONE
    masks = [(segment.colour, mask_on(segment.mask, grid)) for segment in ear.own_segments]
    masks += [(structure.colour, labels == structure.label) for structure in ear.masks]
    for colour, mask in sorted(masks, key=lambda each: -np.count_nonzero(each[1])):  # The smaller stays in sight.
        colours[mask] = (*np.round(np.multiply(colour, 255)), 255)
    (folder / "slices").mkdir()
    for n, plane in enumerate(colours):
        # The simulator counts y up from the bottom row.
        Image.fromarray(plane[::-1]).save(folder / "slices" / f"plane{n}.png")
    (folder / f"{ear.side}.yaml").write_text(_YAML.format(side=ear.side, metres=width_mm / 1000, count=_VOXELS))
