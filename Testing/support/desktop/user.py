"""What a person does in the window. Every click and key comes from the system, as theirs would."""

import json
import os
import subprocess
import time
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import qt
import slicer


@cache
def _hands():
    command = [json.loads(os.environ["DESKTOP_JOB"])["python"], "-I", Path(__file__).with_name("hands.py")]
    environment = slicer.util.startupEnvironment()
    return subprocess.Popen(command, env=environment, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def act(*action):
    print(json.dumps(action), file=_hands().stdin, flush=True)
    assert _hands().stdout.readline(), "the process that works the mouse has ended"


def wait_until(condition, limit_s=600):
    """Keep the event loop running. The limit only stops a hang."""
    deadline = time.monotonic() + limit_s
    while not condition():
        assert time.monotonic() < deadline
        slicer.app.processEvents()
        time.sleep(0.005)


def settle():
    """Let the events that are on their way arrive, and the layouts and views follow."""
    for _ in range(15):
        slicer.app.processEvents()
        time.sleep(0.01)


def open_panel(width=1500, height=950):
    qt.QApplication.setAttribute(qt.Qt.AA_DontUseNativeDialogs)
    window = slicer.util.mainWindow()
    window.showNormal()
    window.setGeometry(0, 30, width, height)
    window.activateWindow()
    slicer.util.selectModule("TemporalBoneSegmentation")
    settle()
    return slicer.util.getModuleWidget("TemporalBoneSegmentation")


def ancestors(widget):
    while widget := widget.parentWidget():
        yield widget


def click_at(widget, x, y):
    place = widget.mapToGlobal(qt.QPoint(round(x), round(y)))
    act("move", place.x(), place.y())
    act("press")
    act("release")


def reveal(widget, y=None):
    """Open the section that holds a widget, and scroll to it."""
    settle()  # A message that has just appeared may still move it.
    for section in ancestors(widget):
        if section.inherits("ctkCollapsibleButton") and section.collapsed:
            reveal(section, 10)
            click_at(section, 60, 10)
            wait_until(lambda section=section: not section.collapsed, 20)
            settle()
    for area in ancestors(widget):
        if area.inherits("QScrollArea"):
            place = widget.mapTo(area.widget(), qt.QPoint(0, widget.height // 2 if y is None else y))
            area.ensureVisible(0, place.y(), 0, 60)
    settle()


def is_in_sight(widget):
    return widget.visible and widget.visibleRegion().boundingRect() == widget.rect


def click(button):
    """Returns when the button's slots have run."""
    wait_until(lambda: button.enabled)
    reveal(button)
    assert is_in_sight(button)
    clicked = []

    def note():
        clicked.append(True)

    button.connect("clicked()", note)
    click_at(button, min(button.width / 2, 30), button.height / 2)
    wait_until(lambda: clicked)
    button.disconnect("clicked()", note)


def do(panel, button):
    """Click, and wait for the work that it starts."""
    click(button)
    wait_until(lambda: not panel.logic.busy)
    settle()


def choose(box, words):
    """The first entry of a list that holds these words."""
    if box.inherits("qMRMLNodeComboBox"):
        box = slicer.util.findChildren(box, className="ctkComboBox")[0]
    index = next(n for n in range(box.count) if words in box.itemText(n))
    reveal(box)
    click_at(box, box.width / 2, box.height / 2)
    entries = box.view()
    wait_until(lambda: entries.visible, 20)
    time.sleep(0.5)  # Qt ignores a release that comes within the time of a double click.
    entry = box.model().index(index, 0, box.rootModelIndex())
    entries.scrollTo(entry)
    settle()
    place = entries.visualRect(entry).center()
    click_at(entries.viewport(), place.x(), place.y())
    wait_until(lambda: not entries.visible, 20)
    settle()


def click_link(label, address):
    document = qt.QTextDocument()
    document.setDefaultFont(label.font)
    document.setDocumentMargin(0)
    document.setHtml(label.text)
    document.setTextWidth(label.width)
    places = ((x, y) for y in range(0, label.height, 3) for x in range(0, label.width, 8))
    x, y = next(place for place in places if document.documentLayout().anchorAt(qt.QPointF(*place)) == address)
    reveal(label, y)
    click_at(label, x + 4, y + 5)
    settle()


def drag(widget, places):
    """Through places in the widget's own pixels. Yields at each, with the button still down."""
    start, *rest = (widget.mapToGlobal(qt.QPoint(round(x), round(y))) for x, y in places)
    for nudge in (1, 0):  # A view finds what is under the pointer only as it moves.
        act("move", start.x() + nudge, start.y())
        settle()
    act("press")
    try:
        settle()
        for place in rest:
            act("move", place.x(), place.y())
            settle()
            yield
    finally:
        act("release")
        settle()


@contextmanager
def answering(*answers):
    """Answer the dialogs that open, in turn: a path for a file dialog, or the name of a button. Gives their texts."""
    waiting, texts, answered = list(answers), [], []

    def answer():
        dialog = qt.QApplication.activeModalWidget()
        if dialog is None or not dialog.visible:
            answered.clear()
        elif waiting and dialog not in answered:
            answered.append(dialog)
            given = waiting.pop(0)
            if isinstance(given, Path):
                texts.append(dialog.windowTitle)
                field = slicer.util.findChild(dialog, "fileNameEdit")
                field.text = str(given)
                click_at(field, field.width - 10, field.height / 2)
                act("tap", "enter")
            else:
                texts.append(dialog.text)
                button = dialog.button(getattr(qt.QMessageBox, given))
                click_at(button, button.width / 2, button.height / 2)

    timer = qt.QTimer()
    timer.connect("timeout()", answer)
    timer.start(500)
    try:
        yield texts
    finally:
        timer.stop()
    assert not waiting, "a dialog did not open"


def screenshot(path):
    slicer.util.forceRenderAllViews()
    settle()
    assert slicer.util.mainWindow().grab().save(str(path))
