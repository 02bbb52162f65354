"""The choice of operation, the Plan button, and the checklist and section that every operation has."""

from collections.abc import Iterator, Mapping
from html import escape
from typing import Any

from slicer.i18n import tr as _

from temporalbone.assessment.records import ChecklistFinding
from temporalbone.operations.cochlear_implant.operation import COCHLEAR_IMPLANT
from temporalbone.operations.operation import Operation, Topic
from temporalbone.operations.table import OPERATIONS

from ..logic.segmentation import TemporalBoneSegmentationLogic
from ..scene.ear_nodes import EarNode
from .activity import Activity
from .implant import ImplantPanel
from .results import ResultPanel
from .rich_text import COLOURS, alert, link, paragraphs, table
from .segmenting import chosen_device

_ANSWER_COLOURS = {True: COLOURS["not drawn"], None: COLOURS["check"], False: COLOURS["good"]}


class PlanPanel:
    def __init__(self, ui: Any, logic: TemporalBoneSegmentationLogic, activity: Activity, results: ResultPanel) -> None:
        self.ui = ui
        self.implant = ImplantPanel(ui, logic, activity, results)
        ui.operationBox.addItems([operation.title for operation in OPERATIONS.values()])
        results.on_shown.append(self._show)

        def plan() -> None:
            activity.run(
                lambda: logic.start_planning(results.node, chosen_device(ui), self.operation.name),
                lambda node: results.refresh(),
            )

        ui.planButton.connect("clicked()", plan)
        ui.operationBox.connect("activated(int)", lambda index: results.refresh())
        ui.checklistLabel.connect("linkActivated(QString)", results.go_to)

    @property
    def operation(self) -> Operation[Any]:
        operation: Operation[Any] = list(OPERATIONS.values())[self.ui.operationBox.currentIndex]
        return operation

    def _show(self, ear: EarNode | None, out_of_date: bool) -> None:
        """A plan that an edit has outdated is not shown at all."""
        ui, operation = self.ui, self.operation
        plan = ear and ear.record.plan_for(operation)
        self.implant.hide()
        ui.planDetails.visible = bool(plan) and not out_of_date
        if ear is None or not plan:
            hint = _("Adds the structures that it needs, a checklist and the plan. Your outlines stay as they are.")
            ui.planLabel.text = escape(hint)
        elif out_of_date:
            ui.planLabel.text = alert(_("The plan is out of date. Click Plan."))
        else:
            checklist = {name: each for name, each in ear.record.checklist.items() if name in operation.findings}
            ui.planLabel.text = escape(operation.caveat)
            ui.checklistLabel.text = table(_checklist_rows(checklist))
            if operation is COCHLEAR_IMPLANT:  # Its section has controls of its own.
                self.implant.show(ear, plan)
            else:
                ui.sectionLabel.text = "".join(map(_topic, operation.section(plan)))


def _checklist_rows(findings: Mapping[str, ChecklistFinding]) -> Iterator[tuple[str, str]]:
    for name, finding in findings.items():
        answer = f"<b style='color: {_ANSWER_COLOURS[finding.present]}'>{finding.answer}</b>"
        yield (
            link(escape(name), finding.place_lps_mm),
            f"{answer}. {escape(finding.reason)} <small>{escape(finding.rule)}</small>",
        )


def _topic(topic: Topic) -> str:
    lines = [alert(topic.warning)] if topic.warning else []
    rows = [topic.headings, *topic.rows] if topic.rows else []
    return paragraphs(lines + list(map(escape, topic.paragraphs))) + table(list(map(escape, row)) for row in rows)
