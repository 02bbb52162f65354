"""Keep the chosen CT and the one in the views the same, so that Segment runs on the scan that the user sees."""

from collections.abc import Callable
from typing import Any

import slicer
import vtk
from slicer.util import VTKObservationMixin

from .. import volumes


class ScanChoice(VTKObservationMixin):
    def __init__(self, ui: Any, is_restoring: Callable[[], bool]) -> None:
        VTKObservationMixin.__init__(self)
        self.ui = ui
        self.is_restoring = is_restoring
        self.chosen_id = ui.volumeSelector.currentNodeID
        self.view = slicer.mrmlScene.GetSingletonNode("Red", "vtkMRMLSliceCompositeNode")
        ui.volumeSelector.connect("currentNodeChanged(vtkMRMLNode*)", self._chosen)
        if self.view:
            self.addObserver(self.view, vtk.vtkCommand.ModifiedEvent, self.follow_the_view)

    def follow_the_view(self, *event: Any) -> None:
        if self.is_restoring() or slicer.mrmlScene.IsBatchProcessing() or not self.view:
            return
        shown = slicer.mrmlScene.GetNodeByID(self.view.GetBackgroundVolumeID() or "")
        if shown and shown.GetClassName() == "vtkMRMLScalarVolumeNode" and not shown.GetHideFromEditors():
            self.ui.volumeSelector.setCurrentNode(shown)

    def _chosen(self, node: Any) -> None:
        """The selector also signals when its node is renamed."""
        before, self.chosen_id = self.chosen_id, self.ui.volumeSelector.currentNodeID
        if self.chosen_id == before:
            return
        self.ui.landmarkSelector.setCurrentNode(None)  # They belong to one scan.
        is_users_choice = node and slicer.mrmlScene.GetNodeByID(before) and not self.is_restoring()
        if is_users_choice and self.view and self.view.GetBackgroundVolumeID() != self.chosen_id:
            volumes.show_in_slices(node)
