import shutil

import pytest
import slicer

from support.host import scene
from support.host.application import click, wait_until
from support.results import erase, rows_of, write_variant
from temporalbone.imaging.geometry import affine, rotation
from temporalbone.imaging.itk import read_volume
from temporalbone.results.folder import read_report
from temporalbone.structures import FACIAL_NERVE, STAPES

pytestmark = pytest.mark.slow


def do(panel, button):
    panel.ui.reviewSection.collapsed = False
    click(button)
    wait_until(lambda: not panel.logic.busy)


def test_a_batch_is_opened_corrected_marked_and_left_and_its_summary_follows(panel, batch, dialogs, sample, tmp_path):
    ui, dialogs.folder = panel.ui, batch.output
    first, second = sorted(
        row["case"] for row in batch.run(*(write_variant(sample, tmp_path / f"{n}.nrrd", n) for n in range(2)))
    )
    untouched = (batch.output / second / "left.seg.nrrd").read_bytes()
    do(panel, ui.openButton)
    assert ui.batchLabel.text == f"1 of 2: {first}, left", ui.statusLabel.text
    assert ">good<" in ui.findingsLabel.text

    scene.erase_half(panel.results.node, "facial_nerve")
    assert "out of date" in ui.findingsLabel.text
    assert ">good" not in ui.findingsLabel.text
    corrected = scene.labels_of(panel.results.node)
    ui.reviewBox.currentIndex = 2
    do(panel, ui.markButton)
    assert "good (edited, reviewed)" in ui.findingsLabel.text
    assert "out of date" not in ui.findingsLabel.text

    do(panel, ui.nextButton)
    assert ui.batchLabel.text == f"2 of 2: {second}, left", ui.statusLabel.text
    assert [len(slicer.util.getNodesByClass(f"vtkMRML{kind}Node")) for kind in ("Segmentation", "ScalarVolume")] == [
        1,
        1,
    ]
    row = next(row for row in rows_of(batch.output) if row["case"] == first)
    assert (row["edited"], row["reviewed"], row["facial_nerve_reviewed"]) == ("facial nerve", "partly", "yes")
    assert float(row["facial_nerve_length_mm"]) < 20
    saved = read_volume(batch.output / first / "left.seg.nrrd")
    assert (saved.array == FACIAL_NERVE.label).sum() == (corrected.array == FACIAL_NERVE.label).sum()

    do(panel, ui.previousButton)
    assert "good (edited, reviewed)" in ui.findingsLabel.text
    assert (batch.output / second / "left.seg.nrrd").read_bytes() == untouched


def test_a_result_opens_as_it_was_edited_and_is_saved_back_only_with_consent(
    panel, volume, dialogs, result_folder, tmp_path
):
    ui = panel.ui
    dialogs.folder = folder = shutil.copytree(result_folder, tmp_path / "result")
    erase(folder / "left.seg.nrrd", STAPES, 1.0)
    do(panel, ui.openButton)
    assert "removed by the user" in ui.findingsLabel.text, ui.statusLabel.text

    node = panel.results.node
    node.GetSegmentation().GetSegment("malleus").SetName("renamed")
    panel.enter()
    assert "out of date" not in ui.findingsLabel.text
    node.GetSegmentation().RemoveSegment("incus")
    assert "out of date" in ui.findingsLabel.text
    erase(folder / "left.seg.nrrd", FACIAL_NERVE)
    elsewhere = (folder / "left.seg.nrrd").read_bytes()
    do(panel, ui.saveButton)
    assert "changed since it was opened" in dialogs.asked[0]
    assert (folder / "left.seg.nrrd").read_bytes() == elsewhere
    dialogs.agree = True
    do(panel, ui.saveButton)
    edited = read_report(folder).ears["left"].edited
    assert [name for name, changed in edited.items() if changed] == ["incus", "stapes"], ui.statusLabel.text


def test_a_mark_outlasts_a_transform_and_a_saved_scene_but_not_an_edit(ear, volume, panel, tmp_path):
    ui = panel.ui
    turn = scene.put_under(volume, affine(rotation((0, 10, 70)), (5, 6, 7)))
    ear.SetAndObserveTransformNodeID(turn.GetID())
    do(panel, ui.markButton)
    assert (ui.findingsLabel.text.count("(reviewed)"), ui.saveButton.visible) == (8, False), ui.statusLabel.text
    assert slicer.mrmlScene.WriteToMRB(str(tmp_path / "scene.mrb"))
    slicer.mrmlScene.Clear()
    assert slicer.mrmlScene.ReadFromMRB(str(tmp_path / "scene.mrb"))
    assert ui.findingsLabel.text.count("(reviewed)") == 8

    scene.erase_half(panel.results.node, "incus")
    panel.logic.start_report(panel.results.node, tmp_path / "report.html").wait()
    page = (tmp_path / "report.html").read_text("utf-8")
    assert (page.count("(reviewed)"), page.count("(edited)")) == (7, 1)
    panel.enter()
    assert "out of date" in ui.findingsLabel.text
    do(panel, ui.recheckButton)
    assert ui.findingsLabel.text.count("(reviewed)") == 7
