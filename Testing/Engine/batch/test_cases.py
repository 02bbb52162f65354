"""A case is known by its content, and a resumed batch notices what has changed."""

import json
import os
import shutil

import pytest
import SimpleITK as sitk

from support.dicom import write_series
from support.results import erase, write_variant
from support.volumes import ramp
from temporalbone.batch.inputs import find_scans
from temporalbone.imaging.geometry import affine
from temporalbone.imaging.itk import to_itk
from temporalbone.scans.content import content_of
from temporalbone.structures import FACIAL_NERVE

TINY = ramp(affine(), (3, 12, 12))


def test_each_image_file_and_each_dicom_study_is_a_scan_with_a_folder_of_its_own(tmp_path):
    def names(*inputs):
        return [scan.name for scan in find_scans(inputs, tmp_path / "out")]

    for path in ("one/study/scout", "one/study/bone"):
        write_series(tmp_path / path, TINY)
    assert names(tmp_path) == ["one"]
    assert names(tmp_path / "one" / "study") == ["study"]
    write_series(tmp_path / "two", TINY, PatientID="other")
    for name in ("a.NII.GZ", "a.seg.nrrd", "a-truth.nii.gz", "._a.nrrd", "notes.txt", "out/b.nrrd"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    assert names(tmp_path, tmp_path / "a.NII.GZ") == ["a.NII.GZ", "one", "two"]


def test_scans_that_differ_only_in_their_voxels_are_told_apart(tmp_path):
    for name, volume in (("a", TINY), ("b", TINY.having(TINY.array + 1))):
        write_series(tmp_path / name / "dicom", volume, SOPInstanceUID="2.25.7")
        sitk.WriteImage(to_itk(volume), str(tmp_path / name / "ct.mhd"))
    assert (tmp_path / "a" / "ct.mhd").read_bytes() == (tmp_path / "b" / "ct.mhd").read_bytes()
    assert len({content_of(tmp_path / name / part).digest for name in "ab" for part in ("dicom", "ct.mhd")}) == 4


def test_a_case_keeps_its_edit_when_its_folder_is_touched_renamed_and_added_to(batch, sample, tmp_path):
    slices = write_series(tmp_path / "in" / "P1", sample)
    (first,) = batch.run(tmp_path / "in")
    assert first["input"] == str(tmp_path / "in" / "P1")
    erase(batch.output / first["case"] / "left.seg.nrrd", FACIAL_NERVE)

    os.utime(slices[0], (1e9, 1e9))
    slices[1].rename(slices[1].with_name("renamed"))
    (tmp_path / "in" / "P1" / "Thumbs.db").write_bytes(b"pictures")
    write_series(tmp_path / "in" / "P1" / "later", TINY, 7)
    (tmp_path / "in" / "P1").rename(tmp_path / "in" / "A")
    other = write_variant(sample, tmp_path / "in" / "B.nrrd", 1)
    copy = shutil.copy(other, tmp_path / "in" / "C.nrrd")
    again, second = batch.run(tmp_path / "in")
    assert batch.segmented == [tmp_path / "in" / "P1", other]
    assert (again["case"], again["edited"], second["edited"]) == (first["case"], "facial nerve", "")
    assert (again["input"], second["copies"]) == (str(tmp_path / "in" / "A"), str(copy))
    assert "/" not in (batch.output / "cases.json").read_text()


def test_another_series_is_noticed(batch, sample, tmp_path):
    for number in (2, 3):
        write_series(tmp_path / "in", sample, number)
    assert batch.run(tmp_path / "in", series="3")[0]["status"] == "done"
    for series in ("2", None):
        (row,) = batch.run(tmp_path / "in", series=series)
        assert "another --series" in row["reason"]
    assert batch.run(tmp_path / "in", series="2.25.103")[0]["status"] == "done"
    assert len(batch.segmented) == 1


def test_other_weights_are_noticed(batch, sample_file, tmp_path):
    (tmp_path / "weights.safetensors").write_text("first")
    batch.run(sample_file, model=tmp_path)
    (tmp_path / "weights.safetensors").write_text("second")
    (row,) = batch.run(sample_file, model=tmp_path)
    assert "other weights" in row["reason"]
    assert batch.run(sample_file, model=tmp_path, overwrite=True)[0]["status"] == "done"


def test_a_deleted_segmentation_is_made_again(batch, sample_file):
    (row,) = batch.run(sample_file)
    (batch.output / row["case"] / "left.seg.nrrd").unlink()
    assert batch.run(sample_file) == [row]
    assert (batch.output / row["case"] / "left.seg.nrrd").exists()


@pytest.mark.parametrize("damage", ["the other ear is gone", "it cannot be read"])
def test_an_edit_is_never_replaced_on_resuming(batch, sample_file, damage):
    (row,) = batch.run(sample_file)
    labels, report = (batch.output / row["case"] / name for name in ("left.seg.nrrd", "report.json"))
    erase(labels, FACIAL_NERVE)
    if damage == "it cannot be read":
        labels.write_bytes(labels.read_bytes()[:9000])
    else:
        stored = json.loads(report.read_text())
        report.write_text(json.dumps(stored | {"ears": dict.fromkeys(("right", "left"), stored["ears"]["left"])}))
    saved = labels.read_bytes()
    (row,) = batch.run(sample_file)
    assert (row["status"], labels.read_bytes()) == ("failed", saved)
    assert ("cut short" if damage == "it cannot be read" else "right.seg.nrrd has been deleted") in row["reason"]
