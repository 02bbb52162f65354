"""In the desktop application: how long each click takes, and the longest that it holds the window.

usage: SLICER=/path/to/Slicer python Testing/support/desktop/launch.py benchmarks/panel.py HEAD_CT
"""

import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import qt
import slicer

from support.desktop import user, views
from TemporalBoneSegmentationLib import dependencies


class Watch:
    """Notes the gaps between the turns of the event loop. Drawing the views is a GPU's work, so it is noted too."""

    def __init__(self) -> None:
        self.drawing_s = 0.0
        self._reset()
        for view in (views.three_d(), *map(views.slice_view, ("Red", "Yellow", "Green"))):
            view.renderWindow().AddObserver("StartEvent", lambda *event: self._draw(-1))
            view.renderWindow().AddObserver("EndEvent", lambda *event: self._draw(1))
        self.timer = qt.QTimer()
        self.timer.connect("timeout()", self._tick)
        self.timer.start(5)

    def _reset(self) -> None:
        self.last_s = time.perf_counter()
        self.drawing_s = self.longest_s = self.longest_with_drawing_s = 0.0

    def _draw(self, sign: int) -> None:
        self.drawing_s += sign * time.perf_counter()

    def _tick(self) -> None:
        now_s = time.perf_counter()
        self.longest_s = max(self.longest_s, now_s - self.last_s - self.drawing_s)
        self.longest_with_drawing_s = max(self.longest_with_drawing_s, now_s - self.last_s)
        self.last_s, self.drawing_s = now_s, 0.0

    @contextmanager
    def timing(self, name: str) -> Iterator[None]:
        user.settle()
        self._reset()
        start_s = self.last_s
        yield
        took_s = time.perf_counter() - start_s
        user.settle()
        print(f"| {name} | {took_s:.1f} | {self.longest_s:.2f} | {self.longest_with_drawing_s:.2f} |", flush=True)


def main(scan: str, folder: Path) -> None:
    dependencies.ensure(lambda question: True)
    panel = user.open_panel()
    ui = panel.ui
    watch = Watch()
    print("| Click | Seconds | Longest hold | With drawing |")

    def press(name: str, button: qt.QAbstractButton) -> None:
        with watch.timing(name):
            button.click()
            user.wait_until(lambda: not panel.logic.busy)

    press("Sample", ui.sampleButton)
    slicer.util.loadVolume(scan)
    press("Segment, starting the child process", ui.segmentButton)
    press("Segment, with the child ready", ui.segmentButton)
    press("Surgical, the first time", ui.surgicalButton)
    press("Show the atlas", ui.atlasBox)
    ui.atlasBox.click()
    with watch.timing("Opening Landmarks"):
        ui.landmarkSection.collapsed = False
    press("Measure", ui.measureButton)
    press("Plan", ui.planButton)
    press("Recheck", ui.recheckButton)
    press("Measure, after Plan", ui.measureButton)
    press("Look along the path", ui.alongButton)
    line = panel.planning.implant.nodes.path
    for name in ("The first step of a drag", "Each further step"):
        with watch.timing(name):
            x, y, z = line.GetNthControlPointPositionVector(0)
            line.SetNthControlPointPosition(0, x, y, z + 0.5)
    line.InvokeEvent(line.PointEndInteractionEvent)
    press("Back to the best path", ui.bestPathButton)
    press("Add bone", ui.boneButton)
    planned = panel.results.node
    with watch.timing("Choosing the other ear"):
        panel.results.choose(next(ear.node for ear in panel.results.ears if ear.side != panel.results.ear.side))
    panel.results.choose(planned)
    planned.GetSegmentation().GetSegment("incus").SetName("anvil")
    with watch.timing("Coming back from an edit"):
        panel.enter()
    with watch.timing("Add the ear as a case"):
        ui.casesEdit.text = str(folder)
        ui.addCaseButton.click()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(sys.argv[1], Path(temporary))
