"""Keep the panel's settings in the module's parameter node, which is saved with the scene."""

import json
from collections.abc import Collection
from typing import Any

import slicer

from temporalbone.export.formats import FORMATS
from temporalbone.export.processes import PROCESSES
from temporalbone.operations.table import OPERATIONS

from ..logic.segmentation import TemporalBoneSegmentationLogic
from .models import ModelList
from .segmenting import DEVICE_CHOICES, SIDE_CHOICES

# A scene stores the name of what is chosen in each of these lists, which offer the names in this order.
_CHOICES: dict[str, Collection[str]] = {
    "sideBox": SIDE_CHOICES,
    "deviceBox": DEVICE_CHOICES,
    "formatBox": FORMATS,
    "processBox": PROCESSES,
    "operationBox": OPERATIONS,
}
# Scenes of releases up to 0.4 hold a place in these lists instead.
_EARLIER_CHOICES = {
    "sideBox": ("both", "left", "right"),
    "deviceBox": ("auto", "cpu", "cuda", "mps"),
    "formatBox": ("stl", "obj", "glb", "3mf", "cardinalsim", "fivrs", "dicom-seg", "print"),
    "processBox": ("filament", "resin"),
}
# Each other widget has a property that is stored, and a signal that it sends when that changes.
_NUMBER = ("value", "valueChanged(int)")
_TEXT = ("text", "textChanged(QString)")
_VALUES = {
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
        signals = {name: signal for name, (_, signal) in _VALUES.items()}
        signals |= dict.fromkeys((*_CHOICES, "modelBox"), "currentIndexChanged(int)")
        for name, signal in (signals | dict.fromkeys(_SELECTORS, "currentNodeChanged(vtkMRMLNode*)")).items():
            getattr(ui, name).connect(signal, lambda value: self.save())

    def _values(self) -> dict[str, Any]:
        values = {name: getattr(getattr(self.ui, name), key) for name, (key, _) in _VALUES.items()}
        values |= {name: list(choices)[getattr(self.ui, name).currentIndex] for name, choices in _CHOICES.items()}
        return values | {"model": self.models.chosen}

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
            self.models.choose(values["model"])
            for name, (key, _) in _VALUES.items():
                setattr(getattr(self.ui, name), key, values[name])
            for name, choices in _CHOICES.items():
                choice = _EARLIER_CHOICES[name][values[name]] if isinstance(values[name], int) else values[name]
                getattr(self.ui, name).currentIndex = list(choices).index(choice) if choice in choices else 0
            for name in _SELECTORS:
                if chosen := node.GetNodeReference(name):
                    getattr(self.ui, name).setCurrentNode(chosen)
        finally:
            self.restoring = False
