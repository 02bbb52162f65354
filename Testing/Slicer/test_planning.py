import re

import numpy as np
import pytest
import slicer

from support.copies import EngineCopy
from support.host import pythonqt, scene
from support.host.application import click, wait_until
from support.made_up.operation import MADE_UP
from temporalbone.imaging.geometry import RAS_TO_LPS, affine, apply, rotation
from temporalbone.imaging.resampling import resample
from temporalbone.operations.table import OPERATIONS
from temporalbone.results.folder import write_result

pytestmark = pytest.mark.slow


def do(panel, button):
    panel.ui.planSection.collapsed = panel.ui.reviewSection.collapsed = False
    click(button)
    wait_until(lambda: not panel.logic.busy)


def entry_of(panel):
    return panel.results.ear.record.to_json()


def shown_clearance(panel, name):
    return float(re.search(rf"<td>{name}</td>.*?(-?\d+\.\d\d)", panel.ui.pathLabel.text)[1])


@pytest.fixture
def planned(planned_result, volume, tmp_path):
    write_result(planned_result, tmp_path / "planned", page=False)
    return scene.add_result(tmp_path / "planned", volume)["left"]


def test_plan_adds_to_the_corrected_ear_and_an_edit_takes_the_plan_away(ear, panel, capfd):
    from TemporalBoneSegmentationLib.scene import corrections

    ui = panel.ui
    assert (ui.planSection.visible, ui.planDetails.visible) == (True, False)
    scene.erase_half(ear, "sigmoid_sinus")
    ear.CreateClosedSurfaceRepresentation()
    before = scene.labels_of(ear)
    do(panel, ui.planButton)
    assert ui.planDetails.visible, ui.statusLabel.text
    assert "vtkMRMLSegmentation" not in capfd.readouterr().err
    after = resample(scene.labels_of(ear), before.grid, "nearest", "zeros").array
    np.testing.assert_array_equal(after[before.array > 0], before.array[before.array > 0])
    assert np.unique(after).tolist() == list(range(14))
    assert ear.GetSegmentation().GetNumberOfLayers() == 1
    assert ear.GetSegmentation().GetSegment("malleus").GetRepresentation("Closed surface").GetNumberOfCells()
    assert ear.GetSegmentation().GetSegment("chorda_tympani").GetRepresentation("Closed surface").GetNumberOfCells()
    assert [name for name, changed in entry_of(panel)["edited"].items() if changed] == ["sigmoid sinus"]
    assert not corrections.state_of(panel.results.ear).out_of_date
    assert panel.planning.implant.nodes.path.GetDisplayVisibility()

    scene.erase_half(ear, "chorda_tympani")
    assert (ui.planDetails.visible, "out of date" in ui.planLabel.text) == (False, True)
    assert not panel.planning.implant.nodes.path.GetDisplayVisibility()


def test_a_click_goes_to_a_finding_an_array_is_shown_and_the_camera_looks_along_the_path(planned, volume, panel):
    ui, turn = panel.ui, affine(rotation((0, 10, 70)), (5, 6, 7))
    planned.SetAndObserveTransformNodeID(scene.put_under(volume, turn).GetID())
    panel.enter()
    entry, to_world = entry_of(panel), turn @ RAS_TO_LPS
    pythonqt.unwrap(ui.checklistLabel).linkActivated.emit(
        re.search(r"href='([^']+)'>low tegmen", ui.checklistLabel.text)[1]
    )
    red = slicer.mrmlScene.GetSingletonNode("Red", "vtkMRMLSliceNode")
    centre = slicer.util.arrayFromVTKMatrix(red.GetSliceToRAS())[:3, 3]
    np.testing.assert_allclose(centre, apply(to_world, entry["findings"]["low tegmen"]["place_lps_mm"]), atol=0.01)

    ui.arrayBox.currentIndex = 2
    pythonqt.unwrap(ui.arrayBox).activated.emit(2)
    tip = slicer.util.arrayFromMarkupsControlPoints(panel.planning.implant.nodes.array, world=True)[0]
    np.testing.assert_allclose(
        tip, apply(to_world, entry["implant"]["arrays"]["FLEX28"]["contacts"][0]["lps_mm"]), atol=0.01
    )
    assert "FLEX28" in ui.sectionLabel.text

    do(panel, ui.alongButton)
    ends = apply(to_world, [entry["implant"]["path"][f"{end}_lps_mm"] for end in ("entry", "target")])
    camera = slicer.mrmlScene.GetFirstNodeByClass("vtkMRMLCameraNode").GetCamera()
    np.testing.assert_allclose(
        camera.GetDirectionOfProjection(), np.diff(ends, axis=0)[0] / np.linalg.norm(np.diff(ends, axis=0)), atol=0.001
    )
    to_slice = np.linalg.inv(slicer.util.arrayFromVTKMatrix(red.GetSliceToRAS()))
    np.testing.assert_allclose(apply(to_slice, ends)[:, 2], 0, atol=0.01)
    assert (np.abs(apply(to_slice, ends)[:, :2]) < np.divide(red.GetFieldOfView()[:2], 2)).all()
    window = slicer.util.arrayFromMarkupsControlPoints(panel.planning.implant.nodes.window, world=True)
    np.testing.assert_allclose(window, ends[1:], atol=0.01)


