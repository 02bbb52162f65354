"""An implant's plan in words."""

from ..operation import Topic
from .records import CochlearMap, DrillPath, Electrode, ImplantPlan, Insertion

ARRAY_HEADINGS = ("Array", "Shape", "Angle (range)", "Coverage", "Deepest contact")
# These are the subjects of its pictures.
ELECTRODE_PICTURE = "the electrode"
ARRAYS_PICTURE = "the arrays"
PATH_PICTURES = ("along the path", "across the path")

_TIPS = {True: "Its tip is folded.", False: "No fold shows.", None: "A fold cannot be ruled out."}


def section_of(plan: ImplantPlan) -> list[Topic]:
    arrays = Topic(
        title="implant",
        paragraphs=summary_of(plan),
        headings=ARRAY_HEADINGS,
        rows=[array_cells(name, insertion) for name, insertion in plan.implant.arrays.items()],
        pictures=(ELECTRODE_PICTURE,) if plan.electrode else (ARRAYS_PICTURE,),
    )
    if (path := plan.implant.path) is None:
        return [arrays]
    drilling = Topic(
        title="the way in",
        warning="" if path.feasible else verdict_on(path),
        paragraphs=[f"{verdict_on(path)} {course_of(path)}" if path.feasible else course_of(path)],
        headings=("Structure", "Clearance, mm", "Needed, mm"),
        rows=[(name, f"{value:.2f}", f"{path.needed_mm[name]:.2f}") for name, value in path.clearance_mm.items()],
        pictures=PATH_PICTURES,
    )
    return [arrays, drilling]


def summary_of(plan: ImplantPlan) -> list[str]:
    lines = [_electrode_line(plan.electrode)] if plan.electrode else []
    lines += [_cochlea_line(plan.implant.cochlea)] if plan.implant.cochlea else []
    return lines + plan.implant.notes


def _cochlea_line(cochlea: CochlearMap) -> str:
    text = f"The cochlea has about {cochlea.turns:.1f} turns, and a lateral wall of {cochlea.wall_mm[-1]:.0f} mm."
    return text + (f" Check these and the angles: {cochlea.reason}." if cochlea.reason else "")


def _electrode_line(electrode: Electrode) -> str:
    count = len(electrode.contacts_lps_mm)
    contacts = f"{count} contacts can be told apart." if count else "Its contacts cannot be told apart."
    doubts = f" Check it: {electrode.reason}." if electrode.reason else ""
    return f"The electrode reaches {electrode.angle_deg:.0f}°. {_TIPS[electrode.folded]} {contacts}{doubts}"


def array_cells(name: str, insertion: Insertion) -> tuple[str, ...]:
    low, high = insertion.range_deg
    outside = f"; {insertion.contacts_outside} stay outside" if insertion.contacts_outside else ""
    return (
        f"{insertion.maker} {name}".strip(),
        insertion.shape,
        f"{insertion.angle_deg:.0f}° ({low:.0f} to {high:.0f})",
        f"{insertion.coverage:.0%}",
        f"{insertion.contacts[0].organ_of_corti_hz:,} Hz{outside}",
    )


def verdict_on(path: DrillPath) -> str:
    which = "Your path" if path.chosen_by_user else "The best path"
    verdict = "is feasible" if path.feasible else f"is not feasible: {path.reason}"
    return f"{which} for a {path.drill_mm:g} mm drill {verdict}."


def course_of(path: DrillPath) -> str:
    return (
        f"It is {path.depth_mm:.0f} mm long, and meets the scala at {path.in_plane_deg:.0f}° within "
        f"the basal turn's plane and {path.out_of_plane_deg:.0f}° across it."
    )
