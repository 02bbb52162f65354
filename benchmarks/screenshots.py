"""Take the manual's screenshots of the desktop application, on the built-in sample.

usage: SLICER=/path/to/Slicer python Testing/support/desktop/launch.py benchmarks/screenshots.py docs/images
"""

import sys
from pathlib import Path

import slicer
from PIL import Image

from support.desktop.user import click, do, open_panel, reveal, screenshot
from TemporalBoneSegmentationLib import dependencies


def take(path: Path) -> None:
    screenshot(path)
    Image.open(path).convert("RGB").save(path, optimize=True)


def main(output: Path) -> None:
    """As a user clicks through the walk."""
    dependencies.ensure(lambda question: True)
    panel = open_panel(1400, 900)
    slicer.util.setDataProbeVisible(False)
    ui = panel.ui
    click(ui.sampleButton)
    do(panel, ui.segmentButton)
    take(output / "panel.png")
    do(panel, ui.surgicalButton)
    do(panel, ui.openMastoidBox)
    click(ui.poschlButton)
    take(output / "views.png")
    do(panel, ui.planButton)
    click(ui.alongButton)
    reveal(ui.pathLabel)
    take(output / "plan.png")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
