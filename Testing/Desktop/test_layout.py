"""The panel on a laptop's screen."""

import pytest
import slicer

from support.desktop import user
from support.desktop.user import click, is_in_sight, reveal, wait_until


@pytest.fixture
def small_window():
    user.open_panel(1280, 720)
    yield
    user.open_panel()


def test_no_text_is_cut_off_the_width_stays_and_progress_is_always_in_sight(small_window, panel, ui):
    dock = slicer.util.findChild(slicer.util.mainWindow(), "PanelDockWidget")
    widths = {dock.width}

    def is_idle():
        widths.add(dock.width)
        return not panel.logic.busy

    click(ui.sampleButton)
    ui.volumeSelector.currentNode().SetName("A scan with a name that is far too long for any panel " * 3)
    for button in (ui.segmentButton, ui.planButton, ui.measureButton):
        click(button)
        for scrolled_to in (ui.trainButton, ui.volumeSelector):
            ui.scrollArea.ensureWidgetVisible(scrolled_to)
            slicer.app.processEvents()
            assert not panel.logic.busy or all(map(is_in_sight, (ui.progressBar, ui.cancelButton, ui.statusLabel)))
        wait_until(is_idle)

    for control in (ui.recheckButton, ui.placeButton, ui.wheelsButton, ui.trainButton):
        reveal(control)
        widths.add(dock.width)
    assert len(widths) == 1
    assert ui.sections.width <= ui.scrollArea.viewport().width
    for label in slicer.util.findChildren(ui.sections, className="QLabel"):
        if label.visible and label.wordWrap:
            assert label.height >= label.heightForWidth(label.width), label.name

    click(ui.trainButton)
    ui.scrollArea.ensureWidgetVisible(ui.volumeSelector)
    user.settle()
    assert "Choose the folder" in ui.trainLabel.text
    assert is_in_sight(ui.trainLabel)
