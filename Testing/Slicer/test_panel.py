import json

import numpy as np
import pytest
import slicer

from support.ears import mirrored, result_of
from support.host import application, pictures, scene
from support.host.application import click, wait_until
from support.volumes import least_dice
from temporalbone.imaging.geometry import MIRROR
from temporalbone.results.folder import write_result
from temporalbone.structures import CORE_STRUCTURES


def finish(panel):
    wait_until(lambda: not panel.logic.busy)


def test_one_click_puts_eight_segments_on_the_right_voxels(panel, volume, segmented):
    assert not panel.ui.resultSection.visible
    click(panel.ui.segmentButton)
    assert panel.ui.cancelButton.visible
    wait_until(lambda: "Running the network" in panel.ui.statusLabel.text)
    assert 0 < panel.ui.progressBar.value < 100
    finish(panel)

    (node,) = slicer.util.getNodesByClass("vtkMRMLSegmentationNode")
    segments = [node.GetSegmentation().GetNthSegment(n) for n in range(8)]
    assert [(s.GetName(), s.GetColor()) for s in segments] == [(s.name, s.colour) for s in CORE_STRUCTURES]
    assert all(s.GetRepresentation("Closed surface").GetNumberOfCells() for s in segments)
    labels = scene.labels_of(node)
    np.testing.assert_allclose(labels.grid.spacing_mm, 0.154)
    assert least_dice(labels, segmented.ears["left"].labels) > 0.995
    assert node.GetStorageNode() is None
    assert "No right ear" in panel.ui.findingsLabel.text
    assert "Not found: cochlear ossification" in panel.ui.findingsLabel.text.split("<table")[0]
    assert "chorda tympani" in panel.ui.limitsLabel.text
    centre = slicer.util.arrayFromVTKMatrix(slicer.util.getNodesByClass("vtkMRMLSliceNode")[0].GetSliceToRAS())[:3, 3]
    np.testing.assert_allclose(
        centre * (-1, -1, 1), segmented.ears["left"].record.landmarks_lps_mm["oval window"], atol=0.1
    )
    assert volume.GetDisplayNode().GetWindow() == 3600


@pytest.mark.slow
def test_running_again_keeps_an_edited_result(ear, panel):
    scene.erase_half(ear, "facial_nerve")
    edited = scene.labels_of(ear).array
    click(panel.ui.segmentButton)
    finish(panel)
    assert len(slicer.util.getNodesByClass("vtkMRMLSegmentationNode")) == panel.ui.earBox.count == 2
    np.testing.assert_array_equal(scene.labels_of(ear).array, edited)


@pytest.mark.slow
def test_a_refusal_gives_its_cause_and_offers_landmarks(panel):
    click(panel.ui.segmentButton)
    assert "Choose a CT" in panel.ui.statusLabel.text
    slicer.util.addVolumeFromArray(np.full((40, 40, 40), -1000, np.int16))
    before = scene.node_ids()
    click(panel.ui.segmentButton)
    finish(panel)
    assert "No ear was found" in panel.ui.statusLabel.text
    assert not panel.ui.landmarkSection.collapsed
    assert scene.node_ids() == before


def test_placed_landmarks_start_the_registration(panel, volume, segmented):
    panel.ui.landmarkSection.collapsed, wanted = False, segmented.ears["left"]
    for index in (0, 6, 8, 5):
        panel.ui.landmarkBox.currentIndex = index
        click(panel.ui.placeButton)
        points = panel.ui.landmarkSelector.currentNode()
        assert slicer.app.applicationLogic().GetSelectionNode().GetActivePlaceNodeID() == points.GetID()
        if index != 5:  # That one stays unplaced, at the origin.
            place = np.multiply(wanted.record.landmarks_lps_mm[panel.ui.landmarkBox.currentText], (-1, -1, 1)) + 0.3
            points.SetNthControlPointPosition(points.GetControlPointPlacementStartIndex(), place.tolist())
    assert "landmarks" in panel.ui.segmentButton.text
    click(panel.ui.segmentButton)
    finish(panel)
    assert "landmarks mark one ear" in panel.ui.findingsLabel.text
    assert least_dice(scene.labels_of(panel.results.node), wanted.labels, (2, 3, 7)) > 0.95


