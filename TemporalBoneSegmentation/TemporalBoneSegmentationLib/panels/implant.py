"""A cochlear implant's plan: the arrays, and the drill's path, whose entry the user can drag."""

from collections.abc import Mapping
from html import escape
from typing import Any

import numpy as np
from slicer.i18n import tr as _
from slicer.util import VTKObservationMixin

from temporalbone.errors import UserError
from temporalbone.imaging.geometry import RAS_TO_LPS, apply
from temporalbone.operations.cochlear_implant import wording
from temporalbone.operations.cochlear_implant.clearance import MARGINS
from temporalbone.operations.cochlear_implant.records import DrillPath, ImplantPlan

from ..logic.planning import path_of
from ..logic.segmentation import TemporalBoneSegmentationLogic
from ..scene import views
from ..scene.ear_nodes import EarNode
from ..scene.plan_nodes import ENTRY, PlanNodes
from .activity import Activity
from .results import ResultPanel
from .rich_text import alert, offer, paragraphs

_PLOT_PIXELS = 400
_SAME_PLACE_MM = 0.02


class ImplantPanel(VTKObservationMixin):
    def __init__(self, ui: Any, logic: TemporalBoneSegmentationLogic, activity: Activity, results: ResultPanel) -> None:
        VTKObservationMixin.__init__(self)
        self.ui = ui
        self.logic = logic
        self.activity = activity
        self.results = results
        self.nodes = PlanNodes()
        self._is_sliding = False
        ui.arrayBox.connect("activated(int)", lambda index: results.refresh())
        ui.alongButton.connect("clicked()", lambda: results.on_ear(self._look_along))
        ui.bestPathButton.connect("clicked()", self._back_to_the_best)

    def close(self) -> None:
        self.removeObservers()
        self.nodes.remove()

    def hide(self) -> None:
        ui = self.ui
        self.removeObservers()
        self.nodes.hide()
        ui.arrayBox.visible = ui.pathLabel.visible = ui.alongButton.visible = ui.bestPathButton.visible = False

    def show(self, ear: EarNode, plan: ImplantPlan) -> None:
        self._show_arrays(ear, plan)
        if plan.implant.path:
            self._show_path(ear, plan.implant.path)

    def _show_arrays(self, ear: EarNode, plan: ImplantPlan) -> None:
        from temporalbone.imaging.jpeg import address_of  # Slicer loads this file at every start.
        from temporalbone.operations.cochlear_implant.plot import implant_plot

        ui = self.ui
        implant = plan.implant
        lines = list(map(escape, wording.summary_of(plan)))
        offer(ui.arrayBox, list(implant.arrays))
        ui.arrayBox.visible = bool(implant.arrays)
        if (insertion := implant.arrays.get(name := ui.arrayBox.currentText)) and implant.cochlea:
            cells = zip(wording.ARRAY_HEADINGS, wording.array_cells(name, insertion), strict=True)
            lines.append(escape(". ".join(f"{heading}: {cell}" for heading, cell in cells) + "."))
            plot = implant_plot(implant, name)
            plot.thumbnail((_PLOT_PIXELS, plot.height))
            lines.append(f'<img src="{address_of(plot)}">')
            contacts_mm = [contact.lps_mm for contact in insertion.contacts]
            self.nodes.show_array(ear, [*contacts_mm, implant.cochlea.round_window_lps_mm])
        elif plan.electrode:
            self.nodes.show_array(ear, plan.electrode.contacts_lps_mm or plan.electrode.line_lps_mm)
        ui.sectionLabel.text = paragraphs(lines)

    def _show_path(self, ear: EarNode, path: DrillPath) -> None:
        ui = self.ui
        ui.pathLabel.visible = ui.alongButton.visible = ui.bestPathButton.visible = True
        chosen_mm = ear.record.chosen_entry_mm
        entry_mm = apply(np.array(ear.record.atlas_to_lps), chosen_mm) if chosen_mm else np.array(path.entry_lps_mm)
        self.nodes.show_path(ear, entry_mm.tolist(), path.target_lps_mm, path.drill_mm)
        ui.bestPathButton.enabled = bool(chosen_mm) or path.chosen_by_user
        node = self.nodes.path
        self.addObserver(node, node.PointModifiedEvent, self._slide_the_entry)
        self.addObserver(node, node.PointEndInteractionEvent, self._keep_the_entry)
        if np.linalg.norm(entry_mm - path.entry_lps_mm) > _SAME_PLACE_MM:
            return self._follow_the_entry(ear)
        verdict = wording.verdict_on(path)
        lines = [escape(verdict) if path.feasible else alert(verdict), escape(wording.course_of(path))]
        ui.pathLabel.text = paragraphs([" ".join(lines)]) + _clearances(path.clearance_mm, path.needed_mm)

    @property
    def _entry_ras_mm(self) -> list[float]:
        return list(self.nodes.path.GetNthControlPointPositionVector(ENTRY))

    def _slide_the_entry(self, *event: Any) -> None:
        """The mouse gives the drill its direction, and the cortex its length."""
        if self._is_sliding or (ear := self.results.ear) is None:
            return
        self._is_sliding = True
        try:
            self.nodes.path.SetNthControlPointPosition(ENTRY, *self.logic.entry_on_cortex(ear.node, self._entry_ras_mm))
        finally:
            self._is_sliding = False
        self._follow_the_entry(ear)

    def _follow_the_entry(self, ear: EarNode) -> None:
        clearances_mm = self.logic.clearances_mm(ear.node, self._entry_ras_mm)
        moved = alert(_("You have moved the entry. Click Plan to have this path judged."))
        needed_mm = {structure.name: margin.needed_mm for structure, margin in MARGINS.items()}
        self.ui.pathLabel.text = paragraphs([moved]) + _clearances(clearances_mm, needed_mm)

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
            self.activity.run(
                lambda: self.logic.start_rechecking(self.results.node), lambda node: self.results.refresh()
            )

    def _look_along(self, ear: EarNode) -> None:
        views.look_along(ear, apply(RAS_TO_LPS, self._entry_ras_mm).tolist(), path_of(ear).target_lps_mm)
        self.nodes.name_the_window()


def _clearances(clearances_mm: Mapping[str, float], needed_mm: Mapping[str, float]) -> str:
    rows = []
    for name, value_mm in clearances_mm.items():
        text = f"{value_mm:.2f}"
        shown = alert(text) if value_mm < needed_mm[name] else text
        cells = "".join(f"<td align='right'>{each}</td>" for each in (shown, f"{needed_mm[name]:.2f}"))
        rows.append(f"<tr><td>{escape(name)}</td>{cells}</tr>")
    head = f"<tr><td></td><td>{_('Clearance, mm')}</td><td>&nbsp; {_('Needed')}</td></tr>"
    return f"<table cellspacing='3'>{head}{''.join(rows)}</table>"
