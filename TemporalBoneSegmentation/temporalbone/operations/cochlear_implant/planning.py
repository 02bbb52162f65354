"""Plan an implant in an ear, and picture the plan."""

from collections.abc import Iterator

import numpy as np

from ...anatomy.ear import Ear
from ...anatomy.slices import Captioned
from ...assessment.names import FindingName
from ...assessment.records import Assessment, Position
from . import pictures, wording
from .drill_path import drill_path, why_no_path
from .electrode import electrode_in
from .insertion import cochlear_map, insertions_in, spiral_of, why_no_spiral
from .plot import implant_plot
from .records import Implant, ImplantPlan


def plan_of(ear: Ear, assessment: Assessment, chosen_entry_mm: Position | None) -> ImplantPlan:
    no_spiral, no_path = why_no_spiral(ear, assessment), why_no_path(ear, assessment)
    path = None if no_path else drill_path(ear, assessment, chosen_entry_mm)
    notes = [f"No insertion is predicted. {no_spiral}"] if no_spiral else []
    if path is None:
        notes.append(f"No path is planned. {no_path or 'The facial recess was not found.'}")
    implant = Implant(
        cochlea=None if no_spiral else cochlear_map(ear, assessment),
        arrays={} if no_spiral else insertions_in(ear.once(spiral_of), ear.atlas_to_patient),
        path=path,
        notes=notes,
    )
    return ImplantPlan(implant, electrode_in(ear) if assessment.findings[FindingName.ELECTRODE].present else None)


def pictures_of(ear: Ear, plan: ImplantPlan) -> Iterator[tuple[str, Captioned]]:
    if plan.electrode:
        yield wording.ELECTRODE_PICTURE, pictures.electrode_picture(ear, np.array(plan.electrode.line_lps_mm))
    if plan.implant.arrays:
        caption = "A dot for each contact, and a band where the deepest may lie"
        yield wording.ARRAYS_PICTURE, (caption, implant_plot(plan.implant))
    if path := plan.implant.path:
        slices = pictures.path_slices(ear, np.array(path.entry_lps_mm), np.array(path.target_lps_mm), path.drill_mm)
        yield from zip(wording.PATH_PICTURES, slices, strict=True)