def test_the_entry_stays_on_the_cortex_however_deep_the_mouse_puts_it(planned, volume, panel):
    turn = scene.put_under(volume, affine(rotation((0, 10, 70)), (5, 6, 7)))
    planned.SetAndObserveTransformNodeID(turn.GetID())
    panel.enter()
    line = panel.planning.implant.nodes.path
    entry_mm, window_mm = slicer.util.arrayFromMarkupsControlPoints(line)
    best = shown_clearance(panel, "facial nerve")
    assert line.GetDisplayNode().GetSnapMode() == line.GetDisplayNode().SnapModeUnconstrained
    for share in (0.1, 2):
        line.SetNthControlPointPosition(0, *(window_mm + share * (entry_mm - window_mm)))
        np.testing.assert_allclose(line.GetNthControlPointPositionVector(0), entry_mm, atol=0.2)
        assert shown_clearance(panel, "facial nerve") == pytest.approx(best, abs=0.02)


def test_a_dragged_entry_changes_the_clearances_and_outlasts_a_saved_scene(planned, panel, tmp_path):
    ui, line = panel.ui, panel.planning.implant.nodes.path
    best = shown_clearance(panel, "facial nerve")
    line.SetNthControlPointPosition(0, *np.add(line.GetNthControlPointPositionVector(0), (0, -4, 0)))
    line.InvokeEvent(line.PointEndInteractionEvent)
    dragged = shown_clearance(panel, "facial nerve")
    assert (dragged < best - 0.4, "feasible" in ui.pathLabel.text) == (True, False)

    assert slicer.mrmlScene.WriteToMRB(str(tmp_path / "scene.mrb"))
    slicer.mrmlScene.Clear()
    assert slicer.mrmlScene.ReadFromMRB(str(tmp_path / "scene.mrb"))
    assert len(slicer.util.getNodesByClass("vtkMRMLMarkupsLineNode")) == 1
    do(panel, ui.planButton)
    assert "Your path for a 1.8 mm drill is not feasible" in ui.pathLabel.text, ui.statusLabel.text
    assert shown_clearance(panel, "facial nerve") == pytest.approx(dragged, abs=0.02)
    do(panel, ui.bestPathButton)
    assert shown_clearance(panel, "facial nerve") == pytest.approx(best, abs=0.02)


def test_an_operation_that_is_added_to_the_table_is_offered_planned_and_shown(ear, request, tmp_path, monkeypatch):
    from TemporalBoneSegmentationLib.child import process

    later = EngineCopy(tmp_path / "later")
    later.add_the_made_up_operation()
    monkeypatch.setattr(process, "_SCRIPTS", later.scripts)
    monkeypatch.setitem(OPERATIONS, MADE_UP.name, MADE_UP)
    panel = request.getfixturevalue("panel")
    ui = panel.ui
    ui.operationBox.currentIndex = ui.operationBox.findText("Middle fossa")
    do(panel, ui.planButton)
    assert "The dura &lt;rises&gt; to" in ui.sectionLabel.text, ui.statusLabel.text
    assert "low tegmen" in ui.checklistLabel.text
    assert "jugular" not in ui.checklistLabel.text
    assert not ui.alongButton.visible
    assert ear.GetSegmentation().GetSegmentIDs()[8:] == ("dura",)
