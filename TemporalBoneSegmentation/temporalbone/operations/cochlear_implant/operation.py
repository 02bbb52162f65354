"""The cochlear implant's row of the table of operations."""

from ...assessment.names import RECESS_WIDTH, FindingName
from ...options import DEFAULT_OPERATION
from ...structures import PLANNING_STRUCTURES
from ..operation import Operation
from . import summary, wording
from .records import ImplantPlan


def _read_the_arrays() -> None:
    from .arrays import known_arrays  # It needs pydantic, which Slicer's own process lacks.

    known_arrays()


COCHLEAR_IMPLANT = Operation(
    name=DEFAULT_OPERATION,
    title="Cochlear implant",
    structures=PLANNING_STRUCTURES,
    findings=(
        FindingName.NARROW_RECESS,
        FindingName.HIGH_BULB,
        FindingName.DEHISCENT_BULB,
        FindingName.ANTERIOR_SINUS,
        FindingName.LOW_TEGMEN,
        FindingName.TEGMEN_DEHISCENCE,
        FindingName.SMALL_MASTOID,
        FindingName.LARGE_AQUEDUCT,
        FindingName.NARROW_INTERNAL_CANAL,
        FindingName.NARROW_APERTURE,
        FindingName.OVERHANGING_NERVE,
    ),
    measurements=(RECESS_WIDTH,),
    plan_type=ImplantPlan,
    planning=f"{__package__}.planning",
    section=wording.section_of,
    caveat="Predictions and clearances have been checked only in simulation. For research and teaching.",
    summary_cells=summary.cells_of,
    summary_columns=summary.columns_among,
    check_settings=_read_the_arrays,
    is_stored_with_the_ear=True,
)
