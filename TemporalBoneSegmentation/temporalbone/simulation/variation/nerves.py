"""The facial nerve's calibre, course and branches."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from ...atlas import chorda
from ...imaging.geometry import Array
from ...imaging.tubes import tube
from ...structures import CHORDA_TYMPANI, FACIAL_NERVE
from .. import codes, fields
from ..phantom import Phantom
from .channels import in_temporal_bone, wavering, with_channel, with_thickness

# Model-labelled on the source ears, in the atlas frame.
_SECOND_GENU_Y_MM = 2.0  # The nerve behind this is its second genu and mastoid segment.
_PETROSAL_NERVE_MM = np.array([(0, 0, 0), (1.6, -2.2, -0.2), (4.5, -5, -1.2)])  # Its origin is the geniculate ganglion.
_SHARE_OF_CHORDAS_BRANCHING_OUTSIDE = 0.15  # They leave the nerve below the skull (10.1007/s00276-012-0941-z).


def mastoid_segment_mm(phantom: Phantom) -> Array:
    line = phantom.guides.nerve_mm
    return line[line[:, 1] > _SECOND_GENU_Y_MM]


def with_other_thickness(phantom: Phantom, rng: Generator) -> Phantom:
    return with_thickness(phantom, FACIAL_NERVE, rng)


def with_new_mastoid_segment(phantom: Phantom, rng: Generator) -> Phantom:
    """The new segment is often narrow beside the facial recess, and flares to the foramen."""
    return _redrawn(phantom, rng.normal(0, (0.4, 0.4, 0)), rng)


def with_displaced_nerve(phantom: Phantom, rng: Generator) -> Phantom:
    angle = rng.uniform(0, 2 * np.pi)
    moved = _redrawn(phantom, rng.uniform(1.2, 3.5) * np.array([np.cos(angle), np.sin(angle), 0]), rng)
    return _with_tract_along(moved, mastoid_segment_mm(phantom), rng) if rng.random() < 0.5 else moved


def with_fluid_tract(phantom: Phantom, rng: Generator) -> Phantom:
    """A column of wet cells that runs beside the nerve."""
    angle = rng.uniform(0, 2 * np.pi)
    shift_mm = rng.uniform(2, 3.5) * np.array([np.cos(angle), np.sin(angle), 0])
    return _with_tract_along(phantom, mastoid_segment_mm(phantom) + shift_mm, rng)


def _with_tract_along(phantom: Phantom, line_mm: Array, rng: Generator) -> Phantom:
    """Bore a tract along a part of a line. Unlike a nerve, it ends blind."""
    start = int(len(line_mm) * rng.uniform(0.25, 0.45))
    part = wavering(line_mm[start : start + int(len(line_mm) * rng.uniform(0.25, 0.5))], 0.25, rng)
    return with_channel(phantom, tube(part, rng.uniform(0.5, 1.0) * rng.uniform(0.7, 1.2, len(part))), 0.3)


def _redrawn(phantom: Phantom, shift_mm: Array, rng: Generator) -> Phantom:
    line = mastoid_segment_mm(phantom)
    along = np.linspace(0, 1, len(line))
    eased = np.interp(along, (0.1, rng.uniform(0.4, 0.8)), (0, 1))[:, None]
    line = line + eased * (shift_mm + 0.2 * fields.waves_mm(line, 9, rng))
    narrowest_mm = rng.uniform(0.45, 0.9)
    calibre = (0.7, narrowest_mm, narrowest_mm + rng.uniform(0, 0.35), rng.uniform(0.85, 1.35))
    balls = tube(line, np.interp(along, (0, rng.uniform(0.15, 0.35), 0.7, 1), calibre))

    behind = phantom.height_mm((0, _SECOND_GENU_Y_MM + 0.5, 0), (0, 1, 0)) > 0
    earlier = phantom.mask(FACIAL_NERVE) & behind
    phantom = phantom.without(FACIAL_NERVE, where=behind).with_wall(earlier)
    phantom = phantom.with_tissue(phantom.near(earlier) & phantom.made_of(codes.GAP), codes.FAR_BONE)
    nerve_mm = np.vstack([phantom.guides.nerve_mm[: -len(line)], line])
    phantom = replace(phantom, guides=replace(phantom.guides, nerve_mm=nerve_mm))
    wall_mm = rng.uniform(0.15, 0.7)
    outside_mm = phantom.outside_mm(balls, wall_mm + 0.01)
    above_foramen = phantom.height_mm(line[-1], (0, 0, 1)) > -0.3
    phantom = phantom.with_wall((outside_mm < wall_mm) & behind)
    return phantom.with_structure((outside_mm < 0) & above_foramen, FACIAL_NERVE)


def with_branches(phantom: Phantom, rng: Generator) -> Phantom:
    """The greater petrosal nerve, and the trunk below the foramen. Neither is labelled."""
    line = phantom.guides.nerve_mm
    petrosal = wavering(line[line[:, 1].argmin()] + _PETROSAL_NERVE_MM, 0.25, rng)
    phantom = with_channel(phantom, tube(petrosal, rng.uniform(0.25, 0.55)), wall_mm=0.2)
    trunk = [line[-1], line[-1] + rng.normal((0, -1, -6), 0.8)]
    return with_channel(phantom, tube(trunk, [rng.uniform(0.8, 1.2), rng.uniform(1.3, 3)]), 0.4, codes.SOFT)


def with_new_chorda(phantom: Phantom, rng: Generator) -> Phantom:
    line = mastoid_segment_mm(phantom)
    if rng.random() < _SHARE_OF_CHORDAS_BRANCHING_OUTSIDE:
        branch = line[-1] + rng.normal((-1.6, -0.4, -1), (0.8, 0.9, 0.4))
    else:
        height_mm = np.clip(rng.normal(chorda.BRANCH_MEAN_MM, chorda.BRANCH_DEVIATION_MM), 0.3, 6.5)
        branch = line[np.abs(line[:, 2] - line[-1, 2] - height_mm).argmin()]
    bows_mm = rng.normal(chorda.BOWS_MM * rng.uniform(0.2, 1.8), 0.5)
    course = chorda.course_mm(branch, rng.normal(chorda.EXIT_MM, 0.55), bows_mm)
    outside_mm = phantom.outside_mm(tube(course, rng.uniform(0.18, 0.38)), 0.4)
    phantom = phantom.without(CHORDA_TYMPANI)
    in_bone = in_temporal_bone(phantom) & ~phantom.made_of(codes.CAVITY)
    phantom = phantom.with_wall(in_bone & (outside_mm < rng.uniform(0.15, 0.39)))
    return phantom.with_structure(in_bone & (outside_mm < 0), CHORDA_TYMPANI)
