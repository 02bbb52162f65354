"""The straight path from the cortex to the round window, and whether it is feasible."""

from functools import partial

import numpy as np

from ...anatomy.cortex import cortex_depth_mm
from ...anatomy.departures import Departure
from ...anatomy.ear import Ear
from ...anatomy.soft_tissue import LEAST_RADIUS_MM, unlabelled_soft_tissue_mm
from ...anatomy.spiral import Course
from ...assessment.findings.answers import is_fine
from ...assessment.names import FindingName
from ...assessment.records import Assessment, Position
from ...atlas.labyrinth import SCALA
from ...imaging.geometry import Array, length_mm
from ...imaging.resampling import at_points_within
from ...structures import CHORDA_TYMPANI, FACIAL_NERVE, INNER_EAR
from .clearance import DRILL_MM, MARGINS, Obstacles, angles_to_scala_deg, from_line_mm, objections
from .path_search import USUAL_DEPTH_MM, best_direction
from .records import DrillPath
from .target import NO_NORMAL_COCHLEA, target_of

_AT_THE_WINDOW_DEGREES = (0, 30)  # The scala's direction at the round window is taken between these angles. A guess.
_FROM_A_DEPARTURE_MM = 0.8  # A departure's edge is known to about two voxels of its map. A guess.
_UNDER_THE_SCALP_MM = 2.0  # The scalp lies no deeper than this beside a drill that meets the cortex at up to 45°.


def why_no_path(ear: Ear, assessment: Assessment) -> str:
    if missing := [each for each in (INNER_EAR, FACIAL_NERVE, CHORDA_TYMPANI) if each not in ear.outlines]:
        return f"The {missing[0].name} is not drawn."
    return "The ear has an electrode already." if assessment.findings[FindingName.ELECTRODE].present else ""


def drill_path(ear: Ear, assessment: Assessment, chosen_entry_mm: Position | None) -> DrillPath | None:
    """None means that the facial recess was not found."""
    entry_mm = ear.once(_best_entry_mm) if chosen_entry_mm is None else np.array(chosen_entry_mm, float)
    if entry_mm is None:
        return None
    target = ear.once(target_of)
    clearances_mm = ear.once(_obstacles_of).clearances_mm(entry_mm)
    reasons = objections(clearances_mm, {name: verdict.status for name, verdict in assessment.structures.items()})
    reasons += [f"finding: {name}" for name in NO_NORMAL_COCHLEA if assessment.findings[name].present]
    if departure := _departure_met(ear, entry_mm, target.window_mm):
        reasons.append(f"it meets {departure.what}, in the {departure.where}")
    elif (depth_mm := _depth_of_soft_tissue_mm(ear, entry_mm, target.window_mm)) is not None:
        reasons.append(f"it meets soft tissue that has no outline, {depth_mm:.0f} mm under the cortex")
    if not target.is_seen:
        reasons.append("the round window was not seen")
    if ear.scan.field.depth_mm(entry_mm) < DRILL_MM:
        reasons.append("the scan ends before the mastoid's cortex")
    first_mm, second_mm = Course.of(ear.labyrinth.parts_mm[SCALA], target.frame).at_mm(_AT_THE_WINDOW_DEGREES)
    in_plane, out_of_plane = angles_to_scala_deg(target.window_mm - entry_mm, second_mm - first_mm, target.frame[:3, 2])
    return DrillPath(
        entry_lps_mm=ear.lps_mm(entry_mm),
        target_lps_mm=ear.lps_mm(target.window_mm),
        drill_mm=DRILL_MM,
        depth_mm=round(length_mm([entry_mm, target.window_mm]), 1),
        clearance_mm={each.name: value for each, value in clearances_mm.items()},
        needed_mm={each.name: MARGINS[each].needed_mm for each in clearances_mm},
        in_plane_deg=in_plane,
        out_of_plane_deg=out_of_plane,
        feasible=not reasons,
        reason="; ".join(reasons),
        chosen_by_user=chosen_entry_mm is not None,
    )


def _departure_met(ear: Ear, entry_mm: Array, target_mm: Array) -> Departure | None:
    """The part of the largest departure that the drill comes near. A surgeon must first know what it is."""
    for departure in ear.departures:
        if (near := from_line_mm(departure.points_mm, target_mm, entry_mm) < DRILL_MM / 2 + _FROM_A_DEPARTURE_MM).any():
            return departure.part(near)
    return None


def _depth_of_soft_tissue_mm(ear: Ear, entry_mm: Array, target_mm: Array) -> float | None:
    """The deepest place at which the drill cuts any. CT cannot tell whether it is fluid or an artery."""
    if not is_fine(ear, np.array([entry_mm, target_mm])):
        return None  # Cells blur to its values. The chorda is never good on such slices, so no path is feasible.
    reach_mm = DRILL_MM / 2 + LEAST_RADIUS_MM
    centres_mm = unlabelled_soft_tissue_mm(ear, np.array([entry_mm, target_mm]), reach_mm)
    cut_mm = centres_mm[from_line_mm(centres_mm, target_mm, entry_mm) < reach_mm]
    depths_mm = (cut_mm - entry_mm) @ (target_mm - entry_mm) / length_mm([entry_mm, target_mm])
    deepest_mm = float(depths_mm.max(initial=0))
    return deepest_mm if deepest_mm > _UNDER_THE_SCALP_MM else None


def _obstacles_of(ear: Ear) -> Obstacles:
    surfaces_mm = {each: outline.whole_surface_mm for each, outline in ear.outlines.items() if each in MARGINS}
    return Obstacles.of(surfaces_mm, ear.once(target_of).window_mm)


def _best_entry_mm(ear: Ear) -> Array | None:
    obstacles = ear.once(_obstacles_of)
    if (direction := best_direction(obstacles)) is None:
        return None
    depth_mm = cortex_depth_mm(partial(at_points_within, ear.scan.hu), obstacles.target_mm, direction)
    return obstacles.target_mm + direction * (depth_mm or USUAL_DEPTH_MM)
