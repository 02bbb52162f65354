from dataclasses import dataclass

from temporalbone.assessment.names import FindingName
from temporalbone.operations.operation import Operation, Topic
from temporalbone.structures import DURA


@dataclass(frozen=True)
class FossaPlan:
    top_lps_mm: list[float]


def section_of(plan):
    return [
        Topic(
            title="middle fossa",
            warning="It is made up.",
            paragraphs=[f"The dura <rises> to {plan.top_lps_mm}."],
            pictures=["the top"],
        )
    ]


MADE_UP = Operation(
    name="middle-fossa",
    title="Middle fossa",
    structures=(DURA,),
    findings=(FindingName.LOW_TEGMEN,),
    measurements=(),
    plan_type=FossaPlan,
    planning=f"{__package__}.planning",
    section=section_of,
    caveat="Nobody operates so.",
    summary_cells=lambda plan: {"dura_top_mm": plan.top_lps_mm[2]},
    summary_columns=lambda filled: ["dura_top_mm"],
)
