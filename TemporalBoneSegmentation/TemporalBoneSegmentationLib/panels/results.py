"""The chosen ear and its statuses. A click on a structure or a finding goes to its place."""

import json
from collections.abc import Callable, Iterator
from html import escape
from typing import Any

import slicer
from slicer.i18n import tr as _
from slicer.util import VTKObservationMixin

from temporalbone.assessment.records import NOTHING_TO_ATTEND_TO, as_a_sentence, not_found
from temporalbone.results.record import EarRecord
from temporalbone.structures import BY_NAME

from ..scene import corrections, measurements, outlines, showing, views
from ..scene.atlas import show_atlas
from ..scene.ear_nodes import EarNode, ears_in_scene, ears_of
from ..scene.nodes import without_rendering
from .rich_text import COLOURS, alert, link, offer, paragraphs

_SECTIONS_OF_AN_EAR = ("resultSection", "reviewSection", "planSection", "exportSection")


class ResultPanel(VTKObservationMixin):
    def __init__(self, ui: Any) -> None:
        VTKObservationMixin.__init__(self)
        self.ui = ui
        self.ears = list[EarNode]()
        """Those of the chosen scan."""
        self.ear: EarNode | None = None
        self._out_of_date = list[Any]()
        self._titles = {name: getattr(ui, name).text for name in _SECTIONS_OF_AN_EAR}
        self.on_shown = list[Callable[[EarNode | None, bool], None]]()
        """Each is given the chosen ear, and whether its statuses are out of date."""
        ui.earBox.connect("activated(int)", lambda index: self.choose(self.ears[index].node))
        ui.atlasBox.connect("clicked(bool)", lambda shown: show_atlas(self.ear if shown else None))
        ui.editButton.connect("clicked()", lambda: self.on_ear(_open_editor))
        ui.findingsLabel.connect("linkActivated(QString)", self.go_to)

    @property
    def node(self) -> Any:
        return self.ear and self.ear.node

    def choose(self, node: Any) -> None:
        """Turn the panel and the views to an ear, and to its scan."""
        ear = EarNode(node)
        if ear == self.ear:
            return self._turn_to(ear)
        showing.choose(ear)
        self.ui.volumeSelector.setCurrentNode(ear.scan)
        self.refresh()

    def refresh(self, keep_the_views: bool = False) -> None:
        """List the chosen scan's ears, and hide all that is another's. If the chosen ear changes, the views follow."""
        before = self.ear
        scan = self.ui.volumeSelector.currentNode()
        self.ears = ears_of(scan)
        self.ear = ear = showing.chosen_ear(scan)
        self._list_ears()
        self._observe_ears()
        if ear:
            showing.choose(ear)
        with without_rendering():
            if ear != before:
                self.ui.atlasBox.checked = False
                show_atlas(None)
                if not keep_the_views:
                    self._turn_to(ear)
            self._describe()
            showing.hide_all_but(ear)
        if ear and (ear.node in self._out_of_date or corrections.origin_of(ear)):
            self.ui.reviewSection.collapsed = False

    @staticmethod
    def _turn_to(ear: EarNode | None) -> None:
        if ear is None:
            return views.turn_back(None)
        showing.show(ear)
        views.show_ear(ear)

    def _list_ears(self) -> None:
        """Each section names the side, since the list may have scrolled out of sight."""
        ui = self.ui
        offer(ui.earBox, [ear.node.GetName() for ear in self.ears])
        ui.addCaseButton.enabled = self.ear is not None
        if self.ear:
            ui.earBox.currentIndex = self.ears.index(self.ear)
        for name, title in self._titles.items():
            getattr(ui, name).visible = self.ear is not None
            if self.ear:
                getattr(ui, name).text = _("{title}: {side} ear").format(title=title, side=self.ear.side)

    def _observe_ears(self) -> None:
        self.removeObservers()
        for ear in ears_in_scene():
            for event in (slicer.vtkSegmentation.SourceRepresentationModified, slicer.vtkSegmentation.SegmentRemoved):
                self.addObserver(ear.node, event, self._edited)
            self.addObserver(ear.node, ear.node.DisplayModifiedEvent, outlines.follow)
            outlines.follow(ear.node)
            for line in measurements.lines_of(ear):
                self.addObserver(line, line.LockModifiedEvent, measurements.give_to_the_user)

    def _edited(self, node: Any, *event: Any) -> None:
        """Comparing the voxels would slow every stroke of the brush, so that waits until the panel is entered again."""
        if measurements.table_of(EarNode(node)):
            measurements.outdate(EarNode(node))
            showing.hide_all_but(self.ear)
        self._describe(lambda ear: ear.node is node or ear.node in self._out_of_date)

    def _describe(self, has_changed: Callable[[EarNode], bool] = corrections.is_out_of_date) -> None:
        """The chosen ear in full, and enough of the scan's other ear that its doubts are not missed."""
        if (ear := self.ear) is None:
            return self._announce(None, False)
        record = ear.record
        others = [other for other in self.ears if other.side != ear.side][-1:]
        self._out_of_date = [each.node for each in (ear, *others) if has_changed(each)]
        out_of_date = ear.node in self._out_of_date
        above = [alert(_("This ear has been edited, so its statuses are out of date. Click Recheck."))] * out_of_date
        above += _headlines(record, out_of_date)
        below = [*ear.report.notes, *(_summary(other, other.node in self._out_of_date) for other in others)]
        rows = "".join(_row(name, record, out_of_date) for name in record.structures)
        table = f"<table cellspacing='3'>{rows}</table>"
        self.ui.findingsLabel.text = f"{paragraphs(above)}{table}{paragraphs(list(map(escape, below)))}"
        self.ui.departuresButton.visible = bool(record.departures)
        self.ui.saveButton.visible = corrections.origin_of(ear) is not None
        offer(self.ui.reviewBox, [_("The whole ear"), *record.structures])
        self._announce(ear, out_of_date)

    def _announce(self, ear: EarNode | None, out_of_date: bool) -> None:
        for listener in self.on_shown:
            listener(ear, out_of_date)

    def go_to(self, address: str) -> None:
        self.on_ear(lambda ear: views.go_to(ear, json.loads(address)))

    def on_ear(self, act: Callable[[EarNode], None]) -> None:
        if self.ear:
            act(self.ear)