def test_a_scene_keeps_its_settings_results_and_fine_grid(ear, panel, tmp_path):
    ui, before, text = panel.ui, scene.labels_of(ear), panel.ui.findingsLabel.text
    ui.sideBox.currentIndex, ui.overlapBox.value, ui.islandsBox.checked, ui.casesEdit.text = (
        1,
        20,
        False,
        '/a;b:"é" %3B',
    )
    panel.models.choose(str(tmp_path / "my model"))
    ui.reviewSection.collapsed = False
    click(ui.atlasBox)
    assert slicer.mrmlScene.WriteToMRB(str(tmp_path / "scene.mrb"))
    slicer.mrmlScene.Clear()
    assert (ui.sideBox.currentIndex, ui.resultSection.visible, panel.models.chosen) == (0, False, "bundled")
    assert slicer.mrmlScene.ReadFromMRB(str(tmp_path / "scene.mrb"))
    assert (ui.sideBox.currentIndex, ui.overlapBox.value, ui.islandsBox.checked) == (1, 20, False)
    assert (ui.casesEdit.text, panel.models.chosen) == ('/a;b:"é" %3B', str(tmp_path / "my model"))
    assert (ui.volumeSelector.currentNode().GetName(), ui.findingsLabel.text) == ("CT", text)
    assert panel.results.ear.scan is ui.volumeSelector.currentNode()
    after = scene.labels_of(panel.results.node)
    np.testing.assert_array_equal(after.array, before.array)
    np.testing.assert_allclose(after.index_to_mm, before.index_to_mm, atol=1e-4)


@pytest.mark.slow
@pytest.mark.parametrize("side", ["left", "right"])
def test_the_views_are_right_for_each_side(panel, sample, result, tmp_path, side):
    from TemporalBoneSegmentationLib.scene import volumes

    write_result(result_of(mirrored(result.ears["left"].ear)) if side == "right" else result, tmp_path, page=False)
    scene.add_result(tmp_path, volumes.add_volume(sample.moved(MIRROR) if side == "right" else sample, "CT"))
    panel.enter()
    lateral = np.array([1 if side == "right" else -1, 0, 0])
    camera = slicer.mrmlScene.GetFirstNodeByClass("vtkMRMLCameraNode").GetCamera()
    for button, up in ((panel.ui.surgicalButton, (0, 1, 0)), (panel.ui.lateralButton, (0, 0, 1))):
        click(button)
        assert -lateral @ camera.GetDirectionOfProjection() > 0.9
        assert np.dot(up, camera.GetViewUp()) > 0.9
        finish(panel)
    assert panel.looking.bone.node.GetDisplayVisibility()
    picture = pictures.three_d(200).astype(int)
    carotid, nerve = (
        np.argwhere(mask)[:, 1].mean()
        for mask in (picture[..., 0] > picture[..., 1] + 50, (picture[..., 1] > picture[..., 2] + 50))
    )
    assert (carotid > nerve) == (side == "right")  # The carotid lies in front, which is to the right for a right ear.

    red, normals = slicer.mrmlScene.GetSingletonNode("Red", "vtkMRMLSliceNode"), []
    for button in (panel.ui.poschlButton, panel.ui.stenversButton, panel.ui.cochlearButton):
        click(button)
        normals.append(slicer.util.arrayFromVTKMatrix(red.GetSliceToRAS())[:3, 2])
    petrous_axis = np.array([-lateral[0], 1, 0]) / 2**0.5
    assert abs(normals[0] @ petrous_axis) > 0.95
    assert abs(normals[1] @ petrous_axis) < 0.3
    marks = panel.results.ear
    modiolus = marks.landmark_ras_mm("cochlear apex") - marks.landmark_ras_mm("cochlea centre")
    assert abs(normals[2] @ modiolus) > 0.99 * np.linalg.norm(modiolus)
    click(panel.ui.axialButton)
    planes = [node.GetOrientation() for node in slicer.util.getNodesByClass("vtkMRMLSliceNode")]
    assert planes == ["Axial", "Sagittal", "Coronal"]


