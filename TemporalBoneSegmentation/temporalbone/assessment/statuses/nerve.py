"""The facial nerve against the scan, along its centre line."""

from collections.abc import Iterator

import numpy as np
from scipy import ndimage

from ...anatomy.doubt import Doubt
from ...anatomy.ear import Ear
from ...anatomy.nerve_course import beyond_ganglion_mm, in_mastoid, stretches
from ...imaging.geometry import Array, Volume
from ...imaging.resampling import at_points
from ...structures import AIR_IN_AN_OUTLINE_HU, FACIAL_NERVE, Structure

# Over these shares of the otic capsule's density, the centre line lies in bone. The labyrinthine segment is narrow, so
# blur makes it denser. In 8 real and 8 simulated ears, no 2 mm of it passed 0.56, and none of the rest 0.38.
_LABYRINTHINE_BONE_DENSITY = 0.75
_BONE_DENSITY = 0.4
_SHORTEST_STRETCH_MM = 2.0  # The nerve is flagged if more than this lies in bone or air. A guess.
_PIXEL_MM = 0.25
_SEARCH_MM = 6.0  # The sections reach this far from the centre line. A guess.
_FURTHEST_RIVAL_MM = 4.3  # The chorda tympani and the cells behind the ear canal lie further out. A guess.
_WALL_REACH_MM = (0.75, 1.25, 1.75)  # A canal's wall is sought at these distances. A guess.
_WALL_CONTRAST_HU = 350.0  # A canal's wall is this much denser than its middle. A guess.
_COMPASS = np.array([(np.cos(angle), np.sin(angle)) for angle in np.radians(np.arange(0, 360, 45))])
_LEAST_WALLED = 7  # A canal has a wall in so many of the compass's eight directions. A guess.
_CANAL_HU = (-250.0, 450.0)  # The soft tissue in a canal reads between these values. A guess.
_NEAREST_RIVAL_MM = 1.8  # What lies nearer to the centre line is the nerve's own canal. A guess.
_SHORTEST_RIVAL_MM = 7.0  # The stapedius muscle, which lies in a canal beside the nerve, is shorter. A guess.


def wrong_tissue(structure: Structure, ear: Ear) -> Iterator[Doubt]:
    if structure is not FACIAL_NERVE:
        return
    line_mm = ear.nerve_line_mm
    is_labyrinthine = beyond_ganglion_mm(line_mm, ear.atlas) <= 0
    in_bone = ear.labyrinth.density(line_mm) > np.where(is_labyrinthine, _LABYRINTHINE_BONE_DENSITY, _BONE_DENSITY)
    for tissue, wrong in (("bone", in_bone), ("air", at_points(ear.scan.hu, line_mm) < AIR_IN_AN_OUTLINE_HU)):
        yield from stretches(line_mm, wrong, _SHORTEST_STRETCH_MM, ear.atlas, f"lies in {tissue}")


def second_canal(structure: Structure, ear: Ear) -> Iterator[Doubt]:
    """A tract of fluid looks just like the nerve, so either of two long canals may be the true one."""
    if structure is not FACIAL_NERVE:
        return
    line_mm = ear.nerve_line_mm[in_mastoid(ear.nerve_line_mm, ear.atlas)]
    if len(line_mm) < 2:
        return
    across = np.arange(-_SEARCH_MM, _SEARCH_MM + _PIXEL_MM / 2, _PIXEL_MM)
    offsets_mm = np.stack([*np.meshgrid(across, across, indexing="ij"), np.zeros((len(across),) * 2)], -1)
    canals = _in_a_canal(ear.scan.hu, line_mm[:, None, None] + offsets_mm)
    aside_mm = np.linalg.norm(offsets_mm, axis=-1)
    rivals = canals & (aside_mm > _NEAREST_RIVAL_MM) & (aside_mm < _FURTHEST_RIVAL_MM)
    numbered, _ = ndimage.label(rivals, np.ones((3, 3, 3)))
    for number, box in enumerate(ndimage.find_objects(numbered), 1):
        length_mm = np.ptp(line_mm[box[0], 2])
        if length_mm > _SHORTEST_RIVAL_MM:
            x, y, _ = offsets_mm[np.nonzero(numbered == number)[1:]].mean(0)
            sideways = "medial to" if x > 0 else "lateral to"
            lengthways = "behind" if y > 0 else "in front of"
            side = sideways if abs(x) > abs(y) else lengthways
            yield Doubt.at(
                line_mm[box[0]] + np.array([x, y, 0]),
                f"a second canal of soft tissue, {length_mm:.0f} mm long, runs {np.hypot(x, y):.0f} mm {side} "
                "its mastoid segment, and either may be the nerve",
            )


def _in_a_canal(hu: Volume, sections_mm: Array) -> Array:
    """Which points of a stack of axial sections hold soft tissue with a wall nearly all round."""
    values = ndimage.gaussian_filter(at_points(hu, sections_mm), 1.0)
    rim = round(max(_WALL_REACH_MM) / _PIXEL_MM)
    padded = np.pad(values, ((0, 0), (rim, rim), (rim, rim)), "edge")
    size = values.shape[1]
    walled = np.zeros(values.shape, int)
    for direction in _COMPASS:
        starts = rim + np.rint(np.outer(_WALL_REACH_MM, direction) / _PIXEL_MM).astype(int)
        walled += np.max([padded[:, i : i + size, j : j + size] for i, j in starts], 0) > values + _WALL_CONTRAST_HU
    darkest_near = ndimage.minimum_filter(values, (1, 7, 7))  # The rim of an air cell has the values of soft tissue.
    return (walled >= _LEAST_WALLED) & (darkest_near > _CANAL_HU[0]) & (values < _CANAL_HU[1])
