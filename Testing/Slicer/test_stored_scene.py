import numpy as np
import pytest
import slicer

from support.host import scene
from temporalbone.imaging.itk import read_volume


@pytest.mark.slow
def test_a_scene_of_the_first_release_opens_measures_and_exports(panel, stored, tmp_path):
    from TemporalBoneSegmentationLib.scene import atlas, views

    slicer.mrmlScene.SetURL(str(stored / "scene" / "scene.mrml"))
    assert slicer.mrmlScene.Connect()
    ear = panel.results.ear
    assert (ear.side, ear.scan.GetName(), panel.ui.sideBox.currentIndex) == ("left", "CT", 1)
    assert "facial nerve" in panel.ui.findingsLabel.text
    np.testing.assert_array_equal(
        scene.labels_of(ear.node).array, read_volume(stored / "result" / "left.seg.nrrd").array
    )
    views.turn_slices(ear, "cochlear")
    atlas.show_atlas(ear)
    table = panel.logic.start_measuring(ear.node).wait()
    rows = {table.GetCellText(n, 0): table.GetCellText(n, 1) for n in range(table.GetNumberOfRows())}
    assert float(rows["incus volume"]) == ear.record.structures["incus"].volume_mm3
    panel.logic.start_exporting(ear.node, "stl", tmp_path / "out").wait()
    assert len(list((tmp_path / "out" / "left").glob("*.stl"))) == 9


@pytest.mark.slow
def test_a_planned_scene_has_its_choices_marks_measurements_and_entry(panel, stored_later):
    slicer.mrmlScene.SetURL(str(stored_later / "scene" / "scene.mrml"))
    assert slicer.mrmlScene.Connect()
    ui, ear = panel.ui, panel.results.ear
    assert ui.formatBox.currentText == "Print for drilling"
    assert ui.processBox.currentText == "resin"
    assert ui.deviceBox.currentText == "Processor"
    assert "good (edited, reviewed)" in ui.findingsLabel.text
    assert "out of date" not in ui.findingsLabel.text
    assert "Your path" in ui.pathLabel.text
    assert "low tegmen" in ui.checklistLabel.text
    assert len(ear.measured) == 12
    entry_mm = ear.record.chosen_entry_mm
    panel.logic.start_rechecking(ear.node).wait()
    assert ear.record.chosen_entry_mm == entry_mm


def test_a_scene_stores_each_choice_by_its_name(panel):
    panel.ui.formatBox.currentIndex = 2
    node = panel.logic.getParameterNode()
    assert node.GetParameter("formatBox") == '"glb"'
    node.SetParameter("formatBox", '"fivrs"')
    node.SetParameter("operationBox", '"one of a later release"')
    panel.settings.restore()
    assert panel.ui.formatBox.currentText == "FIVRS"
    assert panel.ui.operationBox.currentText == "Cochlear implant"
