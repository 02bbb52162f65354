"""The input, the options and the Segment button."""

from typing import Any

import slicer
from slicer.i18n import tr as _

from temporalbone.errors import ModelMissingError, NoEarError
from temporalbone.options import DeviceChoice, Options, SideChoice

from .. import startup
from ..logic.segmentation import TemporalBoneSegmentationLogic
from .activity import Activity, disabled
from .models import ModelList, ask_for_folder
from .results import ResultPanel

SIDE_CHOICES: tuple[SideChoice, ...] = ("both", "left", "right")
DEVICE_CHOICES: tuple[DeviceChoice, ...] = ("auto", "cpu", "cuda", "mps")


def chosen_device(ui: Any) -> DeviceChoice:
    return DEVICE_CHOICES[ui.deviceBox.currentIndex]


class SegmentPanel:
    def __init__(
        self, ui: Any, logic: TemporalBoneSegmentationLogic, activity: Activity, models: ModelList, results: ResultPanel
    ) -> None:
        self.ui = ui
        self.logic = logic
        self.activity = activity
        self.models = models
        self.results = results
        ui.segmentButton.connect("clicked()", self.segment)
        ui.wheelsButton.connect("clicked()", self._install_from_a_folder)
        ui.loadFileButton.connect("clicked()", lambda: slicer.util.openAddVolumeDialog())
        ui.loadDicomButton.connect("clicked()", lambda: slicer.util.selectModule("DICOM"))
        ui.sampleButton.connect("clicked()", self._load_sample)

    def segment(self) -> None:
        ui = self.ui
        options = Options(
            side=SIDE_CHOICES[ui.sideBox.currentIndex],
            model=self.models.chosen,
            overlap=None if ui.overlapBox.value < 0 else ui.overlapBox.value,
            remove_islands=ui.islandsBox.checked,
            device=chosen_device(ui),
        )
        volume = ui.volumeSelector.currentNode()
        landmarks = ui.landmarkSelector.currentNode()
        self.activity.run(lambda: self.logic.start_segmenting(volume, options, landmarks), self._show, self._recover)

    def _load_sample(self) -> None:
        with disabled(self.ui.sampleButton, self.ui.segmentButton):
            self.ui.volumeSelector.setCurrentNode(startup.load_sample())

    def _install_from_a_folder(self) -> None:
        if (folder := ask_for_folder(_("The folder of gathered packages"))) and self.activity.install(folder):
            self.activity.say(_("The packages are installed."))

    def _show(self, nodes: dict[str, Any]) -> None:
        self.results.choose(next(iter(nodes.values())))

    def _recover(self, error: Exception) -> bool:
        if isinstance(error, NoEarError):
            self.ui.landmarkSection.collapsed = False
        return isinstance(error, ModelMissingError) and self.models.download(self.segment)
