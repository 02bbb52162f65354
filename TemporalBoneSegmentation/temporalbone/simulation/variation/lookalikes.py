"""What healthy ears have that could pass for a lesion: folds, sutures, small channels, wax, and cells of any size."""

import numpy as np
from numpy.random import Generator

from ...imaging.tubes import bezier, tube
from ...structures import EAR_CANAL
from .. import codes, fields
from ..phantom import Phantom
from .cells import away_from_walls
from .channels import in_temporal_bone, wavering, with_channel

# These are model-labelled in the atlas frame.
_AROUND_THE_OSSICLES_MM = (-5.5, -2.5, -1.0)
_ANTRUM_MM = np.array([(-7.0, -1.0, 2.0), (-12.0, 7.0, 1.0)])
_COCHLEAR_AQUEDUCT_MM = np.array([(2.0, 0.5, -4.0), (6.0, 1.0, -5.5), (11.5, 1.5, -8.0)])
_BEFORE_THE_OVAL_WINDOW_MM = (-0.6, -2.9, -1.5)
_BEHIND_THE_SINUS_MM = (-19.0, 25.0, -6.0)
_BEYOND_THE_EARDRUM_MM = (-7.0, 0.0, 0.0)
_MOUTH_OF_THE_BONY_EAR_CANAL_MM = np.array([-19.0, -1.5, -9.5])


def with_new_cells(phantom: Phantom, rng: Generator) -> Phantom:
    """Draw the honeycomb anew, so that no network can learn the four source ears' cells by heart."""
    grid = phantom.grid
    room = phantom.bone(rng.uniform(1.5, 3)) | phantom.made_of(codes.MASTOID)
    room &= phantom.near(phantom.made_of(codes.MASTOID), rng.uniform(0.6, 2)) & away_from_walls(phantom, 0.9)
    room &= phantom.outside_mm(tube(_ANTRUM_MM, [2.5, rng.uniform(2, 5)])) >= 0
    cell_mm = np.exp(rng.uniform(np.log(1.3), np.log(4.5)))
    septa = rng.uniform(0.07, 0.3)  # A sixth to a half of the honeycomb is then bone.
    hollow = room.clone()
    for _ in range(3):
        hollow &= fields.smooth_noise(grid, cell_mm, rng).abs() > septa
    return phantom.with_tissue(room, codes.FAR_BONE).with_tissue(hollow, codes.MASTOID)


def with_large_cells(phantom: Phantom, rng: Generator) -> Phantom:
    centres_mm = rng.uniform((-24, 2, -20), (4, 24, 8), (rng.integers(2, 9), 3))
    inside = phantom.outside_mm(np.c_[centres_mm, rng.uniform(1.5, 4, len(centres_mm))]) < 0
    return phantom.with_tissue(inside & phantom.bone(2.0) & away_from_walls(phantom, 0.7), codes.CELL)


def with_ear_canal_wall(phantom: Phantom, rng: Generator) -> Phantom:
    """Added cells leave it too thin, and a healthy ear has no hole in it."""
    wall = phantom.near(phantom.mask(EAR_CANAL), rng.uniform(0.8, 1.8)) & phantom.made_of(codes.MASTOID, codes.CELL)
    return phantom.with_wall(wall & (phantom.height_mm(_BEYOND_THE_EARDRUM_MM, (-1, 0, 0)) > 0))


def with_folds(phantom: Phantom, rng: Generator) -> Phantom:
    """The ligaments and mucosal folds that hang the ossicles."""
    starts_mm = rng.normal(_AROUND_THE_OSSICLES_MM, 1.8, (rng.integers(2, 9), 3))
    strands = [tube([start, start + rng.normal(0, 2, 3)], rng.uniform(0.15, 0.35)) for start in starts_mm]
    return phantom.with_tissue(
        (phantom.outside_mm(np.vstack(strands)) < 0) & phantom.made_of(codes.CAVITY), codes.TRACT
    )


def with_sutures(phantom: Phantom, rng: Generator) -> Phantom:
    """Sutures never cross the otic capsule."""
    ragged_mm = 0.6 * fields.smooth_noise(phantom.grid, 3, rng)
    for centre_mm in rng.uniform((-26, -14, -22), (14, 30, 12), (rng.integers(1, 5), 3)):
        sheet = (phantom.height_mm(centre_mm, rng.normal(size=3)) + ragged_mm).abs() < rng.uniform(0.1, 0.3)
        sheet &= phantom.distance_mm(centre_mm) < rng.uniform(5, 12)
        phantom = phantom.with_tissue(sheet & phantom.bone(5.0), codes.TRACT)
    return phantom


def with_small_channels(phantom: Phantom, rng: Generator) -> Phantom:
    """The cochlear aqueduct, and canals such as the singular, the subarcuate and those of small vessels."""
    aqueduct = tube(wavering(_COCHLEAR_AQUEDUCT_MM, 0.4, rng), [0.15, rng.uniform(0.25, 0.6), rng.uniform(0.8, 2)])
    starts_mm = rng.normal((1, 1, -1), 5, (rng.integers(2, 8), 3))
    canals = [tube(bezier(start + rng.normal(0, 3, (3, 3))), rng.uniform(0.15, 0.4)) for start in starts_mm]
    inside = phantom.outside_mm(np.vstack([aqueduct, *canals])) < 0
    return phantom.with_tissue(inside & in_temporal_bone(phantom) & phantom.bone(), codes.TRACT)


def with_emissary_vein(phantom: Phantom, rng: Generator) -> Phantom:
    course = bezier(rng.normal(_BEHIND_THE_SINUS_MM, 3) + np.outer((0, 1, 2), (-5, 2, -2)) + rng.normal(0, 2, (3, 3)))
    return with_channel(phantom, tube(course, rng.uniform(0.6, 2)), 0.5)


def with_cochlear_cleft(phantom: Phantom, rng: Generator) -> Phantom:
    """A thin lucent line before the oval window, which is normal and is commonest in children."""
    centre_mm = rng.normal(_BEFORE_THE_OVAL_WINDOW_MM, 0.3)
    line = tube([centre_mm, centre_mm + rng.normal((0.3, -0.8, 0), 0.4)], rng.uniform(0.15, 0.25))
    return phantom.with_tissue((phantom.outside_mm(line) < 0) & phantom.bone(), codes.TRACT)


def with_wax(phantom: Phantom, rng: Generator) -> Phantom:
    """A smear on the ear canal's wall, which leaves the way open."""
    canal = phantom.mask(EAR_CANAL)
    smear = phantom.distance_mm(rng.normal(_MOUTH_OF_THE_BONY_EAR_CANAL_MM, (4, 2, 2))) < rng.uniform(2, 5)
    return phantom.with_tissue(canal & smear & phantom.near(~canal, rng.uniform(0.6, 1.5)), codes.SOFT)


def with_outer_ear_canal(phantom: Phantom, rng: Generator) -> Phantom:
    """The sources label only the bony part. The rest runs on to the outside."""
    course = _MOUTH_OF_THE_BONY_EAR_CANAL_MM + np.outer((0, 1, 2), rng.normal((-9, -1.5, -1.5), 1.3))
    inside = phantom.outside_mm(tube(course, rng.uniform(2, 4.2, 3))) < 0
    return phantom.with_tissue(inside & phantom.made_of(codes.SOFT) & (phantom.labels == 0), codes.EAR_CANAL)