def test_the_atlas_lies_over_the_scan(ear, volume, panel, sample):
    from temporalbone.imaging.resampling import resample
    from TemporalBoneSegmentationLib.scene.volumes import scan_of

    before, panel.ui.reviewSection.collapsed = scene.node_ids(), False
    click(panel.ui.atlasBox)
    atlas = slicer.mrmlScene.GetNodeByID(
        slicer.util.getNodesByClass("vtkMRMLSliceCompositeNode")[0].GetForegroundVolumeID()
    )
    assert np.corrcoef(resample(scan_of(atlas).volume, sample.grid).array.ravel(), sample.array.ravel())[0, 1] > 0.97
    assert panel.ui.volumeSelector.currentNode() is volume
    click(panel.ui.atlasBox)
    assert scene.node_ids() == before


@pytest.mark.slow
def test_exports_follow_the_users_edits_and_ask_before_replacing(ear, panel, dialogs, tmp_path, result):
    segmentation, panel.ui.exportSection.collapsed, dialogs.folder = ear.GetSegmentation(), False, tmp_path
    segmentation.GetSegment("malleus").SetName("incus")
    segmentation.SetSegmentIndex("malleus", 0)
    segmentation.RemoveSegment("stapes")
    scene.erase_half(ear, "facial_nerve")
    click(panel.ui.exportButton)
    finish(panel)
    flags, before = json.loads((tmp_path / "left" / "left_stl.json").read_text()), result.ears["left"].structures
    assert "left_stapes.stl" not in flags["files"]
    assert flags["structures"]["malleus"]["volume_mm3"] == before["malleus"].volume_mm3
    assert flags["structures"]["facial nerve"]["volume_mm3"] == pytest.approx(
        before["facial nerve"].volume_mm3 / 2, 0.01
    )
    (tmp_path / "left" / "left_bone.stl").write_text("mine")
    click(panel.ui.exportButton)
    finish(panel)
    assert "Replace it?" in dialogs.asked[0]
    assert (tmp_path / "left" / "left_bone.stl").read_text() == "mine"


def test_a_print_is_asked_for_with_its_process_and_scale(ear, panel, dialogs, tmp_path, monkeypatch):
    ui = panel.ui
    ui.exportSection.collapsed, dialogs.folder = False, tmp_path
    assert not ui.processBox.enabled
    ui.formatBox.currentIndex = ui.formatBox.findText("Print for drilling")
    assert ui.processBox.enabled
    asked = []
    start = panel.logic.start_exporting
    monkeypatch.setattr(panel.logic, "start_exporting", lambda *given: asked.append(given[3:]) or start(*given))
    ui.processBox.currentIndex, ui.scaleBox.value = 1, 9
    click(ui.exportButton)
    assert (asked, panel.logic.busy) == ([(9, False, "resin")], False)


