"""The cochlear implant's columns in a batch's `summary.csv`."""

from collections.abc import Collection

from ...assessment.records import ANSWERS
from ...structures import BY_NAME
from ...support.columns import column_name
from .clearance import MARGINS
from .records import ImplantPlan


def columns_among(filled: Collection[str]) -> list[str]:
    return [
        *("cochlear_turns", "lateral_wall_mm", "cochlea_status", "path_feasible", "path_reason"),
        *(f"path_clears_{structure.id}_mm" for structure in MARGINS),
        *("electrode_deg", "electrode_folded"),
        *sorted(name for name in filled if name.startswith("array_")),
    ]


def cells_of(plan: ImplantPlan) -> dict[str, object]:
    implant = plan.implant
    cells: dict[str, object] = {}
    for name, insertion in implant.arrays.items():
        cells[f"array_{column_name(name)}_deg"] = insertion.angle_deg
    if path := implant.path:
        cells |= {"path_feasible": ANSWERS[path.feasible], "path_reason": path.reason}
        cells |= {f"path_clears_{BY_NAME[name].id}_mm": value for name, value in path.clearance_mm.items()}
    else:
        cells |= {"path_feasible": ANSWERS[None], "path_reason": " ".join(implant.notes)}
    if cochlea := implant.cochlea:
        cells |= {
            "cochlear_turns": cochlea.turns,
            "lateral_wall_mm": cochlea.wall_mm[-1],
            "cochlea_status": cochlea.status,
        }
    if electrode := plan.electrode:
        cells |= {"electrode_deg": electrode.angle_deg, "electrode_folded": ANSWERS[electrode.folded]}
    return cells
