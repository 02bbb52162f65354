"""The temporal bone's outer surface, for looking through. Its cells are filled, since their many walls hide the ear."""

import numpy as np

from ..anatomy.bone import Bone
from ..anatomy.posed_scan import PosedScan
from ..imaging.geometry import Array, Grid, Volume
from ..imaging.resampling import smooth
from ..imaging.tubes import outside_balls_mm, tube

_SPACING_MM = 0.6
_SMOOTHING_MM = 0.8
_ROUNDING_MM = 1.8
# Model-labelled in the atlas frame: the floor of a mastoidectomy, as balls (x, y, z, radius).
_FLOOR_MM = (
    (-6.0, -2.5, -0.5, 5.0),  # The attic.
    (-5.0, 5.0, 0.0, 6.0),  # The antrum and the lateral canal.
    (-4.5, 3.0, -5.0, 5.0),  # The facial recess.
    (-7.0, 8.0, -11.0, 5.5),  # The nerve, down to the foramen.
    (-9.0, 12.0, -4.0, 6.5),
    (-14.0, 18.0, -11.0, 7.0),  # The sinus.
    (-16.0, 19.0, -3.0, 7.0),
)
_TO_THE_CORTEX_MM = np.array([-32.0, 6.0, -4.0, 5.0])  # This leads from each ball to a wider one outside the head.


def bone_fields(scan: PosedScan) -> dict[str, Volume]:
    """Fields in patient space, positive inside the bone. 'opened' has the same cut in every ear, and is no plan."""
    grid = scan.atlas.places.temporal_bone.grid(_SPACING_MM)
    whole = smooth(Bone(scan).envelope(grid), _SMOOTHING_MM).array - 0.5
    to_patient = scan.pose.atlas_to_patient @ grid.index_to_mm
    return {"whole": Volume(whole, to_patient), "opened": Volume(np.minimum(whole, _outside_the_cut(grid)), to_patient)}


def _outside_the_cut(grid: Grid) -> Array:
    ends = [np.array([ball, ball + _TO_THE_CORTEX_MM]) for ball in _FLOOR_MM]
    balls = np.vstack([tube(each[:, :3], each[:, 3]) for each in ends])
    outside = Volume(outside_balls_mm(grid, balls) > 0, grid.index_to_mm)
    return (smooth(outside, _ROUNDING_MM).array - 0.5) * _ROUNDING_MM / _SMOOTHING_MM
