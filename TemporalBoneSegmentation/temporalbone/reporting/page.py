"""`report.html`: one page that needs no other file and no network. Only its viewer needs scripts."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from .. import __version__
from ..assessment.measurements.table import METHODS
from ..models.catalogue import caveat_of
from ..operations.operation import Operation, Topic
from ..results.record import EarRecord, Report
from ..structures import SIDES, Side
from .figures import Figures
from .templates import filled
from .viewer import three_js


@dataclass(frozen=True, eq=False)
class EarOnPage:
    side: Side
    record: EarRecord
    figures: Figures

    @property
    def title(self) -> str:
        return f"{self.side.capitalize()} ear"

    @property
    def sections(self) -> list[tuple[Operation[Any], list[Topic]]]:
        return [(each, each.section(self.record.plan_for(each))) for each in self.record.operations]


def page_of(report: Report, figures: Mapping[Side, Figures]) -> str:
    ears = [EarOnPage(side, report.ears[side], figures[side]) for side in SIDES if side in report.ears]
    digests = dict.fromkeys(f"scan {ear.record.scan_digest}" for ear in ears if ear.record.scan_digest)
    pieces = filled(
        "report.html",
        report=report,
        ears=ears,
        name=" · ".join(filter(None, [report.label, *digests])),
        voxels=dict.fromkeys(" x ".join(f"{mm:.2g}" for mm in ear.record.scan_voxel_mm) for ear in ears),
        methods={name: each for name, each in METHODS.items() if any(name in ear.record.measurements for ear in ears)},
        caveat=caveat_of(report.options.model),
        version=__version__,
        three_js=three_js(),
    )
    return "".join(pieces)
