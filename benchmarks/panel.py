"""How long the panel's tasks take, from the click to the nodes, on a cold and on a warm child process.

usage: PYTHONPATH=Testing:TemporalBoneSegmentation python benchmarks/panel.py HEAD_CT
"""

import sys
import tempfile
import time
from pathlib import Path

import slicer
from speed import plain_window, seconds

from support.host import application


def main(scan: str, home: Path) -> None:
    application.start(home)
    from TemporalBoneSegmentation import TemporalBoneSegmentationLogic

    plain = seconds(plain_window)
    print(f"plain window: {plain:.2f} s")
    volume = slicer.modules.volumes.logic().AddArchetypeVolume(scan, "CT", 0)
    logic = TemporalBoneSegmentationLogic()
    start = time.perf_counter()
    ear, _ = logic.segment(volume).values()
    timings = {"Segment, cold": time.perf_counter() - start}
    timings["Segment"] = seconds(lambda: logic.segment(volume))
    timings["Measure"] = seconds(lambda: logic.start_measuring(ear).wait())
    timings["The bone in 3D"] = seconds(lambda: logic.start_drawing_bone(ear).wait())
    logic.close()
    for name, took in timings.items():
        print(f"{name}: {took:.1f} s, {took / plain:.1f} plain windows")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(sys.argv[1], Path(folder))
