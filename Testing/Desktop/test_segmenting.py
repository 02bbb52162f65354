"""From loading a scan to its ears."""

import subprocess
import sys

import numpy as np
import slicer

from support.desktop import views
from support.desktop.user import answering, choose, click, click_at, do, settle, wait_until
from support.dicom import write_series
from temporalbone.simulation.sample_scan import sample_scan


def has_ended(pid):
    if sys.platform == "win32":
        return str(pid) not in subprocess.check_output(["tasklist", "/NH", "/FI", f"PID eq {pid}"], text=True)
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True).stdout
    return state.strip()[:1] in ("", "Z")


def test_cancel_leaves_no_process_and_the_next_run_puts_each_ear_on_its_side(panel, ui, head_file):
    click(ui.sampleButton)
    head = slicer.util.loadVolume(str(head_file))
    assert ui.volumeSelector.currentNode() is head
    click(ui.segmentButton)
    wait_until(lambda: "Preparing" not in ui.statusLabel.text)
    click(ui.cancelButton)
    assert "Stopped" in ui.statusLabel.text
    wait_until(lambda: has_ended(panel.logic.task.pid), 30)

    do(panel, ui.segmentButton)
    ears = {ear.side: ear for ear in panel.results.ears}
    left_mm, right_mm = (ears[side].landmark_ras_mm("oval window") for side in ("left", "right"))
    assert left_mm[0] < right_mm[0] - 50  # RAS grows towards the patient's right.
    assert ui.earBox.currentText.startswith(panel.results.ear.side.capitalize())
    assert views.coloured_share(views.slice_view("Red")) > 0.01


def test_a_series_from_the_dicom_database_is_segmented_and_exported_as_dicom_seg(panel, ui, tmp_path):
    import pydicom
    from DICOMLib import DICOMUtils

    write_series(tmp_path / "dicom", sample_scan("left"))
    with DICOMUtils.TemporaryDICOMDatabase(str(tmp_path / "database")) as database:
        DICOMUtils.importDicom(str(tmp_path / "dicom"), database)
        DICOMUtils.loadPatientByUID(database.patients()[0])
        do(panel, ui.segmentButton)
        choose(ui.formatBox, "DICOM SEG")
        (tmp_path / "out").mkdir()
        with answering(tmp_path / "out"):
            do(panel, ui.exportButton)
    assert len(pydicom.dcmread(tmp_path / "out" / "left" / "left.dcm").SegmentSequence) == 8


def test_landmarks_that_are_placed_with_the_mouse_start_the_registration(panel, ui, sample):
    found = panel.results.ear
    red = views.slice_view("Red")
    for name in ("cochlear apex", "top of superior canal", "stylomastoid foramen", "top of malleus head"):
        place_mm = found.landmark_ras_mm(name)
        red.mrmlSliceNode().JumpSliceByOffsetting(*place_mm.tolist())
        choose(ui.landmarkBox, name)
        click(ui.placeButton)
        settle()
        click_at(red, *views.pixel_of(red, place_mm))
        settle()
    assert ui.landmarkSelector.currentNode().GetNumberOfDefinedControlPoints() == 4
    do(panel, ui.segmentButton)
    assert "landmarks mark one ear" in ui.findingsLabel.text, ui.statusLabel.text
    assert panel.results.ear != found
    windows_mm = [ear.landmark_ras_mm("oval window") for ear in (found, panel.results.ear)]
    np.testing.assert_allclose(*windows_mm, atol=0.3)


def test_the_self_test_draws_all_eight_structures(monkeypatch):
    from TemporalBoneSegmentation import TemporalBoneSegmentationTest

    shown = []
    monkeypatch.setattr(TemporalBoneSegmentationTest, "delayDisplay", lambda self, text: shown.append(text))
    slicer.util.getModuleWidget("TemporalBoneSegmentation").onTest()
    assert shown[-1] == "All eight structures were drawn"
