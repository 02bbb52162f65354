"""DICOM as cone-beam scanners, archives and anonymisers write it."""

import shutil
import zipfile
from pathlib import Path

import numpy as np
import pydicom
import pytest
from pydicom import uid

from support.command import temporalbone
from support.dicom import compress, rewrite, write_enhanced, write_series, write_stacked
from support.volumes import assert_same_volume, ramp
from temporalbone.batch.inputs import find_scans
from temporalbone.errors import UserError
from temporalbone.imaging.geometry import affine
from temporalbone.imaging.itk import read_volume
from temporalbone.scans import archives
from temporalbone.scans.content import content_of
from temporalbone.scans.polarity import with_bone_high
from temporalbone.scans.reading import read_scan

VOLUME = ramp(affine(np.diag([0.8, 0.5, 0.5])[::-1], (5.5, -7.25, 100)), (8, 40, 43))


def zipped(folder):
    return Path(shutil.make_archive(folder, "zip", folder))


def commas(key):
    return lambda data, n: "\\".join(map(str, data[key].value)).replace(".", ",").encode()


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "tags",
    [
        {key: commas(key) for key in ("PixelSpacing", "ImagePositionPatient", "ImageOrientationPatient")},
        {"RescaleIntercept": b"-1024,0", "RescaleSlope": b"1,0", "SliceThickness": b"0,8"},
        {"PixelSpacing": b"0.5"},
        {"SeriesNumber": b"NONE", "InstanceNumber": b"1.0", "AcquisitionNumber": b"n/a", "SliceThickness": b"thin"},
        {"RescaleSlope": b"1\\1", "NumberOfFrames": b"one", "Modality": "XA"},
    ],
)
@pytest.mark.parametrize("syntax", [None, "JPEGLosslessProcess14_1"])
def test_numbers_that_break_the_standard(tmp_path, tags, syntax):
    paths = write_series(tmp_path, VOLUME)
    if syntax:
        compress(paths, syntax)
    rewrite(paths, **tags)
    assert_same_volume(read_scan(tmp_path).volume, VOLUME)


def test_cone_beam_volumes(tmp_path):
    downwards = VOLUME.crop((slice(None, None, -1), slice(None), slice(None)))
    paths = [
        write_stacked(tmp_path / "thickness", VOLUME),
        write_stacked(tmp_path / "spacing", VOLUME, SpacingBetweenSlices=0.8, SliceThickness=1.0),
        write_stacked(tmp_path / "negative", downwards, SpacingBetweenSlices=-0.8),
    ]
    for modality, kind in (("DX", uid.XRay3DCraniofacialImageStorage), ("XA", uid.XRay3DAngiographicImageStorage)):
        write_enhanced(tmp_path / modality, VOLUME)
        paths += rewrite([tmp_path / modality], Modality=modality, SOPClassUID=kind)
    for path in paths:
        assert_same_volume(read_scan(path).volume, VOLUME)
    with pytest.raises(UserError, match="no position of their own, and no spacing"):
        read_scan(write_stacked(tmp_path / "neither", VOLUME, SliceThickness=None))


@pytest.mark.slow
@pytest.mark.parametrize("syntax", [None, "JPEG2000Lossless"])
@pytest.mark.parametrize("top", [None, 4095, 32767, 65535])
def test_monochrome1_gives_the_true_values_whichever_way_it_holds_them(sample, tmp_path, syntax, top):
    volume = sample.crop((slice(15, 75, 10), slice(None), slice(None)))
    volume = volume.having(volume.array.clip(-1024, 3071))
    stored = volume if top is None else volume.having(top - 2048 - volume.array.astype(int))
    paths = write_series(tmp_path, stored)
    if syntax:
        compress(paths, syntax)
    rewrite(paths, PhotometricInterpretation="MONOCHROME1", RescaleIntercept=-1024 if top is None else 0)
    assert_same_volume(read_scan(tmp_path).volume, volume)


def test_every_real_ct_is_told_from_its_negative(shared):
    paths = [*shared.glob("sharp-head/[bc]*"), *shared.glob("scans/[cvet]*.nrrd"), *shared.glob("test-ear/[chr]*")]
    paths += sorted(shared.glob("labyrinth-ct/train/*t.nrrd"))
    assert len(paths) > 12
    wrong = []
    for path in paths:
        array = read_volume(path).array[::2, ::2, ::2].astype(np.float32)
        wrong += [path.name for each in (array, 4095 - array) if np.ptp(with_bone_high(each) - array) > 0.01]
    assert wrong == []


