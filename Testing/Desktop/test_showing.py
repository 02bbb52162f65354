"""All that is shown belongs to the chosen scan and ear, and is the right way round."""

import re

import numpy as np
import pytest
import slicer

from support.desktop import views
from support.desktop.user import act, choose, click, click_at, click_link, do, reveal, settle

SLICES = ("Red", "Yellow", "Green")


def shown_ears():
    return [node.GetName() for node in views.shown_nodes("vtkMRMLSegmentationNode")]


def assert_on(panel, side):
    ear = panel.results.ear
    window_mm = ear.landmark_ras_mm("oval window")
    assert ear.side == side
    assert panel.ui.resultSection.text == f"Result: {side} ear"
    assert shown_ears() == [ear.node.GetName()]
    assert np.linalg.norm(views.slice_to_ras("Red")[:3, 3] - window_mm) < 15
    assert np.linalg.norm(views.three_d().cameraNode().GetFocalPoint() - window_mm) < 15


def test_the_samples_outlines_are_not_drawn_on_the_next_scan(panel, ui, sample, head_file):
    assert ui.earBox.currentText == "Left ear of Simulated left ear"
    place_mm = panel.results.ear.landmark_ras_mm("vestibule").tolist()
    head = slicer.util.loadVolume(str(head_file))
    for name in SLICES:
        views.slice_view(name).mrmlSliceNode().JumpSliceByCentering(*place_mm)
    settle()
    assert [views.coloured_share(views.slice_view(name)) for name in SLICES] == [0, 0, 0]
    assert not ui.resultSection.visible

    choose(ui.volumeSelector, sample.GetName())
    assert_on(panel, "left")
    slicer.app.layoutManager().sliceWidget("Green").mrmlSliceCompositeNode().SetBackgroundVolumeID(head.GetID())
    settle()
    assert views.coloured_share(views.slice_view("Green")) == 0
    assert views.coloured_share(views.slice_view("Red")) > 0.01


def test_a_reopened_scene_has_its_ct_ear_and_settings(panel, ui, head, tmp_path):
    for side in ("right", "left"):
        choose(ui.earBox, side.capitalize())
        choose(ui.sideBox, side.capitalize())
        assert slicer.util.saveScene(str(tmp_path / f"{side}.mrb"), {})
        slicer.mrmlScene.Clear()
        assert not ui.resultSection.visible
        slicer.util.loadScene(str(tmp_path / f"{side}.mrb"))
        settle()
        assert ui.volumeSelector.currentNode().GetName() == "Head"
        assert ui.sideBox.currentText.lower().startswith(side)
        assert ui.earBox.count == 2
        assert "out of date" not in ui.findingsLabel.text
        assert_on(panel, side)


def test_measurements_are_made_once_labelled_singly_and_leave_with_their_ear(panel, ui, head):
    do(panel, ui.measureButton)
    count = len(slicer.util.getNodesByClass("vtkMRMLMarkupsNode"))
    do(panel, ui.measureButton)
    (table,) = slicer.util.getNodesByClass("vtkMRMLTableNode")
    lines = views.shown_nodes("vtkMRMLMarkupsNode")
    assert len(lines) == count > 8
    assert table.GetColumnName(0) == "Left ear"
    assert slicer.app.layoutManager().tableWidget(0).visible
    assert not any(line.GetDisplayNode().GetPropertiesLabelVisibility() for line in lines)

    choose(ui.lineBox, "cochlear A")
    (line,) = views.shown_nodes("vtkMRMLMarkupsNode")
    assert line.GetDisplayNode().GetPropertiesLabelVisibility()
    assert re.fullmatch(r" \d+\.\d mm", line.GetPropertiesLabelText())

    click(ui.poschlButton)
    choose(ui.earBox, "Right")
    assert_on(panel, "right")
    assert views.shown_nodes("vtkMRMLMarkupsNode") == []
    assert not slicer.app.layoutManager().tableWidget(0).visible
    assert views.slice_view("Red").mrmlSliceNode().GetOrientation() == "Axial"


def test_the_nerve_and_the_sinus_show_in_the_opened_mastoid(panel, ui, head):
    def nerve_pixels():
        red, green, blue = views.pixels(views.three_d())
        return ((red > blue + 90) & (green > blue + 90)).sum()

    do(panel, ui.surgicalButton)
    through_faint_bone = nerve_pixels()
    reveal(ui.boneSlider)
    for _ in range(10):
        click_at(ui.boneSlider, ui.boneSlider.width - 3, ui.boneSlider.height / 2)
        settle()
    assert ui.boneSlider.value == 100
    assert nerve_pixels() < 0.3 * through_faint_bone
    do(panel, ui.openMastoidBox)
    assert nerve_pixels() > 0.5 * through_faint_bone
    view = views.three_d().mrmlViewNode()
    assert not view.GetAxisLabelsVisible()
    choose(ui.earBox, "Right")
    assert not ui.openMastoidBox.checked, "the other ear's bone is not drawn yet"


def test_a_name_leads_to_its_place_and_no_turned_slice_is_mirrored(panel, ui, head):
    address = re.search(r"<a href='([^']*)'>malleus", ui.findingsLabel.text)[1]
    click_link(ui.findingsLabel, address)
    place_mm = np.multiply(panel.results.ear.record.structures["malleus"].place_lps_mm, (-1, -1, 1))
    np.testing.assert_allclose(views.slice_to_ras("Red")[:3, 3], place_mm, atol=0.3)

    for side in ("Left", "Right"):
        choose(ui.earBox, side)
        for button in (ui.poschlButton, ui.stenversButton, ui.cochlearButton):
            click(button)
            for name in SLICES:
                right, up = views.slice_to_ras(name)[:3, :2].T
                assert right[0] < 0, (side, button.text, name)
                assert up[1 if name == "Green" else 2] > 0.5, (side, button.text, name)
    click(ui.axialButton)
    planes = [views.slice_view(name).mrmlSliceNode().GetOrientation() for name in SLICES]
    assert planes == ["Axial", "Sagittal", "Coronal"]


@pytest.mark.parametrize("structure", ["inner ear", "malleus"])
def test_the_data_probe_names_a_structure_once(panel, sample, structure):
    place_mm = np.multiply(panel.results.ear.record.structures[structure].place_lps_mm, (-1, -1, 1))
    red = views.slice_view("Red")
    red.mrmlSliceNode().JumpSliceByCentering(*map(float, place_mm))
    settle()
    middle = red.mapToGlobal(red.rect.center())
    for nudge in (1, 0):
        act("move", middle.x() + nudge, middle.y())
        settle()
    assert slicer.modules.DataProbeInstance.infoWidget.displayableManagerInfo.text.count(structure) == 1


def test_a_diseased_ear_leads_with_its_findings_and_outlines_its_departures(panel, ui, head_file):
    slicer.util.loadVolume(str(head_file.parents[1] / "chronic-ear" / "left.nrrd"))
    do(panel, ui.segmentButton)
    text = ui.findingsLabel.text
    assert text.index("attic soft tissue: yes") < text.index("Limits of this scan") < text.index("<table")
    click_link(ui.findingsLabel, re.search(r"<a href='([^']*)'><b[^>]*>attic soft tissue", text)[1])
    before = views.coloured_share(views.slice_view("Red"))
    do(panel, ui.departuresButton)
    assert shown_ears() == [panel.results.node.GetName(), f"{panel.results.node.GetName()} departures"]
    assert views.coloured_share(views.slice_view("Red")) > before
