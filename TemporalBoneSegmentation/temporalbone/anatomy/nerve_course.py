"""Words for a stretch of the facial nerve."""

from collections.abc import Iterator

import numpy as np
from scipy import ndimage

from ..atlas.atlas import Atlas
from ..imaging.geometry import Array, length_mm
from .doubt import Doubt

_TYMPANIC_SEGMENT_MM = 11.8  # This is its mean length in 10.15953/j.ctta.2026.163.


def beyond_ganglion_mm(line_mm: Array, atlas: Atlas) -> Array:
    """How far past the ganglion each point of a centre line lies. They are evenly spaced, from the fundus on."""
    ganglion = np.linalg.norm(line_mm - atlas.landmarks_mm["geniculate ganglion"], axis=1).argmin()
    return (np.arange(len(line_mm)) - ganglion) * length_mm(line_mm) / max(1, len(line_mm) - 1)


def in_mastoid(line_mm: Array, atlas: Atlas) -> Array:
    return beyond_ganglion_mm(line_mm, atlas) >= _TYMPANIC_SEGMENT_MM


def stretches(line_mm: Array, chosen: Array, longer_than_mm: float, atlas: Atlas, fault: str) -> Iterator[Doubt]:
    """A doubt for each long run of chosen points, which gives its length and place."""
    along_mm = beyond_ganglion_mm(line_mm, atlas)
    for (run,) in ndimage.find_objects(ndimage.label(chosen)[0]):
        run_mm = (run.stop - run.start) * (along_mm[1] - along_mm[0])
        middle_mm = along_mm[run].mean()
        if run_mm > longer_than_mm:
            segment = _segment_at(middle_mm)
            stretch = f"{run_mm:.1f} mm of its {segment} segment, {abs(middle_mm):.0f} mm from the geniculate ganglion"
            yield Doubt.at(line_mm[run], f"{stretch}, {fault}")


def _segment_at(past_ganglion_mm: float) -> str:
    if past_ganglion_mm < 0:
        return "labyrinthine"
    return "tympanic" if past_ganglion_mm < _TYMPANIC_SEGMENT_MM else "mastoid"
