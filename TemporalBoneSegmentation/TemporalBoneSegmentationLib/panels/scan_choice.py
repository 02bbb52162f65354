"""Keep the chosen CT and the one in the views the same, so that Segment runs on the scan that the user sees."""

from collections.abc import Callable
from typing import Any

import slicer
import vtk
from slicer.util import VTKObservationMixin

from ..scene import showing, volumes
from ..scene.nodes import is_there, nodes_of
from .results import ResultPanel


class ScanChoice(VTKObservationMixin):
    def __init__(self, ui: Any, results: ResultPanel, is_restoring: Callable[[], bool]) -> None:
        VTKObservationMixin.__init__(self)
        self.ui = ui
        self.results = results
        self.is_restoring = is_restoring
        self.chosen_id = ui.volumeSelector.currentNodeID
        self.view = slicer.mrmlScene.GetSingletonNode("Red", "vtkMRMLSliceCompositeNode")
        ui.volumeSelector.connect("currentNodeChanged(vtkMRMLNode*)", self._chosen)
        self.observe_the_views()

    def observe_the_views(self) -> None:
        """A new layout may bring new ones."""
        self.removeObservers()
        for composite in nodes_of("vtkMRMLSliceCompositeNode"):
            self.addObserver(composite, vtk.vtkCommand.ModifiedEvent, self.follow_the_view)

    def follow_the_view(self, *event: Any) -> None:
        if self._is_held() or not self.view:
            return
        shown = slicer.mrmlScene.GetNodeByID(self.view.GetBackgroundVolumeID() or "")
        if shown and shown.GetClassName() == "vtkMRMLScalarVolumeNode" and not shown.GetHideFromEditors():
            self.ui.volumeSelector.setCurrentNode(shown)
        self.results.on_ear(showing.keep_to_its_scan)

    def _is_held(self) -> bool:
        return bool(self.is_restoring() or slicer.mrmlScene.IsBatchProcessing())

    def _chosen(self, node: Any) -> None:
        """The selector also signals when its node is renamed."""
        before, self.chosen_id = self.chosen_id, self.ui.volumeSelector.currentNodeID
        if self.chosen_id == before:
            return
        landmarks = self.ui.landmarkSelector.currentNode()
        self.ui.landmarkSelector.setCurrentNode(None)  # They belong to one scan.
        if self._is_held():
            return
        if is_there(landmarks):
            landmarks.SetDisplayVisibility(False)
        is_users_choice = node and slicer.mrmlScene.GetNodeByID(before)
        if is_users_choice and self.view and self.view.GetBackgroundVolumeID() != self.chosen_id:
            volumes.show_in_slices(node)
        self.results.refresh()
