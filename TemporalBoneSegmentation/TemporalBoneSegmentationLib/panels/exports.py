"""Export the chosen ear, its report or its bone, as the user has edited it."""

from pathlib import Path
from typing import Any

import qt
from slicer.i18n import tr as _

from temporalbone.errors import AlreadyThereError
from temporalbone.export.formats import FORMATS
from temporalbone.export.processes import FILAMENT, PROCESSES

from ..logic.segmentation import TemporalBoneSegmentationLogic
from .activity import Activity, confirm
from .models import ask_for_folder
from .results import ResultPanel

_FORMAT_NAMES = tuple(FORMATS)


class ExportPanel:
    def __init__(self, ui: Any, logic: TemporalBoneSegmentationLogic, activity: Activity, results: ResultPanel) -> None:
        self.ui = ui
        self.logic = logic
        self.activity = activity
        self.results = results
        for each in FORMATS.values():
            ui.formatBox.addItem(each.title)
        ui.boneButton.connect(
            "clicked()", lambda: activity.run(lambda: logic.start_finding_bone(results.node), self._added)
        )
        ui.reportButton.connect("clicked()", self._report)
        ui.exportButton.connect("clicked()", self._ask_and_export)
        for name in PROCESSES:
            ui.processBox.addItem(name)
        ui.formatBox.connect("currentIndexChanged(int)", lambda index: self._offer_options())
        self._offer_options()

    def _offer_options(self) -> None:
        chosen = FORMATS[_FORMAT_NAMES[self.ui.formatBox.currentIndex]]
        self.ui.scaleBox.enabled = chosen.scalable
        self.ui.processBox.enabled = chosen.for_drilling

    def _added(self, node: Any) -> None:
        self.results.refresh()
        self.activity.say(_("Added to the scene: {name}.").format(name=node.GetName()))

    def _saved(self, path: Path) -> None:
        self.activity.say(_("Saved: {path}").format(path=path))

    def _report(self) -> None:
        # The dialog itself asks before a file is replaced.
        if name := qt.QFileDialog.getSaveFileName(None, _("Save the report"), "report.html", "HTML (*.html)"):
            self.activity.run(
                lambda: self.logic.start_report(self.results.node, Path(name), True, self.ui.labelEdit.text),
                self._saved,
            )

    def _ask_and_export(self) -> None:
        if folder := ask_for_folder(_("Export into this folder")):
            file_format = _FORMAT_NAMES[self.ui.formatBox.currentIndex]
            scale = self.ui.scaleBox.value if FORMATS[file_format].scalable else 1.0
            process = self.ui.processBox.currentText if FORMATS[file_format].for_drilling else FILAMENT.name
            self._export(self.results.node, file_format, folder, scale, process)

    def _export(
        self, node: Any, file_format: str, folder: Path, scale: float, process: str, overwrite: bool = False
    ) -> None:
        def replace_if_wanted(error: Exception) -> bool:
            if again := isinstance(error, AlreadyThereError) and confirm(
                _("The folder already holds this export. Replace it?")
            ):
                self._export(node, file_format, folder, scale, process, overwrite=True)
            return again

        self.activity.run(
            lambda: self.logic.start_exporting(node, file_format, folder, scale, overwrite, process),
            self._saved,
            replace_if_wanted,
        )
