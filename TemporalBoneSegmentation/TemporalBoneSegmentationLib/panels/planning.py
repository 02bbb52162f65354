"""The Plan button, the checklist, the arrays and the drill's path."""

from collections.abc import Iterator, Mapping
from html import escape
from typing import Any

import numpy as np
from slicer.i18n import tr as _
from slicer.util import VTKObservationMixin

from temporalbone.errors import UserError
from temporalbone.imaging.geometry import RAS_TO_LPS, apply
from temporalbone.reporting import plan_text
from temporalbone.reporting.report import ANSWERS

from ..logic.segmentation import TemporalBoneSegmentationLogic
from ..scene import views
from ..scene.ear_nodes import EarNode
from ..scene.plan_nodes import ENTRY, PlanNodes
from .activity import Activity
from .results import ResultPanel
from .rich_text import COLOURS, alert, link, offer, paragraphs
from .segmenting import chosen_device

_ANSWER_COLOURS = {True: COLOURS["not drawn"], None: COLOURS["check"], False: COLOURS["good"]}
_PLOT_PIXELS = 400
_SAME_PLACE_MM = 0.02


class PlanPanel(VTKObservationMixin):
    def __init__(self, ui: Any, logic: TemporalBoneSegmentationLogic, activity: Activity, results: ResultPanel) -> None:
        VTKObservationMixin.__init__(self)
        self.ui = ui
        self.logic = logic
        self.activity = activity
        self.results = results
        self.nodes = PlanNodes()
        self._is_sliding = False
        results.on_shown.append(self._show)
        ui.planButton.connect(
            "clicked()",
            lambda: activity.run(lambda: logic.start_planning(results.node, chosen_device(ui)), self._planned),
        )
        ui.checklistLabel.connect("linkActivated(QString)", results.go_to)
        ui.arrayBox.connect("activated(int)", lambda index: results.refresh())
        ui.alongButton.connect("clicked()", self._look_along)
        ui.bestPathButton.connect("clicked()", self._back_to_the_best)

    def close(self) -> None:
        self.removeObservers()
        self.nodes.remove()

    def _planned(self, node: Any) -> None:
        self.results.refresh()

    def _show(self, ear: EarNode | None, out_of_date: bool) -> None:
        """A plan that an edit has outdated is not shown at all."""
        ui = self.ui
        self.removeObservers()
        self.nodes.hide()
        entry: dict[str, Any] = ear.entry if ear else {"implant": None}
        ui.planDetails.visible = bool(entry["implant"]) and not out_of_date
        if ear is None or not entry["implant"] or out_of_date:
            stale = _("The plan is out of date. Click Plan.")
            hint = _("Adds five structures, a checklist, the arrays and the way in. Your outlines stay as they are.")
            ui.planLabel.text = alert(stale) if entry["implant"] else escape(hint)
            return
        ui.planLabel.text = escape(plan_text.CAVEAT)
        ui.checklistLabel.text = f"<table cellspacing='3'>{''.join(_checklist_rows(entry['findings']))}</table>"
        self._show_arrays(ear, entry)
        self._show_path(ear, entry)

    def _show_arrays(self, ear: EarNode, entry: Mapping[str, Any]) -> None:
        from temporalbone.reporting.embedding import address_of  # Slicer loads this file at every start.
        from temporalbone.reporting.implant_plot import implant_plot

        ui = self.ui
        implant = entry["implant"]
        lines = list(map(escape, plan_text.summary_of(entry)))
        offer(ui.arrayBox, list(implant["arrays"]))
        ui.arrayBox.visible = bool(implant["arrays"])
        if insertion := implant["arrays"].get(name := ui.arrayBox.currentText):
            cells = zip(plan_text.ARRAY_HEADINGS, plan_text.array_cells(name, insertion), strict=True)
            lines.append(escape(". ".join(f"{heading}: {cell}" for heading, cell in cells) + "."))
            plot = implant_plot(implant, name)
            plot.thumbnail((_PLOT_PIXELS, plot.height))
            lines.append(f'<img src="{address_of(plot)}">')
            contacts_mm = [contact["lps_mm"] for contact in insertion["contacts"]]
            self.nodes.show_array(ear, [*contacts_mm, implant["cochlea"]["round_window_lps_mm"]])
        elif electrode := entry["electrode"]:
            self.nodes.show_array(ear, electrode["contacts_lps_mm"] or electrode["line_lps_mm"])
        ui.implantLabel.text = paragraphs(lines)

    def _show_path(self, ear: EarNode, entry: Mapping[str, Any]) -> None:
        ui = self.ui
        path = entry["implant"]["path"]
        ui.pathLabel.visible = ui.alongButton.visible = ui.bestPathButton.visible = path is not None
        if path is None:
            return
        chosen_mm = entry["chosen_entry_mm"]
        entry_mm = apply(np.array(entry["atlas_to_lps"]), chosen_mm) if chosen_mm else np.array(path["entry_lps_mm"])
        self.nodes.show_path(ear, entry_mm.tolist(), path["target_lps_mm"], path["drill_mm"])
        ui.bestPathButton.enabled = bool(chosen_mm) or path["chosen_by_user"]
        node = self.nodes.path
        self.addObserver(node, node.PointModifiedEvent, self._slide_the_entry)
        self.addObserver(node, node.PointEndInteractionEvent, self._keep_the_entry)
        if np.linalg.norm(entry_mm - path["entry_lps_mm"]) > _SAME_PLACE_MM:
            return self._follow_the_entry()
        verdict = plan_text.verdict_on(path)
        lines = [escape(verdict) if path["feasible"] else alert(verdict), escape(plan_text.course_of(path))]
        ui.pathLabel.text = paragraphs([" ".join(lines)]) + _clearances(path["clearance_mm"], path["needed_mm"])

    @property
    def _entry_ras_mm(self) -> list[float]:
        return list(self.nodes.path.GetNthControlPointPositionVector(ENTRY))

    def _slide_the_entry(self, *event: Any) -> None:
        """The mouse gives the drill its direction, and the cortex its length."""
        if self._is_sliding or self.results.ear is None:
            return
        self._is_sliding = True
        try:
            entry_ras_mm = self.logic.entry_on_cortex(self.results.node, self._entry_ras_mm)
            self.nodes.path.SetNthControlPointPosition(ENTRY, *entry_ras_mm)
        finally:
            self._is_sliding = False
        self._follow_the_entry()

    def _follow_the_entry(self) -> None:
        if (ear := self.results.ear) is None:
            return
        clearances_mm = self.logic.clearances_mm(ear.node, self._entry_ras_mm)
        moved = alert(_("You have moved the entry. Click Plan to have this path judged."))
        self.ui.pathLabel.text = paragraphs([moved]) + _clearances(
            clearances_mm, ear.entry["implant"]["path"]["needed_mm"]
        )

    def _keep_the_entry(self, *event: Any) -> None:
        try:
            self.logic.choose_entry(self.results.node, self._entry_ras_mm)
            self.ui.bestPathButton.enabled = True
        except UserError as error:
            self.activity.fail(error)
            self.results.refresh()

    def _back_to_the_best(self) -> None:
        if not self.logic.busy:
            self.logic.choose_entry(self.results.node, None)
            self.activity.run(lambda: self.logic.start_rechecking(self.results.node), self._planned)

    def _look_along(self) -> None:
        if ear := self.results.ear:
            entry_mm = apply(RAS_TO_LPS, self._entry_ras_mm).tolist()
            views.look_along(ear, entry_mm, ear.entry["implant"]["path"]["target_lps_mm"])
            self.nodes.name_the_window()


def _checklist_rows(findings: Mapping[str, Any]) -> Iterator[str]:
    for name, finding in findings.items():
        if "threshold" in finding:
            title = link(escape(name), finding["place_lps_mm"])
            answer = f"<b style='color: {_ANSWER_COLOURS[finding['present']]}'>{ANSWERS[finding['present']]}</b>"
            threshold = f"<small>{escape(plan_text.threshold_of(finding))}</small>"
            yield f"<tr><td>{title}</td><td>{answer}. {escape(finding['reason'])} {threshold}</td></tr>"


def _clearances(clearances_mm: Mapping[str, float], needed_mm: Mapping[str, float]) -> str:
    rows = []
    for name, value_mm in clearances_mm.items():
        text = f"{value_mm:.2f}"
        shown = alert(text) if value_mm < needed_mm[name] else text
        cells = "".join(f"<td align='right'>{each}</td>" for each in (shown, f"{needed_mm[name]:.2f}"))
        rows.append(f"<tr><td>{escape(name)}</td>{cells}</tr>")
    head = f"<tr><td></td><td>{_('Clearance, mm')}</td><td>{_('Needed')}</td></tr>"
    return f"<table cellspacing='3'>{head}{''.join(rows)}</table>"
