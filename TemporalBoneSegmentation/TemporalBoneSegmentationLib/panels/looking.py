"""The buttons that turn the views to the chosen ear, its bone in 3D, and its departures' outlines."""

from functools import partial
from typing import Any

from ..logic.segmentation import TemporalBoneSegmentationLogic
from ..scene import views
from ..scene.bone_node import BoneNode
from .activity import Activity
from .results import ResultPanel

_PERCENT_OPAQUE = {"whole": 25, "opened": 100}


class ViewPanel:
    def __init__(self, ui: Any, logic: TemporalBoneSegmentationLogic, activity: Activity, results: ResultPanel) -> None:
        self.ui = ui
        self.logic = logic
        self.activity = activity
        self.results = results
        self.bone = BoneNode()
        self._surfaces = dict[Any, dict[str, Any]]()
        """By the ear's node."""
        self._percent_opaque = dict(_PERCENT_OPAQUE)
        ui.boneSlider.value = self._percent_opaque[self._kind]
        results.on_shown.append(lambda ear, out_of_date: self._show_bone())
        ui.surgicalButton.connect("clicked()", lambda: self._look("surgical"))
        ui.lateralButton.connect("clicked()", lambda: self._look("lateral"))
        ui.openMastoidBox.connect("clicked(bool)", lambda opened: self._open_or_close())
        ui.boneSlider.connect("valueChanged(int)", self._fade)
        ui.departuresButton.connect(
            "clicked()",
            lambda: activity.run(
                lambda: logic.start_outlining_departures(results.node), lambda node: results.refresh()
            ),
        )
        ui.axialButton.connect("clicked()", lambda: results.on_ear(views.turn_back))
        ui.poschlButton.connect("clicked()", lambda: results.on_ear(partial(views.turn_slices, name="Pöschl")))
        ui.stenversButton.connect("clicked()", lambda: results.on_ear(partial(views.turn_slices, name="Stenvers")))
        ui.cochlearButton.connect("clicked()", lambda: results.on_ear(partial(views.turn_slices, name="cochlear")))

    @property
    def _kind(self) -> str:
        return "opened" if self.ui.openMastoidBox.checked else "whole"

    def _look(self, view: str) -> None:
        self.results.on_ear(partial(views.look, view=view))
        self._draw_bone()

    def _open_or_close(self) -> None:
        self.ui.boneSlider.value = self._percent_opaque[self._kind]
        self._draw_bone()

    def _fade(self, percent: int) -> None:
        if percent != self._percent_opaque[self._kind]:
            self._percent_opaque[self._kind] = percent
            self._draw_bone()

    def _draw_bone(self) -> None:
        """The child process makes an ear's surfaces, when they are first wanted."""
        ear = self.results.ear
        if ear is None or ear.scan is None or ear.node in self._surfaces or self.logic.busy:
            return self._show_bone()

        def keep(surfaces: dict[str, Any]) -> None:
            self._surfaces[ear.node] = surfaces
            self._show_bone()

        self.activity.run(lambda: self.logic.start_drawing_bone(ear.node), keep)

    def _show_bone(self) -> None:
        nodes = [ear.node for ear in self.results.ears]
        self._surfaces = {node: each for node, each in self._surfaces.items() if node in nodes}
        if (ear := self.results.ear) and ear.node in self._surfaces:
            self.bone.show(ear, self._surfaces[ear.node][self._kind], self._percent_opaque[self._kind] / 100)
        else:
            self.bone.hide()
            if self.ui.openMastoidBox.checked and not self.logic.busy:  # It was ticked for another ear.
                self.ui.openMastoidBox.checked = False
                self.ui.boneSlider.value = self._percent_opaque[self._kind]
