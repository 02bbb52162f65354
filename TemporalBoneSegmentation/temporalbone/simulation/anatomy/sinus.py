"""The model-labelled sigmoid sinus: a tube seated in each ear's bony groove."""

import numpy as np
from scipy import ndimage
from scipy.interpolate import CubicSpline
from scipy.spatial import KDTree

from ...imaging.geometry import Array, Grid, Volume, apply
from .tissue_map import distance_mm

GUIDES_MM = {
    "RT138": [(-13, 31, 10), (-15, 24, 7), (-14, 19, 3), (-9, 16, -2), (-4, 15, -6), (1, 14, -9), (6, 13, -11)],
    "RT143": [(-19, 32, 9), (-21, 25, 6), (-20, 19, -1), (-17, 17.5, -9), (-11, 18, -16), (-4, 19, -20), (4, 19, -21)],
    "LT143": [(-18, 32, 9), (-19, 25, 6), (-18, 21, -1), (-16, 20, -9), (-10, 21, -16), (-3, 21, -20), (5, 20, -20)],
    "RT147": [(-15, 35, 11), (-16, 28, 7), (-14, 24, 1), (-11, 21, -7), (-7, 20, -13), (-1, 20, -17), (6, 18, -17)],
    "head left": [(-16, 33, 12), (-18, 26, 8), (-16, 23, 1), (-11, 20, -6), (-6, 20, -11), (0, 19, -15), (6, 18, -16)],
    "head right": [
        (-14, 34, 12),
        (-15, 27, 8),
        (-13.5, 22, 2),
        (-10, 19, -5),
        (-5, 18.5, -10),
        (0, 19, -14),
        (6, 18, -16),
    ],
}
"""Seven matching stations of each groove in the atlas frame, read from axial pictures: from the end of the
transverse sinus, round the upper and lower bends, to just short of the jugular bulb."""

RADIUS_MM = 4.6
_PRESSED_IN_MM = 1.2


def course_mm(name: str) -> Array:
    guides = np.array(GUIDES_MM[name], float)
    return CubicSpline(np.arange(len(guides)), guides)(np.linspace(0, len(guides) - 1, 100))


def seated(course: Array, bone: Volume) -> Array:
    """Move a centre line towards or away from the bone until its tube presses evenly into it."""
    clearance = ndimage.gaussian_filter(distance_mm(bone.array, bone.grid.spacing_mm[0]), 1)
    slopes = np.gradient(clearance)
    shifts = np.zeros_like(course)
    for _ in range(30):
        index = apply(bone.grid.mm_to_index, course + shifts).T
        away = (
            np.transpose([ndimage.map_coordinates(s, index, order=1) for s in slopes]) @ bone.grid.mm_to_index[:3, :3]
        )
        excess = ndimage.map_coordinates(clearance, index, order=1) - (RADIUS_MM - _PRESSED_IN_MM)
        shifts = ndimage.gaussian_filter1d(0.97 * shifts - 0.5 * excess[:, None] * away, 3, axis=0)
    return course + shifts


def tube(course: Array) -> Volume:
    """The distance to the tube's wall, negative inside."""
    grid = Grid.over(course.min(0) - 9, course.max(0) + 9, 1.0)
    return Volume((KDTree(course).query(grid.points_mm())[0] - RADIUS_MM).astype(np.float32), grid.index_to_mm)
