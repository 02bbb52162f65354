"""DICOM SEG of series whose headers break the standard."""

from dataclasses import replace

import highdicom
import pydicom
import pytest
from pydicom.uid import generate_uid

from support.dicom import rewrite, write_series, write_stacked
from support.ears import with_source
from temporalbone.errors import UserError
from temporalbone.export.exporting import export_ears
from temporalbone.imaging.masks import only_labels
from temporalbone.results.result import EarResult
from temporalbone.structures import INCUS, MALLEUS

JAPANESE = "Yamada^Tarou=山田^太郎=やまだ^たろう"


@pytest.fixture(scope="module")
def ear(plain_ear):
    return replace(plain_ear, labels=only_labels(plain_ear.labels, [MALLEUS.label, INCUS.label]))


@pytest.fixture(scope="module")
def volume(ear, sample):
    return sample.crop(sample.grid.box_around(ear.masks[INCUS].grid.corners_mm, 9))


def exported(ear, series, folder):
    export_ears([EarResult.of(with_source(ear, series=series))], "dicom-seg", folder / "out", scan=folder / "in")
    return highdicom.seg.segread(folder / "out" / "left" / "left.dcm")


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("tags", "wanted"),
    [
        ({"SpecificCharacterSet": ["", "ISO 2022 IR 87"], "PatientName": JAPANESE}, {"PatientName": JAPANESE}),
        ({"SpecificCharacterSet": "ISO_IR 13", "PatientName": "ﾔﾏﾀﾞ^ﾀﾛｳ"}, {"PatientName": "ﾔﾏﾀﾞ^ﾀﾛｳ"}),
        ({"PatientSex": "U", "StudyDate": "", "StudyTime": None}, {"PatientSex": "", "StudyDate": ""}),
        (
            {"PatientBirthDate": b"00000000", "StudyDate": b"2020-01-31"},
            {"PatientBirthDate": "", "StudyDate": "20200131"},
        ),
        (
            {"FrameOfReferenceUID": None, "PixelSpacing": b"0,35\\0,35", "StudyTime": b"12:00:01"},
            {"StudyTime": "120001"},
        ),
        ({"SeriesInstanceUID": lambda data, n: generate_uid()}, {"PatientSex": "F"}),
    ],
)
def test_the_identity_is_kept_and_each_frame_refers_to_its_slice(ear, volume, tmp_path, tags, wanted):
    sources = [pydicom.dcmread(path) for path in rewrite(write_series(tmp_path / "in", volume), **tags)]
    data = exported(ear, "2", tmp_path)
    assert {key: str(data[key].value) for key in wanted} == wanted
    by_uid = {source.SOPInstanceUID: source for source in sources}
    listed = {
        each.ReferencedSOPInstanceUID: series.SeriesInstanceUID
        for series in data.ReferencedSeriesSequence
        for each in series.ReferencedInstanceSequence
    }
    for frame in data.PerFrameFunctionalGroupsSequence:
        source = by_uid[frame.DerivationImageSequence[0].SourceImageSequence[0].ReferencedSOPInstanceUID]
        assert frame.PlanePositionSequence[0].ImagePositionPatient == source.ImagePositionPatient
        assert listed[source.SOPInstanceUID] == source.SeriesInstanceUID


def test_a_cone_beam_file_is_referred_to_by_frame(ear, volume, tmp_path):
    write_stacked(tmp_path / "in", volume)
    for frame in exported(ear, "4", tmp_path).PerFrameFunctionalGroupsSequence:
        number = frame.DerivationImageSequence[0].SourceImageSequence[0].ReferencedFrameNumber
        level_mm = (volume.index_to_mm @ (number - 1, 0, 0, 1))[2]
        assert frame.PlanePositionSequence[0].ImagePositionPatient[2] == pytest.approx(level_mm, abs=1e-3)


def test_blank_uids_are_named(ear, volume, tmp_path):
    write_series(tmp_path / "in", volume, StudyInstanceUID="")
    with pytest.raises(UserError, match="StudyInstanceUID is blank"):
        exported(ear, "2", tmp_path)