def _headlines(record: EarRecord, out_of_date: bool) -> Iterator[str]:
    """What needs attention leads. After an edit, the structures wait for a recheck."""
    for name, said in record.needing_attention.items():
        if not (out_of_date and name in record.structures):
            yield f"{link(alert(f'{name}: {said.answer}.'), said.place_lps_mm)} {escape(as_a_sentence(said.reason))}"
    if not record.attention and not out_of_date:
        yield escape(NOTHING_TO_ATTEND_TO)
    yield from map(alert, record.warnings)
    if record.departures:
        yield "<br>".join(link(escape(as_a_sentence(each.words)), each.place_lps_mm) for each in record.departures)
    if record.scan_limits and not out_of_date:
        yield escape(record.scan_limits)
    for_every_ear = {name: each for name, each in record.findings.items() if name not in record.checklist}
    yield f"<small>{escape(not_found(for_every_ear))}</small>"


def _row(name: str, record: EarRecord, out_of_date: bool) -> str:
    verdict = record.structures[name]
    swatch = "#" + bytes(round(255 * value) for value in BY_NAME[name].colour).hex()
    if out_of_date:
        status, reason = f"<b style='color: {COLOURS['out of date']}'>out of date</b>", ""
    else:
        status = f"<b style='color: {COLOURS[verdict.status]}'>{escape(record.status_text(name))}</b>"
        reason = f": {escape(verdict.reason)}" if verdict.reason and name not in record.attention else ""
    title = link(escape(name), verdict.place_lps_mm)
    cells = f"<td style='color: {swatch}'>&#9632;</td><td style='white-space: nowrap'>{title}&nbsp;</td>"
    return f"<tr>{cells}<td>{status}{reason}</td></tr>"


def _summary(ear: EarNode, out_of_date: bool) -> str:
    if out_of_date:
        return str(_("{ear}: its statuses are out of date.").format(ear=f"{ear.side.capitalize()} ear"))
    text = _("{ear}: check {names}.") if ear.record.attention else _("{ear}: nothing needs attention.")
    return str(text.format(ear=f"{ear.side.capitalize()} ear", names=", ".join(ear.record.attention)))


def _open_editor(ear: EarNode) -> None:
    slicer.util.selectModule("SegmentEditor")
    editor = slicer.util.getModuleWidget("SegmentEditor").editor
    editor.setSegmentationNode(ear.node)
    editor.setSourceVolumeNode(ear.scan)
