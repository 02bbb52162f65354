"""The module's panel. Each section has its own class in `panels`."""

from typing import Any

import slicer
from slicer.ScriptedLoadableModule import ScriptedLoadableModuleWidget
from slicer.util import VTKObservationMixin

from temporalbone.files import bundled

from .logic import TemporalBoneSegmentationLogic
from .panels.activity import Activity
from .panels.exports import ExportPanel
from .panels.landmarks import LandmarkPanel
from .panels.looking import ViewPanel
from .panels.models import ModelList
from .panels.planning import PlanPanel
from .panels.results import ResultPanel
from .panels.review import ReviewPanel
from .panels.scan_choice import ScanChoice
from .panels.segmenting import SegmentPanel
from .panels.settings import Settings
from .panels.training import TrainingPanel
from .training_logic import TemporalBoneTrainingLogic

_AFTER_THE_SELECTORS = -100.0


class TemporalBoneSegmentationWidget(ScriptedLoadableModuleWidget, VTKObservationMixin):
    def __init__(self, parent: Any = None) -> None:
        ScriptedLoadableModuleWidget.__init__(self, parent)
        VTKObservationMixin.__init__(self)
        self.moduleName = "TemporalBoneSegmentation"

    def setup(self) -> None:
        ScriptedLoadableModuleWidget.setup(self)
        panel = slicer.util.loadUI(str(bundled("Resources", "UI", "TemporalBoneSegmentation.ui")))
        scene = slicer.mrmlScene
        self.layout.addWidget(panel)
        self.ui = ui = slicer.util.childWidgetVariables(panel)
        panel.setMRMLScene(scene)
        self.logic = TemporalBoneSegmentationLogic()
        self.training_logic = TemporalBoneTrainingLogic()
        working = [
            ui.segmentButton,
            ui.exportButton,
            ui.measureButton,
            ui.boneButton,
            ui.reportButton,
            ui.getModelButton,
            ui.getModelOfflineButton,
            ui.openButton,
            ui.previousButton,
            ui.nextButton,
            ui.recheckButton,
            ui.markButton,
            ui.unmarkButton,
            ui.saveButton,
            ui.planButton,
            ui.wheelsButton,
        ]
        self.activity = Activity(ui.progressBar, ui.statusLabel, ui.cancelButton, working, self.logic.cancel)
        self.models = ModelList(ui, self.logic, self.activity)
        self.results = ResultPanel(ui)
        self.review = ReviewPanel(ui, self.logic, self.activity, self.results)
        self.planning = PlanPanel(ui, self.logic, self.activity, self.results)
        self.looking = ViewPanel(ui, self.logic, self.activity, self.results)
        self.sections = (
            SegmentPanel(ui, self.logic, self.activity, self.models, self.results),
            LandmarkPanel(ui),
            ExportPanel(ui, self.logic, self.activity, self.results),
            TrainingPanel(ui, self.training_logic, self.models, self.results),
        )
        self.settings = Settings(ui, self.logic, self.models)
        self.scan_choice = ScanChoice(ui, lambda: self.settings.restoring)
        self.addObserver(scene, scene.StartImportEvent, self.settings.hold)
        for event in (scene.EndCloseEvent, scene.EndImportEvent):
            self.addObserver(scene, event, self._scene_replaced, priority=_AFTER_THE_SELECTORS)
        self.addObserver(scene, scene.EndCloseEvent, self._scene_closed)
        self.addObserver(scene, scene.NodeRemovedEvent, self._node_removed)
        self._scene_replaced()

    def enter(self) -> None:
        self.results.refresh()

    def cleanup(self) -> None:
        self.logic.close()
        self.training_logic.cancel()
        self.results.removeObservers()
        self.removeObservers()
        self.scan_choice.removeObservers()
        self.results.on_shown.clear()
        self.planning.close()
        self.looking.bone.remove()

    def _scene_replaced(self, *event: Any) -> None:
        self.settings.restore()
        self.scan_choice.follow_the_view()
        self.results.refresh()

    def _scene_closed(self, *event: Any) -> None:
        self.review.forget_batch()

    def _node_removed(self, *event: Any) -> None:
        if not slicer.mrmlScene.IsBatchProcessing():
            self.results.refresh()
