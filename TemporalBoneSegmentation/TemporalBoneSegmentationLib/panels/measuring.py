"""The Measure button, and the list that picks out one measurement's line."""

from typing import Any

import slicer
from slicer.i18n import tr as _

from ..logic.segmentation import TemporalBoneSegmentationLogic
from ..scene import measurements, showing, views
from ..scene.ear_nodes import EarNode
from .activity import Activity
from .results import ResultPanel
from .rich_text import offer


class MeasurePanel:
    def __init__(self, ui: Any, logic: TemporalBoneSegmentationLogic, activity: Activity, results: ResultPanel) -> None:
        self.ui = ui
        self.results = results
        self.lines = list[Any]()
        results.on_shown.append(lambda ear, out_of_date: self._list_lines(ear))
        ui.measureButton.connect(
            "clicked()", lambda: activity.run(lambda: logic.start_measuring(results.node), self._measured)
        )
        ui.lineBox.connect("activated(int)", self._pick)

    def _measured(self, table: Any) -> None:
        """The user may have chosen another ear meanwhile. This one's lines then wait for it."""
        self.results.refresh()
        if (ear := self.results.ear) and measurements.table_of(ear) is table:
            self.ui.lineBox.currentIndex = 0
            showing.show_table(table)

    def _list_lines(self, ear: EarNode | None) -> None:
        is_measured = ear is not None and measurements.table_of(ear) is not None
        self.lines = measurements.lines_of(ear) if ear and is_measured else []
        offer(self.ui.lineBox, [_("All, without labels"), *(line.GetName() for line in self.lines)])
        self.ui.lineBox.visible = self.ui.lineBoxTitle.visible = is_measured

    def _pick(self, index: int) -> None:
        line = self.lines[index - 1] if index else None
        self.results.refresh()  # That takes any other label away.
        if ear := self.results.ear:
            measurements.show_lines(ear, line)
            if line:
                views.look_at_line(ear, slicer.util.arrayFromMarkupsControlPoints(line, world=True))
