"""All that is shown belongs to the chosen scan and ear."""

import shutil

import numpy as np
import pytest
import slicer
from hypothesis import given

from support.ears import mirrored, result_of
from support.host import pythonqt, scene
from support.host.application import click, wait_until
from support.volumes import turns
from temporalbone.results.folder import write_result


@pytest.fixture(scope="module")
def two_eared_folder(plain_ear, tmp_path_factory):
    folder = tmp_path_factory.mktemp("two ears")
    write_result(result_of(plain_ear, mirrored(plain_ear)), folder, page=False)
    return folder


@pytest.fixture
def ears(two_eared_folder, volume, panel):
    """Only the left one lies in the scan. It is chosen."""
    nodes = scene.add_result(two_eared_folder, volume)
    panel.results.choose(nodes["left"])
    return nodes


def shown(class_name):
    return [node for node in slicer.util.getNodesByClass(class_name) if node.GetDisplayVisibility()]


def pick(box, words):
    box.currentIndex = index = next(n for n in range(box.count) if words in box.itemText(n))
    pythonqt.unwrap(box).activated.emit(index)


def composite(name):
    return slicer.mrmlScene.GetSingletonNode(name, "vtkMRMLSliceCompositeNode")


def test_another_scan_shows_none_of_this_ones_ears(ears, volume, panel):
    ui = panel.ui
    assert [ui.earBox.itemText(n) for n in range(ui.earBox.count)] == ["Left ear of CT", "Right ear of CT"]
    other = slicer.util.addVolumeFromArray(np.zeros((20, 20, 20), np.int16), name="other")
    composite("Green").SetBackgroundVolumeID(other.GetID())
    views = [slicer.mrmlScene.GetSingletonNode(name, "vtkMRMLSliceNode").GetID() for name in ("Red", "Green")]
    for display in map(ears["left"].GetNthDisplayNode, (0, 1)):
        assert [display.IsDisplayableInView(view) for view in views] == [True, False]

    composite("Red").SetBackgroundVolumeID(other.GetID())
    assert shown("vtkMRMLSegmentationNode") == []
    assert not ears["left"].GetNthDisplayNode(1).GetVisibility()
    assert not ui.resultSection.visible

    ui.volumeSelector.setCurrentNode(volume)
    assert shown("vtkMRMLSegmentationNode") == [ears["left"]]
    assert ears["left"].GetDisplayNode().IsDisplayableInView(views[1])


@pytest.mark.slow
@pytest.mark.parametrize("side", ["left", "right"])
@pytest.mark.parametrize("stored_by_0_4_2", [False, True])
def test_a_scene_opens_on_the_ear_that_it_was_saved_on(ears, volume, panel, tmp_path, side, stored_by_0_4_2):
    pick(panel.ui.earBox, side.capitalize())
    if stored_by_0_4_2:  # It recorded no choice, and hid the other ear in 3D alone.
        volume.RemoveNodeReferenceIDs("TemporalBoneChosenEar")
        for name, node in ears.items():
            node.SetDisplayVisibility(True)
            node.GetDisplayNode().SetVisibility3D(name == side)
    assert slicer.mrmlScene.WriteToMRB(str(tmp_path / "scene.mrb"))
    slicer.mrmlScene.Clear()
    assert slicer.mrmlScene.ReadFromMRB(str(tmp_path / "scene.mrb"))
    assert panel.ui.earBox.currentText == f"{side.capitalize()} ear of CT"
    assert panel.ui.resultSection.text == f"Result: {side} ear"
    assert shown("vtkMRMLSegmentationNode") == [panel.results.node]


