"""Judge one straight path against the outlines. It needs no torch, so that Slicer can follow a dragged entry."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ...imaging.geometry import Array
from ...structures import (
    CAROTID,
    CHORDA_TYMPANI,
    DURA,
    EAR_CANAL,
    FACIAL_NERVE,
    INCUS,
    INNER_EAR,
    JUGULAR_BULB,
    MALLEUS,
    OSSICLES,
    SIGMOID_SINUS,
    STAPES,
    Structure,
)

DRILL_MM = 1.8  # This is the width of the keyhole drill in 10.3389/fsurg.2021.742219.
_AT_THE_WINDOW_MM = 4.0  # The labyrinth this near to the target is what the drill is aimed at. A guess.


@dataclass(frozen=True, kw_only=True)
class Margin:
    least_mm: float
    error_mm: float
    """The outline may overstate a clearance by this much."""
    doubted_within_mm: float = 5.0
    """No path is feasible that comes this near to the outline, if that is flagged. The default is a guess."""

    @property
    def needed_mm(self) -> float:
        return round(self.least_mm + self.error_mm, 2)


# The least margins of the nerve and the chorda are those of 10.3389/fneur.2022.804507, and the others are guesses. Each
# error is at least 0.3 mm, and covers 95 % of the overstatements on simulated ears (docs/planning-errors.md). The
# sinus, the bulb and the dura share one, since too few paths came near them. The carotid is given theirs.
MARGINS = {
    FACIAL_NERVE: Margin(least_mm=0.4, error_mm=0.3, doubted_within_mm=np.inf),
    CHORDA_TYMPANI: Margin(least_mm=0.3, error_mm=0.5, doubted_within_mm=np.inf),
    MALLEUS: Margin(least_mm=0.3, error_mm=0.4),
    INCUS: Margin(least_mm=0.3, error_mm=1.1),
    STAPES: Margin(least_mm=0.3, error_mm=0.3, doubted_within_mm=0),  # Nearly every scan has it flagged.
    INNER_EAR: Margin(least_mm=0.3, error_mm=0.3),
    EAR_CANAL: Margin(least_mm=0.3, error_mm=0.9),
    SIGMOID_SINUS: Margin(least_mm=0.3, error_mm=0.8, doubted_within_mm=np.inf),
    JUGULAR_BULB: Margin(least_mm=0.3, error_mm=0.8),
    DURA: Margin(least_mm=0.3, error_mm=0.8),
    CAROTID: Margin(least_mm=0.3, error_mm=0.8),
}


def from_line_mm(points_mm: Array, target_mm: Array, entry_mm: Array) -> Array:
    """The distance from each point to the stretch between the two ends."""
    span_mm = entry_mm - target_mm
    offsets_mm = points_mm - target_mm
    shares = (offsets_mm @ span_mm / max(span_mm @ span_mm, 1e-9)).clip(0, 1)
    return np.asarray(np.linalg.norm(offsets_mm - shares[:, None] * span_mm, axis=1))


@dataclass(frozen=True, eq=False)
class Obstacles:
    """What a drill that is aimed at one target must pass, in any one frame."""

    surfaces_mm: dict[Structure, Array]
    target_mm: Array

    @staticmethod
    def of(surfaces_mm: Mapping[Structure, Array], target_mm: Array) -> "Obstacles":
        kept = {each: surfaces_mm[each] for each in MARGINS if each in surfaces_mm}
        if INNER_EAR in kept:
            kept[INNER_EAR] = kept[INNER_EAR][np.linalg.norm(kept[INNER_EAR] - target_mm, axis=1) > _AT_THE_WINDOW_MM]
        return Obstacles({each: points for each, points in kept.items() if len(points)}, target_mm)

    def clearances_mm(self, entry_mm: Array) -> dict[Structure, float]:
        return {
            each: round(float(from_line_mm(points_mm, self.target_mm, entry_mm).min()) - DRILL_MM / 2, 2)
            for each, points_mm in self.surfaces_mm.items()
        }


def objections(clearances_mm: Mapping[Structure, float], statuses: Mapping[str, str]) -> list[str]:
    """Why a path is not feasible. `statuses` is by the structure's name."""
    found = []
    for structure, margin in MARGINS.items():
        if structure not in clearances_mm:
            if structure not in OSSICLES:
                found.append(f"the {structure.name} is not drawn")
        elif (clearance_mm := clearances_mm[structure]) < 0:
            found.append(f"it cuts the {structure.name}")
        elif clearance_mm < margin.needed_mm:
            found.append(f"it clears the {structure.name} by {clearance_mm:.2f} mm, and needs {margin.needed_mm:g}")
        elif statuses[structure.name] != "good" and clearance_mm < margin.doubted_within_mm:
            found.append(f"check the {structure.name}")
    return found


def angles_to_scala_deg(inwards: Array, tangent: Array, axis: Array) -> tuple[float, float]:
    """The angles within the basal turn's plane and across it. They have no sign, so a left ear's are the same."""
    rises = [np.arcsin(np.clip(each @ axis / np.linalg.norm(each), -1, 1)) for each in (inwards, tangent)]
    flat_inwards, flat_tangent = (each - axis * (each @ axis) for each in (inwards, tangent))
    turn = np.arctan2(np.linalg.norm(np.cross(flat_inwards, flat_tangent)), flat_inwards @ flat_tangent)
    return round(float(np.degrees(turn)), 1), round(float(np.degrees(abs(rises[0] - rises[1]))), 1)
