"""Where an array would lie in a cochlea, and the frequency at each of its contacts."""

from functools import cache

import numpy as np

from ...anatomy.cochlea import cochlear_frame
from ...anatomy.ear import Ear
from ...anatomy.spiral import Course, Spiral, ganglion_hz, greenwood_hz
from ...assessment.findings.answers import unplaced, unreadable
from ...assessment.names import NO_NORMAL_SPIRAL
from ...assessment.records import Assessment
from ...atlas.labyrinth import LANDMARKS, LATERAL_WALL, SCALA, LabyrinthModel
from ...imaging.geometry import Array, apply, length_mm
from ...structures import INNER_EAR
from .arrays import ElectrodeArray, known_arrays
from .records import CochlearMap, Contact, Insertion
from .target import NO_NORMAL_COCHLEA, target_of

_FROM_THE_WALL_MM = 0.35  # A straight array's middle lies this far from the lateral wall (Alexiades et al. 2015).
# A straight array's deepest contact lies behind its tip, and it cuts the corner at the window. With this much less than
# their length, 31.5 mm arrays reach in the 73 labyrinths the median that they do in patients (PMC8943918).
_SHORT_OF_ITS_LENGTH_MM = 2.5
_DEPTH_SPREAD_MM = 2.0  # An array may lie this much deeper or shallower. That gives the range that those patients had.
_THICKEST_MM = 2.0  # Nothing is predicted on thicker slices. A guess, equal to the inner ear's limit for good.
_WALL_STEP_DEGREES = 45
_SCALA_STEP_DEGREES = 15


def why_no_spiral(ear: Ear, assessment: Assessment) -> str:
    if found := [name for name in NO_NORMAL_SPIRAL if assessment.findings[name].present]:
        return f"The formulas do not hold with the finding: {found[0]}."
    if cannot := unplaced(ear) or unreadable(ear, "cochlea", ear.labyrinth.parts_mm[SCALA], _THICKEST_MM):
        return cannot.reason
    return "The cochlea's apex is not drawn." if ear.cochlea.h_mm() is None else ""


def spiral_of(ear: Ear) -> Spiral:
    parts_mm, height_mm = ear.labyrinth.parts_mm, ear.cochlea.h_mm()
    assert height_mm is not None
    return Spiral.of(parts_mm[SCALA], parts_mm[LATERAL_WALL], ear.once(target_of).frame, length_mm(height_mm))


def cochlear_map(ear: Ear, assessment: Assessment) -> CochlearMap:
    target, spiral = ear.once(target_of), ear.once(spiral_of)
    doubts = [f"{name} cannot be ruled out" for name in NO_NORMAL_COCHLEA if assessment.findings[name].present is None]
    if not target.is_seen:
        doubts.append("the round window was not seen, and is taken at its usual place")
    if INNER_EAR.name in assessment.flagged:
        doubts.append("check the inner ear")
    end = spiral.wall.degrees[-1]
    wall_degrees = np.r_[np.arange(0, end - 1, _WALL_STEP_DEGREES), end]
    return CochlearMap(
        status="check" if doubts else "good",
        reason="; ".join(doubts),
        centre_lps_mm=ear.lps_mm(target.frame[:3, 3]),
        axis_lps=(ear.atlas_to_patient @ target.frame)[:3, 2].round(4).tolist(),
        round_window_lps_mm=ear.lps_mm(target.window_mm),
        turns=round(spiral.turns, 2),
        wall_deg=wall_degrees.round().tolist(),
        wall_mm=spiral.wall.length_mm(wall_degrees).round(1).tolist(),
        organ_of_corti_hz=greenwood_hz(spiral.coverage(wall_degrees)).round().astype(int).tolist(),
        scala_tympani_lps_mm=ear.lps_mm(spiral.scala.at_mm(np.arange(0, end, _SCALA_STEP_DEGREES))),
    )


def insertions_in(spiral: Spiral, to_patient: Array) -> dict[str, Insertion]:
    return {name: insertion_of(array, spiral, to_patient) for name, array in known_arrays().items()}


@cache
def _average_scala() -> Course:
    parts_mm = LabyrinthModel.shipped().mean_mm
    return Course.of(parts_mm[SCALA], cochlear_frame({name: parts_mm[name][0] for name in LANDMARKS}))


def insertion_of(array: ElectrodeArray, spiral: Spiral, to_patient: Array) -> Insertion:
    if array.shape == "straight":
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
