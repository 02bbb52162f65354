import os
import signal
from pathlib import Path

import psutil
import pytest
import slicer

from support.host import scene
from support.host.application import click, wait_until
from temporalbone.errors import Cancelled, UserError

pytestmark = pytest.mark.slow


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


@pytest.mark.parametrize(
    ("how", "cause"), [(signal.SIGKILL, "memory runs out"), (signal.SIGSEGV, "crashed (Segmentation fault)")]
)
def test_a_child_that_dies_is_reported_with_the_cause_and_changes_nothing(panel, volume, how, cause):
    before = scene.node_ids()
    click(panel.ui.segmentButton)
    wait_until(lambda: "Starting" in panel.ui.statusLabel.text)
    os.kill(panel.logic.task.pid, how)
    wait_until(lambda: not panel.logic.busy)
    assert cause in panel.ui.statusLabel.text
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


def test_the_scan_is_sent_again_only_when_its_voxels_have_changed(logic, ear, volume):
    def sends_the_voxels():
        task, sent = logic.start_rechecking(ear), []
        task.on_progress = lambda stage, share: sent.append((task.folder / "voxels.npy").exists())
        task.wait()
        return sent[0]

    assert sends_the_voxels()
    assert not sends_the_voxels()
    slicer.util.arrayFromVolume(volume)[5, 5, 5] += 1
    assert sends_the_voxels()


def test_a_child_that_died_while_idle_is_replaced(logic, ear):
    first = logic.start_measuring(ear)
    first.wait()
    os.kill(first.pid, signal.SIGKILL)
    while interpreters():  # With no event loop, as in a script.
        pass
    second = logic.start_measuring(ear)
    assert second.wait().GetNumberOfRows()
    assert second.pid != first.pid


def test_other_endings_are_not_blamed_on_memory_and_quote_no_file():
    from TemporalBoneSegmentationLib.child.endings import cause_of_ending

    last_words = 'Traceback (most recent call last):\n  File "x", line 1\nPermissionError: [Errno 13] Jane Doe.nrrd\n'
    assert cause_of_ending(last_words, has_started=True).startswith("The working process failed with PermissionError.")
    assert "Doe" not in cause_of_ending(last_words, has_started=True)
    assert "as it started" in cause_of_ending("", has_started=False)


def test_a_cancel_while_the_answer_is_being_read_leaves_the_scene_as_it_was(logic, volume):
    before = scene.node_ids()
    task = logic.start_segmenting(volume)
    while not list(task.folder.glob("result/plain-*")):
        assert task.running
        slicer.app.processEvents()
    logic.cancel()
    with pytest.raises(Cancelled):
        task.wait()
    assert scene.node_ids() == before
