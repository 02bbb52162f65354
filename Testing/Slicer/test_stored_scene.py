import numpy as np
import slicer

from support.host import scene
from temporalbone.imaging.itk import read_volume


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
    assert float(rows["incus volume"]) == ear.entry["structures"]["incus"]["volume_mm3"]
    panel.logic.start_exporting(ear.node, "stl", tmp_path / "out").wait()
    assert len(list((tmp_path / "out" / "left").glob("*.stl"))) == 9
