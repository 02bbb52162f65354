"""The list of models: the named ones, and folders that the user has chosen or trained."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import qt
from slicer.i18n import tr as _

from temporalbone.models.catalogue import NAMED
from temporalbone.models.nikan2021.files import NAME, NOTICE
from temporalbone.options import BUNDLED

from ..logic.segmentation import TemporalBoneSegmentationLogic
from .activity import Activity, confirm

_TITLES = {BUNDLED: "Built in (recommended)", NAME: "The 2021 paper's own (Nikan et al.)"}


def ask_for_folder(title: str) -> Path | None:
    folder = qt.QFileDialog.getExistingDirectory(None, title)
    return Path(folder) if folder else None


class ModelList:
    def __init__(self, ui: Any, logic: TemporalBoneSegmentationLogic, activity: Activity) -> None:
        self.box = ui.modelBox
        self.logic = logic
        self.activity = activity
        self.models = list(NAMED)
        for name in NAMED:
            self.box.addItem(_(_TITLES[name]))
        ui.modelFolderButton.connect("clicked()", self._browse)
        ui.getModelButton.connect("clicked()", lambda: self.download(lambda: None))
        ui.getModelOfflineButton.connect("clicked()", self._add_offline)

    @property
    def chosen(self) -> str:
        return self.models[self.box.currentIndex]

    def choose(self, model: str) -> None:
        if model not in self.models:
            self.models.append(model)
            self.box.addItem(_("Folder: {name}").format(name=Path(model).name))
        self.box.currentIndex = self.models.index(model)

    def download(self, then: Callable[[], None]) -> bool:
        """Say where the authors' model comes from, and get it if the user agrees."""
        if agreed := confirm(NOTICE + "\n\n" + _("Download them now?")):
            self._add(None, then)
        return agreed

    def _add_offline(self) -> None:
        if confirm(NOTICE) and (folder := ask_for_folder(_("The folder with the authors' four files"))):
            self._add(folder, lambda: None)

    def _add(self, source: Path | None, then: Callable[[], None]) -> None:
        def added(result: None) -> None:
            self.choose(NAME)
            self.activity.say(_("The model is ready."))
            then()

        self.activity.run(lambda: self.logic.start_adding_model(source), added)

    def _browse(self) -> None:
        if folder := ask_for_folder(_("A model's folder")):
            self.choose(str(folder))
