"""Keep the panel's settings in the module's parameter node, which is saved with the scene."""

import json
from typing import Any

import slicer

from ..logic.segmentation import TemporalBoneSegmentationLogic
from .models import ModelList

# Each widget's property, and the signal that it sends when that changes.
_INDEX = ("currentIndex", "currentIndexChanged(int)")
_NUMBER = ("value", "valueChanged(int)")
_TEXT = ("text", "textChanged(QString)")
_VALUES = {
    "sideBox": _INDEX,
    "deviceBox": _INDEX,
    "formatBox": _INDEX,
    "processBox": _INDEX,
    "overlapBox": _NUMBER,
    "stepsBox": _NUMBER,
    "scaleBox": ("value", "valueChanged(double)"),
    "islandsBox": ("checked", "toggled(bool)"),
    "casesEdit": _TEXT,
    "outputEdit": _TEXT,
}
_SELECTORS = ("volumeSelector", "landmarkSelector")


class Settings:
    def __init__(self, ui: Any, logic: TemporalBoneSegmentationLogic, models: ModelList) -> None:
        self.ui = ui
        self.logic = logic
        self.models = models
        self.restoring = False
        self.defaults = self._values()
        signals = {name: signal for name, (_, signal) in _VALUES.items()} | {"modelBox": _INDEX[1]}
        for name, signal in (signals | dict.fromkeys(_SELECTORS, "currentNodeChanged(vtkMRMLNode*)")).items():
            getattr(ui, name).connect(signal, lambda value: self.save())

    def _values(self) -> dict[str, Any]:
        return {name: getattr(getattr(self.ui, name), key) for name, (key, _) in _VALUES.items()} | {
            "model": self.models.chosen
        }

    def save(self) -> None:
        if self.restoring or slicer.mrmlScene.IsBatchProcessing():
            return
        node = self.logic.getParameterNode()
        for name, value in self._values().items():
            node.SetParameter(name, json.dumps(value))
        for name in _SELECTORS:
            node.SetNodeReferenceID(name, getattr(self.ui, name).currentNodeID or None)

    def hold(self, *event: Any) -> None:
        """Save nothing until `restore`. As an import ends, the selectors signal with the scene's first nodes."""
        self.restoring = True

    def restore(self) -> None:
        node = self.logic.getParameterNode()
        self.restoring = True
        try:
            values = {
                name: json.loads(node.GetParameter(name) or json.dumps(value)) for name, value in self.defaults.items()
            }
            self.models.choose(values.pop("model"))
            for name, value in values.items():
                setattr(getattr(self.ui, name), _VALUES[name][0], value)
            for name in _SELECTORS:
                if chosen := node.GetNodeReference(name):
                    getattr(self.ui, name).setCurrentNode(chosen)
        finally:
            self.restoring = False
