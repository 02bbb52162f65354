import os
import signal
from pathlib import Path

import psutil
import pytest
import slicer

from support.host import scene
from support.host.application import click, wait_until
from temporalbone.errors import UserError


def interpreters():
    """The launchers and workers of this Slicer that are still running."""
    every = psutil.process_iter(["cmdline"])
    return [
        each for each in every if any(word.startswith(slicer.app.temporaryPath) for word in each.info["cmdline"] or ())
    ]


@pytest.mark.parametrize("how", ["cancel", "at once", "close the scene", "quit"])
def test_the_interpreter_itself_is_ended(panel, volume, how):
    before = scene.node_ids()
    click(panel.ui.segmentButton)
    if how == "at once":  # The interpreter runs, but the panel has not heard its ID.
        while len(interpreters()) < 2:
            pass
    else:
        wait_until(lambda: "Starting" in panel.ui.statusLabel.text)
        os.kill(panel.logic.task.pid, signal.SIGSTOP)  # So it cannot end by itself.
    endings = {"close the scene": slicer.mrmlScene.Clear, "quit": lambda: slicer.app.emit("aboutToQuit()")}
    endings.get(how, panel.ui.cancelButton.click)()
    wait_until(lambda: not interpreters())
    assert "Stopped" in panel.ui.statusLabel.text
    assert panel.ui.segmentButton.enabled
    assert scene.node_ids() <= before


def test_a_killed_child_is_reported_and_changes_nothing(panel, volume):
    before = scene.node_ids()
    click(panel.ui.segmentButton)
    wait_until(lambda: panel.logic.task.pid)
    os.kill(panel.logic.task.pid, signal.SIGKILL)
    wait_until(lambda: not panel.logic.busy)
    assert "ended unexpectedly" in panel.ui.statusLabel.text
    assert scene.node_ids() == before


def test_one_child_serves_task_after_task_until_it_is_idle(logic, ear, tmp_path, monkeypatch):
    refused = logic.start_opening(tmp_path, ear.GetNodeReference("TemporalBoneScan"))
    with pytest.raises(UserError, match=r"no report\.json"):
        refused.wait()
    monkeypatch.chdir(tmp_path)
    reports = []
    measuring = logic.start_measuring(ear)
    measuring.on_success = lambda table: reports.append(logic.start_report(ear, Path("report.html")).wait())
    measuring.wait()
    assert reports[0].is_file()
    assert logic.task.pid == measuring.pid == refused.pid
    assert interpreters()

    logic.idle_s = 0.01
    logic.start_measuring(ear).wait()
    wait_until(lambda: not interpreters())
    assert not list(Path(slicer.app.temporaryPath).glob("mailbox-*"))


def test_a_child_that_died_while_idle_is_replaced(logic, ear):
    first = logic.start_measuring(ear)
    first.wait()
    os.kill(first.pid, signal.SIGKILL)
    while interpreters():  # With no event loop, as in a script.
        pass
    second = logic.start_measuring(ear)
    assert second.wait().GetNumberOfRows()
    assert second.pid != first.pid
