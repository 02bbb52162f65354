"""A volume for the FIVRS drilling simulator: RGBA slices, and the YAML file that loads them."""

from pathlib import Path

import numpy as np
from PIL import Image

from ..geometry import Grid
from ..results.ear import Ear
from ..structures import ALL_STRUCTURES
from .bone import bone_field, labels_on, region_grid

_VOXELS = 256
_BONE = (255, 249, 219, 255)
"""Drilling any other colour raises the simulator's warning."""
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


def write_fivrs(ear: Ear, folder: Path) -> None:
    corners = region_grid(ear, 1.0).corners_mm
    width_mm = float(np.ptp(corners, axis=0).max())
    grid = Grid.over(corners.mean(0) - width_mm / 2, corners.mean(0) + width_mm / 2, width_mm / _VOXELS)
    colours = np.array(
        [(0, 0, 0, 0), *((*np.round(np.multiply(s.colour, 255)), 255) for s in ALL_STRUCTURES), _BONE], np.uint8
    )
    labels = labels_on(ear, grid)
    labels[(labels == 0) & (bone_field(ear, grid, clear=False).array > 0)] = len(colours) - 1
    (folder / "slices").mkdir()
    for n, plane in enumerate(labels):
        # The simulator counts y up from the bottom row.
        Image.fromarray(colours[plane[::-1]]).save(folder / "slices" / f"plane{n}.png")
    (folder / f"{ear.pose.side}.yaml").write_text(
        _YAML.format(side=ear.pose.side, metres=width_mm / 1000, count=_VOXELS)
    )
