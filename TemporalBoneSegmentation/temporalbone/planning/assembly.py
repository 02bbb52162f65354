"""From a view to a judged ear with its plan, if it is to have one. Fresh and reopened ears both come through here."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from ..atlas.labyrinth import LATERAL_WALL, SCALA
from ..ear import Ear
from ..findings.assembly import assemble
from ..findings.checklist.limits import is_fine, unplaced, unreadable
from ..findings.checklist.table import ELECTRODE
from ..findings.cochlea import cochlear_frame
from ..findings.measurements import NO_NORMAL_SPIRAL
from ..findings.view import EarView
from ..imaging.geometry import Array, apply, length_mm
from ..imaging.resampling import at_points_within
from ..imaging.tubes import evenly_spaced
from ..plan import CochlearMap, DrillPath, Electrode, Implant, Plan
from ..structures import CHORDA_TYMPANI, FACIAL_NERVE, INNER_EAR
from . import way_in
from .arrays import known_arrays
from .checklist.table import further_findings
from .clearance import DRILL_MM, MARGINS, Obstacles, angles_to_scala_deg, objections
from .cortex import cortex_depth_mm
from .electrode import track_of
from .insertion import insertion_of
from .round_window import round_window_mm
from .spiral import Course, Spiral, greenwood_hz

_THICKEST_MM = 2.0
_WALL_STEP_DEGREES = 45
_SCALA_STEP_DEGREES = 15
_AT_THE_WINDOW_DEGREES = (0, 30)
_LINE_STEP_MM = 0.4
_NO_NORMAL_COCHLEA = tuple(name for name in NO_NORMAL_SPIRAL if name != ELECTRODE)


def assemble_and_plan(view: EarView, warnings: list[str]) -> Ear:
    ear = assemble(view, warnings)
    if not view.planned:
        return ear
    planner = _Planner.of(view, ear)
    plan = Plan(planner.implant(), planner.electrode())
    return replace(ear, findings=ear.findings | further_findings(view, ear), plan=plan)


@dataclass(frozen=True, eq=False)
class _Planner:
    view: EarView
    ear: Ear
    window_mm: Array
    window_is_seen: bool
    frame: Array
    """From the cochlea's own frame to the atlas's."""

    @staticmethod
    def of(view: EarView, ear: Ear) -> "_Planner":
        landmarks_mm = view.labyrinth.landmarks_mm
        seen_mm = None if ear.findings[ELECTRODE].present else round_window_mm(view.labyrinth)
        window_mm = landmarks_mm["round window"] if seen_mm is None else seen_mm
        frame = cochlear_frame(landmarks_mm | {"round window": window_mm})
        return _Planner(view, ear, window_mm, seen_mm is not None, frame)

    def _in_patient(self, points_mm: Array) -> Any:
        return apply(self.ear.pose.atlas_to_patient, points_mm).round(2).tolist()

    def implant(self) -> Implant:
        no_spiral, no_path = self._why_no_spiral(), self._why_no_path()
        spiral = None if no_spiral else self._spiral()
        path = None if no_path else self._path()
        arrays = (
            {}
            if spiral is None
            else {
                name: insertion_of(array, spiral, self.ear.pose.atlas_to_patient)
                for name, array in known_arrays().items()
            }
        )
        notes = [f"No insertion is predicted. {no_spiral}"] if no_spiral else []
        notes += [] if path else [f"No path is planned. {no_path or 'The facial recess was not found.'}"]
        return Implant(cochlea=self._map(spiral) if spiral else None, arrays=arrays, path=path, notes=notes)

    def _why_no_spiral(self) -> str:
        if found := [name for name in NO_NORMAL_SPIRAL if self.ear.findings[name].present]:
            return f"The formulas do not hold with the finding: {found[0]}."
        cannot = unplaced(self.view) or unreadable(
            self.view, "cochlea", self.view.labyrinth.parts_mm[SCALA], _THICKEST_MM
        )
        if cannot:
            return cannot.reason
        return "The cochlea's apex is not drawn." if self.view.cochlea.h_mm() is None else ""

    def _spiral(self) -> Spiral:
        parts_mm = self.view.labyrinth.parts_mm
        height_mm = self.view.cochlea.h_mm()
        assert height_mm is not None
        return Spiral.of(parts_mm[SCALA], parts_mm[LATERAL_WALL], self.frame, length_mm(height_mm))

    def _map(self, spiral: Spiral) -> CochlearMap:
        doubts = [
            f"{name} cannot be ruled out" for name in _NO_NORMAL_COCHLEA if self.ear.findings[name].present is None
        ]
        doubts += [] if self.window_is_seen else ["the round window was not seen, and is taken at its usual place"]
        doubts += [] if self.ear.structures[INNER_EAR.name].status == "good" else ["check the inner ear"]
        end = spiral.wall.degrees[-1]
        wall_degrees = np.r_[np.arange(0, end - 1, _WALL_STEP_DEGREES), end]
        return CochlearMap(
            status="check" if doubts else "good",
            reason="; ".join(doubts),
            centre_lps_mm=self._in_patient(self.frame[:3, 3]),
            axis_lps=(self.ear.pose.atlas_to_patient @ self.frame)[:3, 2].round(4).tolist(),
            round_window_lps_mm=self._in_patient(self.window_mm),
            turns=round(spiral.turns, 2),
            wall_deg=wall_degrees.round().tolist(),
            wall_mm=spiral.wall.length_mm(wall_degrees).round(1).tolist(),
            organ_of_corti_hz=greenwood_hz(spiral.coverage(wall_degrees)).round().astype(int).tolist(),
            scala_tympani_lps_mm=self._in_patient(spiral.scala.at_mm(np.arange(0, end, _SCALA_STEP_DEGREES))),
        )

    def _why_no_path(self) -> str:
        missing = [each for each in (INNER_EAR, FACIAL_NERVE, CHORDA_TYMPANI) if each not in self.view.outlines]
        if missing:
            return f"The {missing[0].name} is not drawn."
        return "The ear has an electrode already." if self.ear.findings[ELECTRODE].present else ""

    def _path(self) -> DrillPath | None:
        view = self.view
        surfaces_mm = {each: outline.whole_surface_mm for each, outline in view.outlines.items() if each in MARGINS}
        obstacles = Obstacles.of(surfaces_mm, self.window_mm)
        doubts = [f"finding: {name}" for name in _NO_NORMAL_COCHLEA if self.ear.findings[name].present]
        doubts += [] if self.window_is_seen else ["the round window was not seen"]
        entry_mm = view.chosen_entry_mm
        if entry_mm is None:
            direction = way_in.best_direction(obstacles)
            if direction is None:
                return None
            depth_mm = cortex_depth_mm(partial(at_points_within, view.survey.hu), self.window_mm, direction)
            entry_mm = self.window_mm + direction * (depth_mm or way_in.USUAL_DEPTH_MM)
        clearances_mm = obstacles.clearances_mm(entry_mm)
        statuses = {name: verdict.status for name, verdict in self.ear.structures.items()}
        if view.survey.field.depth_mm(entry_mm) < DRILL_MM:
            doubts.append("the scan ends before the mastoid's cortex")
        reasons = objections(clearances_mm, statuses) + doubts
        first_mm, second_mm = Course.of(view.labyrinth.parts_mm[SCALA], self.frame).at_mm(_AT_THE_WINDOW_DEGREES)
        in_plane, out_of_plane = angles_to_scala_deg(self.window_mm - entry_mm, second_mm - first_mm, self.frame[:3, 2])
        return DrillPath(
            entry_lps_mm=self._in_patient(entry_mm),
            target_lps_mm=self._in_patient(self.window_mm),
            drill_mm=DRILL_MM,
            depth_mm=round(length_mm([entry_mm, self.window_mm]), 1),
            clearance_mm={each.name: value for each, value in clearances_mm.items()},
            needed_mm={each.name: MARGINS[each].needed_mm for each in clearances_mm},
            in_plane_deg=in_plane,
            out_of_plane_deg=out_of_plane,
            feasible=not reasons,
            reason="; ".join(reasons),
            chosen_by_user=view.chosen_entry_mm is not None,
        )

    def electrode(self) -> Electrode | None:
        track = track_of(self.view.labyrinth, self.frame) if self.ear.findings[ELECTRODE].present else None
        if track is None:
            return None
        doubts = [] if is_fine(self.view, track.line_mm) else ["the slices are too thick to follow it closely"]
        doubts += ["its tip holds more metal than the rest, as a tight fold would"] * (
            track.heavy_tip and not track.turns_back
        )
        doubts += filter(None, [cannot.reason if (cannot := unplaced(self.view)) else ""])
        return Electrode(
            status="check" if doubts or track.turns_back else "good",
            reason="; ".join(["its tip turns back"] * track.turns_back + doubts),
            line_lps_mm=self._in_patient(evenly_spaced(track.line_mm, _LINE_STEP_MM)),
            angle_deg=round(float(track.degrees.max())),
            folded=True if track.turns_back else None if doubts else False,
            contacts_lps_mm=self._in_patient(track.contacts_mm),
        )