@pytest.mark.slow
def test_measurements_and_bone_leave_with_their_ear_and_one_line_has_a_label(ears, panel):
    ui = panel.ui
    view = slicer.mrmlScene.AddNewNodeByClass("vtkMRMLTableViewNode")
    ui.exportSection.collapsed = False
    for button in (ui.measureButton, ui.boneButton):
        click(button)
        wait_until(lambda: not panel.logic.busy)
    lines, table = shown("vtkMRMLMarkupsNode"), view.GetTableNode()
    assert table.GetColumnName(0) == "Left ear"
    assert len(lines) > 8
    assert not any(line.GetDisplayNode().GetPropertiesLabelVisibility() for line in lines)
    pick(ui.lineBox, "cochlear A")
    (line,) = shown("vtkMRMLMarkupsNode")
    assert line.GetDisplayNode().GetPropertiesLabelVisibility()
    assert line.GetPropertiesLabelText() == f" {line.GetLineLengthWorld():.1f} mm"
    red = slicer.util.arrayFromVTKMatrix(slicer.mrmlScene.GetSingletonNode("Red", "vtkMRMLSliceNode").GetSliceToRAS())
    np.testing.assert_allclose(
        (slicer.util.arrayFromMarkupsControlPoints(line) - red[:3, 3]) @ red[:3, 2], 0, atol=0.01
    )

    pick(ui.earBox, "Right")
    assert shown("vtkMRMLSegmentationNode") == [ears["right"]]
    assert shown("vtkMRMLMarkupsNode") == []
    assert view.GetTableNode() is None
    pick(ui.earBox, "Left")
    assert shown("vtkMRMLMarkupsNode") == lines
    assert len(shown("vtkMRMLSegmentationNode")) == 2

    scene.erase_half(ears["left"], "facial_nerve")
    assert shown("vtkMRMLMarkupsNode") == []
    assert "before an edit" in table.GetName()


@pytest.mark.slow
def test_a_line_that_is_unlocked_and_moved_shows_its_own_length(ears, panel):
    panel.logic.start_measuring(ears["left"]).wait()
    panel.enter()
    line = slicer.util.getNode("left facial nerve to cochlea")
    assert "under" in line.GetPropertiesLabelText()
    line.SetLocked(False)
    slicer.util.updateMarkupsControlPointsFromArray(line, np.array([[0, 0, 0], [0, 3, 4.0]]))
    assert float(line.GetPropertiesLabelText().removesuffix("mm")) == 5


def test_ears_that_a_script_adds_are_listed_and_only_one_is_shown(two_eared_folder, volume, panel, tmp_path):
    scene.add_result(shutil.copytree(two_eared_folder, tmp_path / "result"), volume)
    wait_until(lambda: panel.ui.earBox.count == 2)
    assert shown("vtkMRMLSegmentationNode") == [panel.results.node]


def test_no_letter_stands_behind_the_ear_and_each_structure_has_one_display_on_slices(ears):
    assert not slicer.mrmlScene.GetFirstNodeByClass("vtkMRMLViewNode").GetAxisLabelsVisible()
    displays = [ears["left"].GetNthDisplayNode(n) for n in (0, 1)]
    for name in ears["left"].GetSegmentation().GetSegmentIDs():
        on_slices = [
            each.GetSegmentVisibility(name)
            and (each.GetSegmentVisibility2DFill(name) or each.GetSegmentVisibility2DOutline(name))
            for each in displays
        ]
        assert on_slices.count(True) == 1, name


def test_no_turned_slice_is_mirrored(ears, panel):
    ui = panel.ui
    for side in ("Left", "Right"):
        pick(ui.earBox, side)
        for button in (ui.poschlButton, ui.stenversButton, ui.cochlearButton):
            click(button)
            for name in ("Red", "Yellow", "Green"):
                node = slicer.mrmlScene.GetSingletonNode(name, "vtkMRMLSliceNode")
                right, up = slicer.util.arrayFromVTKMatrix(node.GetSliceToRAS())[:3, :2].T
                assert right[0] < 0, (side, button.text, name)
                assert up[1 if name == "Green" else 2] > 0.5, (side, button.text, name)


@given(turns)
def test_any_plane_is_pictured_as_the_most_similar_of_slicers_own(turn):
    from TemporalBoneSegmentationLib.scene.slices import picture_axes

    first, second, normal = turn.T
    right, up = picture_axes(-2 * first, second)
    away = np.cross(up, right)
    assert abs(away @ normal) == pytest.approx(1)
    assert right[0] < 0.35, "the patient's right is never plainly on the right"
    if abs(normal[2]) > 0.75:
        assert away[2] > 0, "an axial slice is seen from the feet"
    elif abs(normal[1]) > 0.9:
        assert away[1] < 0, "a coronal one from the front"
    elif abs(normal[0]) > 0.95:
        assert away[0] > 0, "a sagittal one from the left"


def test_progress_and_messages_do_not_scroll_with_the_sections(panel):
    scrolled = pythonqt.unwrap(panel.ui.scrollArea)
    for name in ("progressBar", "cancelButton", "statusLabel", "trainBar", "stopButton", "trainLabel"):
        assert not scrolled.isAncestorOf(pythonqt.unwrap(getattr(panel.ui, name))), name
    assert scrolled.isAncestorOf(pythonqt.unwrap(panel.ui.findingsLabel))
