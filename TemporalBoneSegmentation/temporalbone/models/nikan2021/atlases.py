"""The authors' two atlases, which are different ears, and their poses."""

import numpy as np

from ...atlas.atlas import Atlas
from ...atlas.micro_ct import MicroCt
from ...imaging.geometry import MIRROR, RAS_TO_LPS, Array, apply, fit_rigid
from ...scans.image_files import read_image_file
from ...structures import SIDES, Side
from .files import ATLAS_FILES, released_folder

_NAMES = (
    "geniculate ganglion",
    "stylomastoid foramen",
    "top of malleus head",
    "top of superior canal",
    "stapes footplate",
)
# The landmarks and the boxes are those of the authors' Slicer extension.
_LANDMARKS_RAS_MM = {
    "left": [
        (0.866, 3.865, 1.234),
        (-7.21, 4.033, -15.496),
        (-5.359, 4.201, 2.302),
        (-2.331, -4.044, 3.726),
        (-1.369, 0.798, -2.326),
    ],
    "right": [
        (25.122, 0.854, 17.538),
        (37.802, -8.203, -1.596),
        (31.462, 1.76, 19.049),
        (26.571, -6.21, 23.58),
        (27.51, -2.971, 15.02),
    ],
}
_BOX_RAS_MM = {"left": [(-10, -8, -11.6), (23.3, 18.5, 9.6)], "right": [(7, -17, 6.4), (40.3, 9.5, 27.6)]}
_ANTERIOR_RIGHT_SUPERIOR = np.array([(0, -1, 0), (-1, 0, 0), (0, 0, 1)], float).T


def landmarks_mm(side: Side) -> dict[str, Array]:
    return dict(zip(_NAMES, apply(RAS_TO_LPS, _LANDMARKS_RAS_MM[side]), strict=True))


def box_mm(side: Side) -> Array:
    """The lowest and highest corner of the region in which the authors register."""
    return np.sort(apply(RAS_TO_LPS, _BOX_RAS_MM[side]), axis=0)


def from_bundled(side: Side, bundled_landmarks_mm: dict[str, Array]) -> Array:
    """From the bundled atlas's frame into that of the authors' atlas for a side."""
    flip = MIRROR if side == "left" else np.eye(4)
    ours = apply(flip, [bundled_landmarks_mm[name] for name in _NAMES])
    return fit_rigid(ours, apply(RAS_TO_LPS, _LANDMARKS_RAS_MM[side])) @ flip


def network_axes(side: Side, bundled_landmarks_mm: dict[str, Array]) -> Array:
    """The array axes that the released network expects, in the bundled atlas's frame."""
    return from_bundled(side, bundled_landmarks_mm)[:3, :3].T @ _ANTERIOR_RIGHT_SUPERIOR


def released_micro_ct(atlas: Atlas) -> dict[Side, MicroCt]:
    micro_cts = {}
    for side in SIDES:
        image = read_image_file(released_folder() / ATLAS_FILES[side]).volume
        micro_cts[side] = MicroCt.of(image, from_bundled(side, atlas.landmarks_mm), atlas, box_mm(side))
    return micro_cts
