"""Place named landmarks, for an ear that is not found or a specimen."""

from html import escape
from typing import Any

import slicer
from slicer.i18n import tr as _

from temporalbone.atlas.landmarks import NAMES

from .rich_text import paragraphs


class LandmarkPanel:
    def __init__(self, ui: Any) -> None:
        self.ui = ui
        for name in NAMES:
            ui.landmarkBox.addItem(name)
        ui.landmarkSection.connect("contentsCollapsed(bool)", lambda collapsed: self._show_where())
        ui.landmarkBox.connect("currentIndexChanged(int)", lambda index: self._show_where())
        ui.placeButton.connect("clicked()", self._place)
        ui.landmarkSelector.connect("currentNodeChanged(vtkMRMLNode*)", self._say_if_used)

    def _show_where(self) -> None:
        if self.ui.landmarkSection.collapsed:
            return
        from temporalbone.imaging.jpeg import address_of
        from temporalbone.reporting.landmark_guide import WORDS, landmark_picture

        name = NAMES[self.ui.landmarkBox.currentIndex]
        picture = f'<img src="{address_of(landmark_picture(name))}">'
        self.ui.landmarkGuide.text = paragraphs([escape(WORDS[name]), picture])

    def _say_if_used(self, node: Any) -> None:
        self.ui.segmentButton.text = _("Segment from landmarks") if node else _("Segment")
        if node:
            node.SetDisplayVisibility(True)

    def _place(self) -> None:
        """The next click in a view places the chosen landmark, or moves it."""
        ui = self.ui
        name = NAMES[self.ui.landmarkBox.currentIndex]
        node = ui.landmarkSelector.currentNode()
        if node is None:
            node = slicer.mrmlScene.AddNewNodeByClass(
                "vtkMRMLMarkupsFiducialNode", slicer.mrmlScene.GenerateUniqueName("Ear landmarks")
            )
            node.CreateDefaultDisplayNodes()
            ui.landmarkSelector.setCurrentNode(node)
        index = node.GetControlPointIndexByLabel(name)
        index = node.AddControlPoint((0, 0, 0), name) if index < 0 else index
        node.UnsetNthControlPointPosition(index)
        node.SetControlPointPlacementStartIndex(index)
        selection = slicer.app.applicationLogic().GetSelectionNode()
        interaction = slicer.app.applicationLogic().GetInteractionNode()
        selection.SetReferenceActivePlaceNodeClassName(node.GetClassName())
        selection.SetActivePlaceNodeID(node.GetID())
        interaction.SwitchToSinglePlaceMode()
