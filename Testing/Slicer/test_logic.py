import json
import runpy
import sys
import types

import pytest
import slicer
import vtk

from support.command import ROOT
from support.host import scene
from support.manual import snippets
from temporalbone.errors import UserError
from temporalbone.imaging.geometry import affine
from temporalbone.scans.handover import Handover, Receiver


@pytest.mark.slow
def test_blocking_calls_raise_the_cause(logic, ear, volume, tmp_path):
    with pytest.raises(UserError, match="DICOM module"):
        logic.start_exporting(ear, "dicom-seg", tmp_path)
    scene.put_under(volume, affine(None, (4, 0, 0)))
    with pytest.raises(UserError, match="moved since"):
        logic.start_measuring(ear).wait()


@pytest.mark.slow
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


@pytest.mark.slow
def test_the_batch_script_exits_with_a_true_status(sample_file, tmp_path, monkeypatch):
    statuses, script = [], str(ROOT / "TemporalBoneSegmentation" / "Scripts" / "segment_many.py")
    monkeypatch.setattr(slicer.util, "exit", statuses.append)
    for inputs in ([sample_file, tmp_path / "none.nrrd"], [sample_file], []):
        monkeypatch.setattr(sys, "argv", [script, *map(str, inputs), "-o", str(tmp_path / "out")])
        runpy.run_path(script, run_name="__main__")
    assert statuses == [1, 0, 2]
    (report,) = (tmp_path / "out").glob("*/report.json")
    assert list(json.loads(report.read_text())["ears"]) == ["left"]


@pytest.mark.slow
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
    from TemporalBoneSegmentationLib.scene.volumes import scan_of

    assert scan_of(volume).thickness_mm == 0
    (path,) = write_series(tmp_path, sample, keep=[0], SliceThickness="3")
    volume.SetAttribute("DICOM.instanceUIDs", "1.2")
    monkeypatch.setattr(
        slicer, "dicomDatabase", types.SimpleNamespace(fileForInstance={"1.2": path}.get), raising=False
    )
    Handover(scan_of(volume)).save(tmp_path)
    assert Receiver().scan_in(tmp_path).thickness_mm == 3
