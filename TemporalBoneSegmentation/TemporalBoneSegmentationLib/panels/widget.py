"""The module's panel. Each section has its own class in this folder."""

from typing import Any

import qt
import slicer
import vtk
from slicer.ScriptedLoadableModule import ScriptedLoadableModuleWidget
from slicer.util import VTKObservationMixin

from temporalbone.support.files import bundled

from ..logic.segmentation import TemporalBoneSegmentationLogic
from ..logic.training import TemporalBoneTrainingLogic
from .activity import Activity
from .exports import ExportPanel
from .landmarks import LandmarkPanel
from .looking import ViewPanel
from .measuring import MeasurePanel
from .models import ModelList
from .planning import PlanPanel
from .results import ResultPanel
from .review import ReviewPanel
from .scan_choice import ScanChoice
from .segmenting import SegmentPanel
from .settings import Settings
from .training import TrainingPanel

_AFTER_THE_SELECTORS = -100.0
_ROOM_FOR_PICTURES_PIXELS = 440
"""For the plot of the arrays, which is the widest, with the margins around it."""
_CLASSES_THAT_MATTER = ("vtkMRMLSegmentationNode", "vtkMRMLTableNode", "vtkMRMLSliceCompositeNode")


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
        # Room for the widest section from the start, so that the panel never has to grow.
        widest = max(ui.sections.minimumSizeHint.width(), _ROOM_FOR_PICTURES_PIXELS)
        ui.scrollArea.minimumWidth = widest + ui.scrollArea.verticalScrollBar().sizeHint.width()
        self.logic = TemporalBoneSegmentationLogic()
        self.training_logic = TemporalBoneTrainingLogic()
        working = [
            ui.segmentButton,
            ui.exportButton,
            ui.measureButton,
            ui.boneButton,
            ui.departuresButton,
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
            MeasurePanel(ui, self.logic, self.activity, self.results),
            ExportPanel(ui, self.logic, self.activity, self.results),
            TrainingPanel(ui, self.training_logic, self.models, self.results),
        )
        self.settings = Settings(ui, self.logic, self.models)
        self.scan_choice = ScanChoice(ui, self.results, lambda: self.settings.restoring)
        self.addObserver(scene, scene.StartImportEvent, self.settings.hold)
        for event in (scene.EndCloseEvent, scene.EndImportEvent):
            self.addObserver(scene, event, self._scene_replaced, priority=_AFTER_THE_SELECTORS)
        self.addObserver(scene, scene.EndCloseEvent, self._scene_closed)
        self.addObserver(scene, scene.NodeRemovedEvent, self._node_removed)
        self.addObserver(scene, scene.NodeAddedEvent, self._notice)
        self._soon = qt.QTimer()
        self._soon.setSingleShot(True)
        self._soon.connect("timeout()", self._catch_up)
        self._scene_replaced()

    def enter(self) -> None:
        self.results.refresh()

    def cleanup(self) -> None:
        self._soon.stop()
        self._soon.disconnect("timeout()")
        self.logic.close()
        self.training_logic.cancel()
        self.results.removeObservers()
        self.removeObservers()
        self.scan_choice.removeObservers()
        self.results.on_shown.clear()
        self.planning.implant.close()
        self.looking.bone.remove()

    def _scene_replaced(self, *event: Any) -> None:
        self.settings.restore()
        self.scan_choice.observe_the_views()
        self.scan_choice.follow_the_view()
        self.results.refresh(keep_the_views=True)

    def _scene_closed(self, *event: Any) -> None:
        self.review.forget_batch()

    @vtk.calldata_type(vtk.VTK_OBJECT)
    def _node_removed(self, scene: Any, event: str, node: Any) -> None:
        if node.IsA("vtkMRMLSegmentationNode") and not scene.IsBatchProcessing():
            self.results.refresh()
        self._notice(scene, event, node)

    @vtk.calldata_type(vtk.VTK_OBJECT)
    def _notice(self, scene: Any, event: str, node: Any) -> None:
        """A script may add an ear or its measurements, and a layout a view. Either is whole once the window is idle."""
        if any(map(node.IsA, _CLASSES_THAT_MATTER)) and not scene.IsBatchProcessing():
            self._soon.start(0)

    def _catch_up(self) -> None:
        if not slicer.mrmlScene.IsBatchProcessing():
            self.scan_choice.observe_the_views()
            self.results.refresh()
