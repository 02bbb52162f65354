"""Editing an ear, saving it back, walking through a batch, and training on what was corrected."""

import csv
import json
import shutil

import numpy as np
import slicer

from support.desktop import views
from support.desktop.user import answering, choose, click, do, drag, settle, wait_until
from temporalbone.imaging.itk import write_volume
from temporalbone.simulation.sample_scan import sample_scan


def cut_the_nerve(panel):
    """With the Segment Editor's own eraser, across the mastoid segment."""
    ear = panel.results.ear
    surface = ear.node.GetClosedSurfaceInternalRepresentation("facial_nerve")
    points_mm = np.array([surface.GetPoint(n) for n in range(0, surface.GetNumberOfPoints(), 20)])
    level_mm = ear.landmark_ras_mm("oval window")[2] - 7
    place_mm = points_mm[np.abs(points_mm[:, 2] - level_mm) < 0.5].mean(0)
    click(panel.ui.editButton)
    editor = slicer.util.getModuleWidget("SegmentEditor").editor
    editor.setCurrentSegmentID("facial_nerve")
    click(slicer.util.findChild(editor, "Erase"))
    editor.activeEffect().setCommonParameter("BrushSphere", 1)
    editor.activeEffect().setCommonParameter("BrushDiameterIsRelative", 0)
    editor.activeEffect().setCommonParameter("BrushAbsoluteDiameter", 5)
    red = views.slice_view("Red")
    red.mrmlSliceNode().JumpSliceByCentering(*place_mm.tolist())
    settle()
    middle = views.pixel_of(red, place_mm)
    list(drag(red, [middle - 3, middle, middle + 3]))
    editor.setActiveEffect(None)
    slicer.util.selectModule("TemporalBoneSegmentation")
    settle()


def test_an_erased_nerve_is_out_of_date_and_then_flagged_and_takes_its_measurements_away(panel, ui, sample):
    assert panel.results.ear.record.structures["facial nerve"].status == "good"
    do(panel, ui.measureButton)
    cut_the_nerve(panel)
    assert "out of date" in ui.findingsLabel.text
    assert views.shown_nodes("vtkMRMLMarkupsNode") == []
    do(panel, ui.recheckButton)
    assert "out of date" not in ui.findingsLabel.text
    assert panel.results.ear.record.structures["facial nerve"].status == "check"


def test_a_result_is_opened_corrected_and_saved_back(panel, ui, head_file, head_result, tmp_path):
    folder = shutil.copytree(head_result, tmp_path / "Ergebnis für Müller")
    slicer.util.loadVolume(str(head_file))
    with answering(folder):
        do(panel, ui.openButton)
    assert ui.earBox.count == 2, ui.statusLabel.text
    choose(ui.earBox, "Right")
    cut_the_nerve(panel)
    do(panel, ui.saveButton)
    ears = json.loads((folder / "report.json").read_text())["ears"]
    assert [name for name, edited in ears["right"]["edited"].items() if edited] == ["facial nerve"]
    assert not any(ears["left"]["edited"].values())

    ours = panel.results.node
    theirs = slicer.util.loadSegmentation(str(folder / "right.seg.nrrd"))
    assert theirs.GetSegmentation().GetSegmentIDs() == ours.GetSegmentation().GetSegmentIDs()
    np.testing.assert_allclose(*(node.GetSegmentCenterRAS("stapes") for node in (ours, theirs)), atol=0.2)


def test_a_batch_is_walked_and_its_summary_follows_a_mark(panel, ui, tmp_path):
    for side in ("left", "right"):
        write_volume(sample_scan(side), tmp_path / f"{side}.nrrd")
    assert panel.logic.start_batch(sorted(tmp_path.glob("*.nrrd")), tmp_path / "batch").wait() == 0
    with answering(tmp_path / "batch"):
        do(panel, ui.openButton)
    assert ui.batchLabel.text.startswith("1 of 2"), ui.statusLabel.text
    first = panel.results.ear.side
    do(panel, ui.markButton)
    do(panel, ui.measureButton)
    do(panel, ui.nextButton)
    assert ui.batchLabel.text.startswith("2 of 2")
    assert panel.results.ear.side != first
    assert ui.batchLabel.text.endswith(panel.results.ear.side)
    assert len(slicer.util.getNodesByClass("vtkMRMLSegmentationNode")) == 1
    assert slicer.util.getNodesByClass("vtkMRMLMarkupsNode") == []
    with (tmp_path / "batch" / "summary.csv").open(encoding="utf-8-sig") as file:
        assert [row["side"] for row in csv.DictReader(file) if row["reviewed"] == "yes"] == [first]
    do(panel, ui.previousButton)
    assert "(reviewed)" in ui.findingsLabel.text


def test_a_reviewed_ear_trains_a_model_that_is_stopped_resumed_and_used(panel, ui, sample, tmp_path):
    do(panel, ui.markButton)
    for button, name in ((ui.casesButton, "cases"), (ui.outputButton, "model")):
        (tmp_path / name).mkdir()
        with answering(tmp_path / name):
            click(button)
    ui.stepsBox.value = 8
    click(ui.addCaseButton)
    training = panel.training_logic
    click(ui.trainButton)
    wait_until(lambda: ui.curvesLabel.visible or not training.busy)
    click(ui.stopButton)
    wait_until(lambda: not training.busy)
    assert ui.trainButton.text == "Resume", ui.trainLabel.text
    click(ui.trainButton)
    wait_until(lambda: not training.busy)
    click(ui.useModelButton)
    do(panel, ui.segmentButton)
    assert ui.earBox.count == 2, ui.statusLabel.text
    assert panel.results.ear.report.weights_sha256 != panel.results.ears[0].report.weights_sha256
