"""Where an array would lie in a cochlea, and the frequency at each of its contacts."""

from functools import cache

import numpy as np

from ..atlas.labyrinth import LANDMARKS, SCALA, LabyrinthModel
from ..findings.cochlea import cochlear_frame
from ..imaging.geometry import Array, apply
from ..plan import Contact, Insertion
from .arrays import STRAIGHT, ElectrodeArray
from .spiral import Course, Spiral, ganglion_hz, greenwood_hz

_FROM_THE_WALL_MM = 0.35
"""To the middle of a straight array (Alexiades et al. 2015)."""
_SHORT_OF_ITS_LENGTH_MM = 2.5
"""A straight array's deepest contact lies behind its tip, and it cuts the corner at the window. With this much less
than their length, 31.5 mm arrays reach in the 73 labyrinths the median that they do in patients (PMC8943918)."""
_DEPTH_SPREAD_MM = 2.0
"""How much deeper or shallower an array may come to lie. It gives the range that those patients had."""


@cache
def _average_scala() -> Course:
    parts_mm = LabyrinthModel.shipped().mean_mm
    return Course.of(parts_mm[SCALA], cochlear_frame({name: parts_mm[name][0] for name in LANDMARKS}))


def insertion_of(array: ElectrodeArray, spiral: Spiral, to_patient: Array) -> Insertion:
    if array.shape == STRAIGHT:
        course, depth_mm = spiral.wall.inwards(_FROM_THE_WALL_MM), array.length_mm - _SHORT_OF_ITS_LENGTH_MM
    else:
        course, depth_mm = spiral.scala, float(_average_scala().length_mm(array.nominal_deg or 0))
    depth_mm = min(depth_mm, course.along_mm[-1])
    depths_mm = depth_mm - array.spacing_mm * np.arange(array.contacts)
    degrees = course.degrees_at(depths_mm[depths_mm >= 0])
    low, high = course.degrees_at([depth_mm - _DEPTH_SPREAD_MM, depth_mm + _DEPTH_SPREAD_MM]).round().tolist()
    contacts = [
        Contact(
            angle_deg=round(angle),
            lps_mm=apply(to_patient, course.at_mm(angle)).round(2).tolist(),
            organ_of_corti_hz=round(float(greenwood_hz(spiral.coverage(angle)))),
            spiral_ganglion_hz=None if np.isnan(hz := float(ganglion_hz(angle))) else round(hz),
        )
        for angle in degrees.tolist()
    ]
    return Insertion(
        maker=array.maker,
        shape=array.shape,
        angle_deg=contacts[0].angle_deg,
        range_deg=(low, high),
        coverage=round(float(spiral.coverage(degrees[0])), 2),
        contacts=contacts,
        contacts_outside=array.contacts - len(contacts),
    )
