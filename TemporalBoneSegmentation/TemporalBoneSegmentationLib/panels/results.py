"""The statuses of the ears. A click on a structure or a finding goes to its place."""

import json
from collections.abc import Callable
from html import escape
from typing import Any

import slicer
from slicer.i18n import tr as _
from slicer.util import VTKObservationMixin

from temporalbone.reporting.report import by_urgency, status_text
from temporalbone.structures import BY_NAME

from .. import corrections, extra_nodes, outlines, views
from ..ear_nodes import EarNode, ears_in_scene
from .rich_text import COLOURS, alert, link, offer, paragraphs

_OUT_OF_DATE: dict[str, Any] = {"status": "out of date", "reason": "", "reviewed": False}


class ResultPanel(VTKObservationMixin):
    def __init__(self, ui: Any) -> None:
        VTKObservationMixin.__init__(self)
        self.ui = ui
        self.ears = list[EarNode]()
        self._out_of_date = list[Any]()
        self.on_shown = list[Callable[[EarNode | None, bool], None]]()
        """Each is given the chosen ear, and whether its statuses are out of date."""
        ui.earBox.connect("activated(int)", lambda index: self.on_ear(self._switch))
        ui.atlasBox.connect("clicked(bool)", lambda shown: extra_nodes.show_atlas(self.ear if shown else None))
        ui.editButton.connect("clicked()", lambda: self.on_ear(_open_editor))
        ui.findingsLabel.connect("linkActivated(QString)", self.go_to)

    @property
    def ear(self) -> EarNode | None:
        return self.ears[self.ui.earBox.currentIndex] if self.ears else None

    @property
    def node(self) -> Any:
        return self.ear and self.ear.node

    def refresh(self, chosen: Any = None) -> None:
        """List the scene's ears, keeping the choice unless a node is given."""
        ui = self.ui
        before = self.node
        self.ears = ears_in_scene()
        ui.earBox.clear()
        for ear in self.ears:
            ui.earBox.addItem(ear.node.GetName())
        nodes = [ear.node for ear in self.ears]
        ui.earBox.currentIndex = nodes.index(chosen or before) if (chosen or before) in nodes else len(nodes) - 1
        ui.resultSection.visible = ui.reviewSection.visible = ui.exportSection.visible = bool(nodes)
        ui.addCaseButton.enabled = bool(nodes)
        self.removeObservers()
        for node in nodes:
            for event in (slicer.vtkSegmentation.SourceRepresentationModified, slicer.vtkSegmentation.SegmentRemoved):
                self.addObserver(node, event, self._edited)
            self.addObserver(node, node.DisplayModifiedEvent, outlines.follow)
        self._describe()
        if (chosen_ear := self.ear) and (chosen_ear.node in self._out_of_date or corrections.origin_of(chosen_ear)):
            ui.reviewSection.collapsed = False
        if self.node is not before and ui.atlasBox.checked:
            ui.atlasBox.checked = False
            extra_nodes.show_atlas(None)

    def _edited(self, node: Any, *event: Any) -> None:
        """Comparing the voxels would slow every stroke of the brush, so that waits until the panel is entered again."""
        self._describe(lambda ear: ear.node is node or ear.node in self._out_of_date)

    def _describe(self, has_changed: Callable[[EarNode], bool] = corrections.is_out_of_date) -> None:
        """The chosen ear in full, and enough of the scan's other ear that its doubts are not missed."""
        if (ear := self.ear) is None:
            return self._announce(None, False)
        entry = ear.entry
        others = [other for other in self.ears if other.scan is ear.scan and other.side != ear.side][-1:]
        self._out_of_date = [each.node for each in (ear, *others) if has_changed(each)]
        out_of_date = ear.node in self._out_of_date
        headline = {
            name: each for name, each in entry["findings"].items() if each["present"] or "threshold" not in each
        }
        findings, absent = by_urgency(headline)
        above = [alert(_("This ear has been edited, so its statuses are out of date. Click Recheck."))] * out_of_date
        for name, heading, evidence in findings:
            above.append(f"{link(alert(heading), headline[name]['place_lps_mm'])} {escape(evidence)}")
        above += [*filter(None, [escape(absent)]), *map(alert, entry["warnings"])]
        below = [*ear.report["notes"], *(_summary(other, other.node in self._out_of_date) for other in others)]
        rows = "".join(_row(name, entry, out_of_date) for name in entry["structures"])
        table = f"<table cellspacing='3'>{rows}</table>"
        self.ui.findingsLabel.text = f"{paragraphs(above)}{table}{paragraphs(list(map(escape, below)))}"
        self.ui.saveButton.visible = corrections.origin_of(ear) is not None
        offer(self.ui.reviewBox, [_("The whole ear"), *entry["structures"]])
        self._announce(ear, out_of_date)

    def _announce(self, ear: EarNode | None, out_of_date: bool) -> None:
        for listener in self.on_shown:
            listener(ear, out_of_date)

    def go_to(self, address: str) -> None:
        self.on_ear(lambda ear: views.go_to(ear, json.loads(address)))

    def _switch(self, ear: EarNode) -> None:
        self._describe()
        views.show_ear(ear)
        extra_nodes.show_atlas(ear if self.ui.atlasBox.checked else None)

    def on_ear(self, act: Callable[[EarNode], None]) -> None:
        if self.ear:
            act(self.ear)


def _row(name: str, entry: dict[str, Any], out_of_date: bool) -> str:
    verdict = _OUT_OF_DATE if out_of_date else entry["structures"][name]
    swatch = "#" + bytes(round(255 * value) for value in BY_NAME[name].colour).hex()
    text = status_text(verdict["status"], not out_of_date and entry.get("edited", {}).get(name), verdict["reviewed"])
    status = f"<b style='color: {COLOURS[verdict['status']]}'>{escape(text)}</b>"
    reason = verdict["reason"] and f": {escape(verdict['reason'])}"
    title = link(escape(name), entry["structures"][name]["place_lps_mm"])
    cells = f"<td style='color: {swatch}'>&#9632;</td><td style='white-space: nowrap'>{title}&nbsp;</td>"
    return f"<tr>{cells}<td>{status}{reason}</td></tr>"


def _summary(ear: EarNode, out_of_date: bool) -> str:
    if out_of_date:
        return str(_("{ear}: its statuses are out of date.").format(ear=ear.node.GetName()))
    doubtful = [name for name, finding in ear.entry["findings"].items() if finding["present"]]
    doubtful += [name for name, verdict in ear.entry["structures"].items() if verdict["status"] != "good"]
    text = _("{ear}: check {names}.") if doubtful else _("{ear}: every structure is good.")
    return str(text.format(ear=ear.node.GetName(), names=", ".join(doubtful)))


def _open_editor(ear: EarNode) -> None:
    slicer.util.selectModule("SegmentEditor")
    editor = slicer.util.getModuleWidget("SegmentEditor").editor
    editor.setSegmentationNode(ear.node)
    editor.setSourceVolumeNode(ear.scan)
