"""The Train section."""

import time
from pathlib import Path
from typing import Any

from slicer.i18n import tr as _

from temporalbone.errors import AlreadyThereError, UserError

from ..child.task import Task
from ..logic.training import TemporalBoneTrainingLogic
from .activity import Activity, confirm, disabled
from .curves import curves
from .models import ModelList, ask_for_folder
from .results import ResultPanel
from .segmenting import chosen_device

_REDRAW_EVERY_S = 2


class TrainingPanel:
    def __init__(self, ui: Any, logic: TemporalBoneTrainingLogic, models: ModelList, results: ResultPanel) -> None:
        self.ui = ui
        self.logic = logic
        self.models = models
        self.results = results
        self.activity = Activity(ui.trainBar, ui.trainLabel, ui.stopButton, [ui.trainButton], logic.stop)
        self.updates = list[dict[str, Any]]()
        self.drawn_at = 0.0
        self.trained = ""
        ui.trainButton.connect("clicked()", self._train)
        ui.addCaseButton.connect("clicked()", self._add_case)
        ui.useModelButton.connect("clicked()", lambda: models.choose(self.trained))
        ui.casesButton.connect("clicked()", lambda: _browse(ui.casesEdit, _("The folder of cases")))
        ui.outputButton.connect("clicked()", lambda: _browse(ui.outputEdit, _("The new model's folder")))
        ui.outputEdit.connect("textChanged(QString)", lambda text: self._name_button())
        ui.curvesLabel.visible = ui.useModelButton.visible = ui.notesLabel.visible = False

    def _name_button(self) -> None:
        output = Path(self.ui.outputEdit.text)
        if not (output.is_absolute() and (output / "training" / "run.json").exists()):
            self.ui.trainButton.text = _("Start training")
        else:
            self.ui.trainButton.text = _("Train further") if self.logic.has_finished(output) else _("Resume")

    def _train(self) -> None:
        def start() -> Task:
            cases = _folder(self.ui.casesEdit)
            output = _folder(self.ui.outputEdit)
            self.updates = self.logic.history(output)
            return self.logic.start(
                cases, output, self.models.chosen, self.ui.stepsBox.value, device=chosen_device(self.ui)
            )

        self.ui.useModelButton.visible = self.ui.notesLabel.visible = False
        self.ui.notesLabel.text = ""
        if task := self.activity.run(start, self._finished):
            task.on_update = self._updated
            task.on_note = self._noted

    def _updated(self, update: dict[str, Any]) -> None:
        self.updates.append(update)
        if update["dice"] or time.monotonic() - self.drawn_at > _REDRAW_EVERY_S:
            self.drawn_at = time.monotonic()
            self.ui.curvesLabel.setPixmap(curves(self.updates))
            self.ui.curvesLabel.visible = True
            self.ui.trainButton.text = _("Resume")

    def _noted(self, text: str) -> None:
        self.ui.notesLabel.text = f"{self.ui.notesLabel.text}\n{text}".strip()
        self.ui.notesLabel.visible = True

    def _finished(self, folder: Path) -> None:
        self.trained = str(folder)
        self._name_button()
        self.ui.useModelButton.visible = True
        self.activity.say(_("The model is trained."))

    def _add_case(self, overwrite: bool = False) -> None:
        try:
            with disabled(self.ui.addCaseButton, self.ui.trainButton):
                self.activity.say(_("Adding the case"))
                name = self.logic.add_case(self.results.node, _folder(self.ui.casesEdit), overwrite)
            self.activity.say(
                _("Added as {name}. Only what you have edited or marked as reviewed is learnt from.").format(name=name)
            )
        except AlreadyThereError as error:
            self.activity.say("")
            if confirm(f"{error} {_('Replace it?')}"):
                self._add_case(overwrite=True)
        except Exception as error:
            self.activity.fail(error)


def _browse(edit: Any, title: str) -> None:
    if folder := ask_for_folder(title):
        edit.text = str(folder)


def _folder(edit: Any) -> Path:
    if not Path(edit.text).is_absolute():
        raise UserError("Choose the folder of cases, and a folder for the new model.")
    return Path(edit.text)
