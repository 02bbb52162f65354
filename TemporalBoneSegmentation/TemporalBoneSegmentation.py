"""The module's entry: its metadata, and the classes that Slicer looks for."""

from typing import Any

import slicer
from slicer.i18n import tr as _
from slicer.i18n import translate
from slicer.ScriptedLoadableModule import ScriptedLoadableModule

from TemporalBoneSegmentationLib import startup
from TemporalBoneSegmentationLib.logic.segmentation import TemporalBoneSegmentationLogic
from TemporalBoneSegmentationLib.logic.training import TemporalBoneTrainingLogic
from TemporalBoneSegmentationLib.panels.widget import TemporalBoneSegmentationWidget
from TemporalBoneSegmentationLib.self_test import TemporalBoneSegmentationTest

__all__ = [
    "TemporalBoneSegmentation",
    "TemporalBoneSegmentationLogic",
    "TemporalBoneSegmentationTest",
    "TemporalBoneSegmentationWidget",
    "TemporalBoneTrainingLogic",
]


class TemporalBoneSegmentation(ScriptedLoadableModule):
    def __init__(self, parent: Any) -> None:
        ScriptedLoadableModule.__init__(self, parent)
        parent.title = _("Temporal Bone Segmentation")
        parent.categories = [translate("qSlicerAbstractCoreModule", "Segmentation")]
        parent.dependencies = []
        parent.contributors = ["The Temporal Bone Segmentation contributors"]
        parent.helpText = _(
            "Choose a CT and click Segment. Each ear is found and gets eight structures, each with a status. "
            "Nothing leaves this computer. For research and teaching; not a medical device."
        )
        parent.acknowledgementText = _(
            "The network is PWD-3DNet (Nikan et al., IEEE Trans. Image Processing 30:739-753, 2021). "
            "The model card credits the data that the bundled model learnt from."
        )
        parent.icon = startup.icon()
        slicer.app.connect("startupCompleted()", startup.register)
