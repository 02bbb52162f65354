import json
import runpy
import sys
import types

import numpy as np
import pytest
import slicer
import vtk
from vtk.util import numpy_support

from support.command import ROOT
from support.host import scene
from support.manual import snippets
from support.volumes import centre_mm, least_dice
from temporalbone.errors import UserError
from temporalbone.imaging.geometry import affine, apply, rotation
from temporalbone.imaging.resampling import inside, resample
from temporalbone.options import Options
from temporalbone.scans.scan import Scan

FLIP = np.diag([-1.0, -1, 1, 1])


def test_a_mirroring_parent_transform_gives_the_other_side(logic, volume, result):
    motion = affine(rotation((10, 0, 20)) * (-1, 1, 1), (5, 6, 7))
    parent = scene.put_under(volume, motion)
    ears = logic.segment(volume)
    assert list(ears) == ["right"]
    assert (
        least_dice(scene.labels_of(ears["right"]), result.ears["left"].labels.moved(FLIP @ motion @ FLIP), (2, 3, 4, 7))
        > 0.9
    )
    assert (volume.GetParentTransformNode(), ears["right"].GetParentTransformNode()) == (parent, None)
    tag = vtk.reference("")
    ears["right"].GetSegmentation().GetSegment("malleus").GetTag("TerminologyEntry", tag)
    assert "SCT^24028007^Right" in str(tag)


def test_a_tilt_correcting_grid_transform_is_hardened_whole(logic, volume, sample, result):
    from TemporalBoneSegmentationLib.volumes import scan_of

    shear = affine([[1, 0, 0], [0, 1, 0.3], [0, 0, 1]], (0, 9, 0))
    field, grid = vtk.vtkImageData(), slicer.vtkOrientedGridTransform()
    field.SetDimensions(2, 2, 2)
    field.SetOrigin(-200, -200, -200)
    field.SetSpacing(400, 400, 400)
    corners = np.array([field.GetPoint(n) for n in range(8)])
    field.GetPointData().SetScalars(numpy_support.numpy_to_vtk(apply(shear, corners) - corners, deep=True))
    grid.SetDisplacementGridData(field)
    scene.put_under(volume, np.eye(4)).SetAndObserveTransformToParent(grid)

    hardened, wanted = scan_of(volume), sample.moved(FLIP @ shear @ FLIP)
    assert inside(hardened.volume.grid, wanted.grid).all()
    middle = (slice(3, -3),) * 3
    assert np.abs(resample(hardened.volume, wanted.grid).array - wanted.array)[middle].mean() < 40
    np.testing.assert_allclose(hardened.gaps_mm, 0.6, atol=1e-3)

    shear[1, 2] = 0.08  # Little enough for the sheared sample to be an ear still.
    field.GetPointData().SetScalars(numpy_support.numpy_to_vtk(apply(shear, corners) - corners, deep=True))
    labels = scene.labels_of(logic.segment(volume, Options(side="left"))["left"])
    np.testing.assert_allclose(
        centre_mm(labels, 4), apply(FLIP @ shear @ FLIP, centre_mm(result.ears["left"].labels, 4)), atol=0.3
    )


def test_blocking_calls_raise_the_cause(logic, ear, volume, tmp_path):
    with pytest.raises(UserError, match="DICOM module"):
        logic.start_exporting(ear, "dicom-seg", tmp_path)
    scene.put_under(volume, affine(None, (4, 0, 0)))
    with pytest.raises(UserError, match="moved since"):
        logic.start_measuring(ear).wait()


def test_dicom_seg_refers_to_the_series_in_slicers_database(logic, ear, volume, sample, tmp_path, monkeypatch):
    import pydicom

    from support.dicom import write_series

    files = {pydicom.dcmread(path).SOPInstanceUID: str(path) for path in write_series(tmp_path / "dicom", sample)}
    volume.SetAttribute("DICOM.instanceUIDs", " ".join(files))
    monkeypatch.setattr(slicer, "dicomDatabase", types.SimpleNamespace(fileForInstance=files.get), raising=False)
    logic.start_exporting(ear, "dicom-seg", tmp_path / "out").wait()
    (series,) = pydicom.dcmread(tmp_path / "out" / "left" / "left.dcm").ReferencedSeriesSequence
    assert {item.ReferencedSOPInstanceUID for item in series.ReferencedInstanceSequence} <= files.keys()


def test_every_segments_terminology_is_in_the_list_that_is_loaded(ear):
    from TemporalBoneSegmentationLib import startup

    startup.register()
    terminologies = slicer.modules.terminologies.logic()
    for n in range(8):
        tag, entry, found = vtk.reference(""), slicer.vtkSlicerTerminologyEntry(), slicer.vtkSlicerTerminologyType()
        ear.GetSegmentation().GetNthSegment(n).GetTag("TerminologyEntry", tag)
        assert terminologies.DeserializeTerminologyEntry(str(tag), entry)
        names = [
            terminologies.GetNthTypeInTerminologyCategory(
                entry.GetTerminologyContextName(), entry.GetCategoryObject(), k, found
            )
            and found.GetCodeValue()
            for k in range(9)
        ]
        assert entry.GetTypeObject().GetCodeValue() in names


def test_the_batch_script_exits_with_a_true_status(sample_file, tmp_path, monkeypatch):
    statuses, script = [], str(ROOT / "TemporalBoneSegmentation" / "Scripts" / "segment_many.py")
    monkeypatch.setattr(slicer.util, "exit", statuses.append)
    for inputs in ([sample_file, tmp_path / "none.nrrd"], [sample_file], []):
        monkeypatch.setattr(sys, "argv", [script, *map(str, inputs), "-o", str(tmp_path / "out")])
        runpy.run_path(script, run_name="__main__")
    assert statuses == [1, 0, 2]
    (report,) = (tmp_path / "out").glob("*/report.json")
    assert list(json.loads(report.read_text())["ears"]) == ["left"]


def test_the_manuals_script_runs(volume, tmp_path, capsys):
    (example,) = snippets(ROOT / "docs" / "slicer.md", "python")
    names = {"volumeNode": volume}
    exec(example.replace("/data/prints", str(tmp_path)), names)
    names["task"].wait()
    names["logic"].close()
    assert capsys.readouterr().out.splitlines()[-1] == "done"
    assert (tmp_path / "left" / "left_malleus.stl").is_file()


def test_a_volume_from_the_dicom_database_has_its_slices_thickness(volume, sample, tmp_path, monkeypatch):
    from support.dicom import write_series
    from TemporalBoneSegmentationLib.volumes import scan_of

    assert scan_of(volume).thickness_mm == 0
    (path,) = write_series(tmp_path, sample, keep=[0], SliceThickness="3")
    volume.SetAttribute("DICOM.instanceUIDs", "1.2")
    monkeypatch.setattr(
        slicer, "dicomDatabase", types.SimpleNamespace(fileForInstance={"1.2": path}.get), raising=False
    )
    scan_of(volume).save(tmp_path / "scan.npz")
    assert Scan.load(tmp_path / "scan.npz").thickness_mm == 3
