"""The model-labelled soft tissues that line the skull: the sigmoid sinus, the jugular bulb and the dura.

Plain CT shows only the bone that they lie against, so each is derived from that bone's shape.
"""

import numpy as np
from scipy import ndimage
from scipy.interpolate import CubicSpline
from scipy.spatial import KDTree

from ...imaging.geometry import Array, Bounds, Grid, Volume, apply
from ...imaging.masks import largest_piece_of
from ...imaging.tubes import outside_balls_mm, tube
from ...structures import DURA, JUGULAR_BULB, SIGMOID_SINUS
from .tissue_map import distance_mm

SPACING_MM = 0.5
GRID = Grid.over((-36, -26, -32), (32, 56, 26), SPACING_MM)
# Seven matching stations of each groove in the atlas frame, read from axial pictures: from the end of the transverse
# sinus, round the upper and lower bends, to just short of the jugular bulb.
_SINUS_GUIDES_MM = {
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
    "sharp right": [
        (-13, 38, 5),
        (-16, 31, 2),
        (-17, 24, -3),
        (-15, 21, -10),
        (-10, 19, -16),
        (-1, 16, -19.5),
        (7, 12, -20),
    ],
}

# The centre and radius of a ball that holds the top of each jugular fossa, read from axial and sagittal pictures.
BULB_DOMES = {
    "RT138": (7.5, 8, -12, 4.3),
    "RT143": (8, 6, -17, 4.3),
    "LT143": (8.5, 6, -17, 4.3),
    "RT147": (8, 5, -16, 4.3),
    "head left": (8.5, 6, -15, 4.3),
    "head right": (5, 5, -7.5, 6.8),
    "sharp right": (9, 4, -18, 3.8),
}

# A ball of this radius, rolled along the skull, spans the groove from lip to lip as the sinus's inner wall does. Of 9,
# 12, 15 and 20 mm, it best matches the contrast in the sharp head's right sinus (Dice 0.89).
_CHORD_BALL_MM = 12
_GROOVE_REACH_MM = 7.0  # The sinus lies within this distance of its guides.
_TOWARDS_THE_NECK_MM = np.array([-2, -3, -7])  # The jugular fossa runs this way from its dome.
_LOWEST_DOME_Z_MM = -13
_WIDER_THAN_A_FORAMEN_MM = 5.0
_WIDER_THAN_A_CELL_MM = 2.4
_DURA_MM = 1.0
_FOSSAE = Bounds((-34, -16, -15), (20, 38, 16))  # The part of the middle and posterior fossae by the temporal bone.
_IN_THE_BRAIN_MM = ((-8, 0, 19), (8, 30, 2))  # One point lies in the middle fossa, and one in the posterior.


def sinus_course_mm(name: str) -> Array:
    guides = np.array(_SINUS_GUIDES_MM[name], float)
    return CubicSpline(np.arange(len(guides)), guides)(np.linspace(0, len(guides) - 1, 100))


def linings_of(name: str, soft: Array) -> Volume:
    """The three labels on `GRID`, from the voxels there that are neither bone, air nor another structure."""
    clearance_mm = distance_mm(~soft, SPACING_MM)
    course_mm = sinus_course_mm(name)
    within_skull = _cranial_cavity(soft, clearance_mm, _WIDER_THAN_A_CELL_MM)
    groove = within_skull & (distance_mm(clearance_mm > _CHORD_BALL_MM, SPACING_MM) > _CHORD_BALL_MM)
    near_course = _inside(tube(course_mm, _GROOVE_REACH_MM))
    dome = BULB_DOMES[name]
    neck_mm = np.r_[dome[:2], min(dome[2], _LOWEST_DOME_Z_MM)] + _TOWARDS_THE_NECK_MM
    fossa = _inside(tube([dome[:3], neck_mm], [dome[3], 4.0]))
    sinus = largest_piece_of(ndimage.binary_opening(groove & near_course & ~fossa))
    link = _inside(tube([course_mm[-1], (dome[:3] + neck_mm) / 2], 3.5))
    bulb = largest_piece_of(ndimage.binary_opening(soft & (fossa | link) & ~sinus))

    cavity = _cranial_cavity(soft & ~sinus & ~bulb, clearance_mm, _WIDER_THAN_A_FORAMEN_MM)
    points_mm = GRID.points_mm()
    in_fossae = ((points_mm > _FOSSAE.low_mm) & (points_mm < _FOSSAE.high_mm)).all(-1)
    dura = cavity & in_fossae & (distance_mm(~cavity, SPACING_MM) <= _DURA_MM + 0.01)
    labels = np.select([sinus, bulb, dura], [SIGMOID_SINUS.label, JUGULAR_BULB.label, DURA.label])
    # Each runs on a little into the bone, which the phantom's finer tissue map then trims.
    labels = np.where(soft, labels, ndimage.grey_dilation(labels, 3))
    return Volume(labels.astype(np.uint8), GRID.index_to_mm)


def _cranial_cavity(soft: Array, clearance_mm: Array, radius_mm: float) -> Array:
    """What a ball of some radius can reach from the brain, and the corners that it just misses."""
    cores, _ = ndimage.label(clearance_mm > radius_mm)
    index = np.argwhere(cores)
    seeds = index[KDTree(index).query(apply(GRID.mm_to_index, _IN_THE_BRAIN_MM))[1]]
    core = np.isin(cores, cores[tuple(seeds.T)])
    bulk = distance_mm(core, SPACING_MM) < radius_mm - 0.5
    return ndimage.binary_dilation(bulk & soft, iterations=round(radius_mm), mask=soft)


def _inside(balls: Array) -> Array:
    return outside_balls_mm(GRID, balls) < 0