@pytest.mark.slow
def test_measurements_bone_and_the_report(ear, panel, dialogs, tmp_path, result):
    panel.ui.exportSection.collapsed, dialogs.folder = False, tmp_path / "report.html"
    panel.ui.labelEdit.text = "Bone <7>"
    for button in (panel.ui.measureButton, panel.ui.boneButton, panel.ui.reportButton):
        click(button)
        finish(panel)
    (table,), wanted = slicer.util.getNodesByClass("vtkMRMLTableNode"), result.ears["left"].measurements["cochlear A"]
    values = {table.GetCellText(n, 0): table.GetCellText(n, 1) for n in range(table.GetNumberOfRows())}
    assert float(values["cochlear A"]) == pytest.approx(wanted.value_mm, abs=0.02)
    ends = slicer.util.arrayFromMarkupsControlPoints(slicer.util.getNode("left cochlear A"))
    np.testing.assert_allclose(ends * (-1, -1, 1), wanted.points_lps_mm, atol=0.03)
    bone = scene.labels_of(slicer.util.getNode(f"{ear.GetName()} bone"))
    assert 5000 < bone.array.sum() * bone.grid.voxel_mm3 < 60000
    assert (
        slicer.util.getNode(f"{ear.GetName()} bone").GetClosedSurfaceInternalRepresentation("bone").GetNumberOfCells()
    )
    assert all(
        words in (tmp_path / "report.html").read_text("utf-8")
        for words in ("Left ear", "No right ear", "Bone &lt;7&gt;")
    )


@pytest.mark.slow
def test_measuring_again_replaces_the_lines_but_not_one_that_was_unlocked(ear, logic):
    hierarchy = slicer.mrmlScene.GetSubjectHierarchyNode()

    def counts():
        nodes = (slicer.util.getNodesByClass(f"vtkMRML{kind}Node") for kind in ("Markups", "MarkupsDisplay", "Table"))
        return [*map(len, nodes), hierarchy.GetNumberOfItems()]

    logic.start_measuring(ear).wait()
    first = counts()
    logic.start_measuring(ear).wait()
    assert counts() == first
    (mine := slicer.util.getNode("left cochlear A")).SetLocked(False)
    logic.start_measuring(ear).wait()
    assert slicer.mrmlScene.IsNodePresent(mine)
    assert counts()[0] == first[0] + 1


@pytest.mark.slow
def test_a_missing_model_is_downloaded_only_with_consent(panel, volume, dialogs, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    panel.ui.modelBox.currentIndex = 1
    click(panel.ui.segmentButton)
    finish(panel)
    assert "no licence" in dialogs.asked[0]
    assert "not on this computer" in panel.ui.statusLabel.text
    assert not list(tmp_path.iterdir())


@pytest.mark.slow
def test_training_on_the_open_case_stops_resumes_and_is_used(ear, panel, dialogs, tmp_path):
    ui, logic = panel.ui, panel.training_logic
    scene.erase_half(ear, "malleus")
    ui.trainSection.collapsed, ui.stepsBox.value = False, 8
    ui.casesEdit.text, ui.outputEdit.text = str(tmp_path / "cases"), str(tmp_path / "model")
    click(ui.addCaseButton)
    click(ui.addCaseButton)
    assert "Replace it?" in dialogs.asked[0]
    assert sorted(path.name for path in (tmp_path / "cases").iterdir()) == [
        f"subject-001-left.{end}" for end in ("mrk.json", "nrrd", "report.json", "seg.nrrd")
    ]
    click(ui.trainButton)
    wait_until(lambda: ui.curvesLabel.visible or not logic.busy)
    click(ui.stopButton)
    wait_until(lambda: not logic.busy)
    assert 0 < len(logic.history(tmp_path / "model")) < 8, ui.trainLabel.text
    assert ui.trainButton.text == "Resume"
    click(ui.trainButton)
    wait_until(lambda: not logic.busy)
    assert [update["step"] for update in logic.history(tmp_path / "model")] == list(range(1, 9))
    assert ui.notesLabel.text.startswith("Used:\n  subject-001-left: malleus\n")
    assert ui.trainButton.text == "Train further"
    click(ui.useModelButton)
    assert (tmp_path / "model" / "weights.safetensors").exists()
    assert panel.models.chosen == str(tmp_path / "model")


def test_a_reopened_panel_lists_the_scenes_ears(ear, panel):
    second = application.open_panel(type(panel))
    assert second.results.node is ear
    slicer.mrmlScene.RemoveNode(ear)
    assert not second.ui.resultSection.visible
    application.close_panel(second)