@pytest.mark.parametrize(("declared", "kind"), [(-2000, "SS"), (63536, "US")])
def test_padding_is_padding_whether_it_is_declared_signed_or_not(tmp_path, declared, kind):
    padded = VOLUME.array.astype(int)
    padded[:, :5] = 63536 - 1024
    rewrite(
        write_series(tmp_path, VOLUME.having(padded)), lambda data, n: data.add_new("PixelPaddingValue", kind, declared)
    )
    array = read_scan(tmp_path).volume.array
    assert array[:, :5].max() < -1024
    np.testing.assert_array_equal(array[:, 5:], VOLUME.array[:, 5:])


def test_a_zip_a_slice_and_a_dicomdir_stand_for_their_folder(tmp_path):
    study = tmp_path / "in" / "study"
    paths = write_series(study / "DICOM", VOLUME)
    shutil.copy(pydicom.data.get_testdata_file("DICOMDIR", download=False), study)
    with zipfile.ZipFile(archive := zipped(study), "a") as file:
        file.writestr("../../outside", "x")
    before = set(tmp_path.parent.rglob("*"))
    for path in (archive, paths[3], study / "DICOMDIR"):
        assert_same_volume(read_scan(path).volume, VOLUME)
        assert content_of(path).digest == content_of(study).digest
    assert set(tmp_path.parent.rglob("*")) == before
    write_series(study / "DICOM", VOLUME.having(VOLUME.array + 1), 7, PatientID="another")
    assert_same_volume(read_scan(paths[3]).volume, VOLUME)


def test_a_batch_takes_zips_of_dicom_and_named_slices_once(tmp_path):
    paths = write_series(tmp_path / "study", VOLUME)
    (tmp_path / "in").mkdir()
    archive = zipped(tmp_path / "study").rename(tmp_path / "in" / "STUDY.ZIP")
    with zipfile.ZipFile(tmp_path / "in" / "letters.zip", "w") as file:
        file.writestr("letter.txt", "Dear colleague")
    assert find_scans([tmp_path / "in", *paths], tmp_path / "out") == [archive, paths[0]]


def test_a_zip_past_its_limits_or_damaged_is_refused(tmp_path, monkeypatch):
    write_series(tmp_path / "study", VOLUME)
    archive = zipped(tmp_path / "study")
    for limit, value in (("MOST_FILES", 7), ("MOST_BYTES", 20_000)):
        with monkeypatch.context() as patch, pytest.raises(UserError, match="holds over"):
            patch.setattr(archives, limit, value)
            read_scan(archive)
    data = archive.read_bytes()
    flags = data.index(b"PK\1\2") + 8
    forms = {
        "password": data[:flags] + b"\1" + data[flags + 1 :],
        "damaged": data[:-30],
        "damaged ": data[:900] + b"x" * 9 + data[909:],
    }
    for cause, form in forms.items():
        archive.write_bytes(form)
        with pytest.raises(UserError, match=cause):
            read_scan(archive)


@pytest.mark.parametrize(
    ("tags", "cause"),
    [
        ({"ImagePositionPatient": None}, "no position"),
        ({"ImageOrientationPatient": None}, "no orientation"),
        ({"PixelSpacing": b"unknown"}, "no pixel spacing"),
        ({"ImagePositionPatient": [0, 0, 0]}, "the same position"),
    ],
)
def test_slices_that_cannot_be_placed_say_why(tmp_path, tags, cause):
    rewrite(write_series(tmp_path, VOLUME), **tags)
    with pytest.raises(UserError, match=cause):
        read_scan(tmp_path)


def test_lossy_jpeg_of_twelve_bits_is_read_in_silence(tmp_path, capfd):
    data = pydicom.dcmread(pydicom.data.get_testdata_file("JPEG-lossy.dcm", download=False))
    for path in write_series(tmp_path, ramp(VOLUME.index_to_mm, (3, data.Rows, data.Columns))):
        made = pydicom.dcmread(path)
        made.update(data.group_dataset(0x28))
        made["PixelData"], made.file_meta.TransferSyntaxUID = data["PixelData"], data.file_meta.TransferSyntaxUID
        made.PixelSpacing = [0.5, 0.5]
        made.save_as(path)
    assert np.ptp(read_scan(tmp_path).volume.array) > 200
    assert capfd.readouterr() == ("", "")


@pytest.mark.slow
def test_a_list_of_choices_comes_before_the_cause(tmp_path):
    write_series(tmp_path / "in" / "a", VOLUME)
    write_series(tmp_path / "in" / "b", VOLUME, PatientID="X9")
    assert "2 patients" in temporalbone("segment", tmp_path / "in", "-o", tmp_path / "out").stderr.splitlines()[-1]
    assert not (tmp_path / "out").exists()
