import contextlib
import shutil

import numpy as np
import pydicom
import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.dicom import NAME, PATIENT_ID, compress, write_enhanced, write_series
from support.volumes import assert_same_volume, ramp, turns
from temporalbone.errors import UserError
from temporalbone.imaging.geometry import affine, apply, rotation
from temporalbone.scans.reading import read_scan

AXIAL = np.diag([1.0, 0.6, 0.5])[::-1]
VOLUME = ramp(affine(AXIAL, (5, -7, 100)), (12, 20, 23))


@given(turn=turns, tilt=st.floats(-0.5, 0.5))
def test_any_stack_with_any_gantry_tilt_is_read_true(tmp_path_factory, turn, tilt):
    axes = AXIAL.copy()
    axes[1, 0] = tilt
    volume, folder = ramp(affine(turn @ axes, (5, -7, 100)), (5, 20, 23)), tmp_path_factory.mktemp("dicom")
    write_series(folder, volume, intercept=lambda n: -1024 - 10 * n)
    assert_same_volume(read_scan(folder).volume, volume)


def test_missing_slices_are_bridged_and_their_gap_is_known(tmp_path):
    volume = ramp(VOLUME.index_to_mm, (40, 20, 23))
    write_series(tmp_path, volume, keep=[0, 1, 2, *range(6, 40)])
    scan = read_scan(tmp_path)
    assert_same_volume(scan.volume, volume)
    assert scan.voxel_mm(apply(volume.index_to_mm, [(4, 0, 0), (30, 0, 0)]))[:, 2] == pytest.approx([4, 1])


@pytest.mark.parametrize(("stated", "thickness_mm"), [("3", 3), ("0.5", 1), (None, 1), ("-1", 1), ("999", 1)])
def test_overlapping_slices_are_as_thick_as_their_header_says(tmp_path, stated, thickness_mm):
    write_series(tmp_path, VOLUME, SliceThickness=stated)
    assert read_scan(tmp_path).voxel_mm(VOLUME.grid.corners_mm).max() == pytest.approx(thickness_mm)


def test_a_hospital_export(tmp_path):
    paths = write_series(tmp_path / "DICOM" / "ST1" / "Série 3", VOLUME, 3)
    shutil.copy(paths[4], tmp_path / "copy.DCM")
    write_series(tmp_path / "DICOM" / "scout", ramp(affine(AXIAL / 2)), 1, ImageType=["ORIGINAL", "LOCALIZER"])
    write_series(tmp_path / "DICOM" / "brain", ramp(affine(AXIAL * (5, 1, 1))), 2)
    write_series(tmp_path / "DICOM" / "mri", ramp(affine(AXIAL / 2)), 9, Modality="MR")
    write_series(tmp_path / "reference", VOLUME.moved(affine(rotation((90, 0, 0)))), 3, keep=[0])
    (tmp_path / "README.TXT").write_text("Open me")
    (tmp_path / "empty").touch()
    shutil.copy(pydicom.data.get_testdata_file("DICOMDIR", download=False), tmp_path)
    scan = read_scan(tmp_path)
    assert scan.series == "3"
    assert_same_volume(scan.volume, VOLUME)
    assert read_scan(tmp_path, "2").volume.grid.spacing_mm[0] == pytest.approx(5)
    with pytest.raises(UserError, match=r"series 3: 12 slices(.|\n)*series 2"):
        read_scan(tmp_path, "9")


def test_a_bone_kernel_wins_among_equals(tmp_path):
    for number, kernel in enumerate(["H30s", "U70u", "STANDARD"], 2):
        write_series(tmp_path, VOLUME, number, ConvolutionKernel=kernel)
    assert read_scan(tmp_path).series == "3"


def test_two_patients_are_listed_without_names(tmp_path):
    write_series(tmp_path / "a", VOLUME)
    write_series(tmp_path / "b", VOLUME.having(VOLUME.array + 1), PatientID="X9", PatientName="Roe^Rick")
    with pytest.raises(UserError, match="2 patients") as refusal:
        read_scan(tmp_path)
    assert not any(word in str(refusal.value) for word in (NAME[:3], PATIENT_ID, "Roe", "X9"))
    assert "series 2-2" in str(refusal.value)
    assert read_scan(tmp_path, "2-2").volume.array.min() == VOLUME.array.min() + 1


def test_an_mri_is_refused_by_name(tmp_path):
    write_series(tmp_path, VOLUME, Modality="MR")
    with pytest.raises(UserError, match="MRI"):
        read_scan(tmp_path)


@pytest.mark.slow
@pytest.mark.parametrize(
    "syntax", [None, "JPEGLosslessProcess14_1", "JPEG2000Lossless", "JPEGLSLossless", "RLELossless"]
)
def test_compressed_and_enhanced_files(tmp_path, syntax):
    volume = ramp(VOLUME.index_to_mm, (6, 40, 43))
    paths = write_series(tmp_path / "slices", volume, intercept=lambda n: -1024 - n)
    write_enhanced(tmp_path / "enhanced", volume)
    if syntax:
        compress([*paths, tmp_path / "enhanced"], syntax)
    for path in ("slices", "enhanced"):
        assert_same_volume(read_scan(tmp_path / path).volume, volume)


def test_a_slice_cut_short_is_refused(tmp_path):
    path = write_series(tmp_path, VOLUME)[3]
    path.write_bytes(path.read_bytes()[:-100])
    with pytest.raises(UserError, match="Slice 4 of series 2 is damaged"):
        read_scan(tmp_path)


@given(edits=st.lists(st.tuples(st.integers(128, 900), st.integers(0, 255)), min_size=1, max_size=6))
def test_a_damaged_header_gives_a_scan_or_a_refusal(tmp_path_factory, edits):
    folder = tmp_path_factory.mktemp("dicom")
    path = write_series(folder, VOLUME)[3]
    data = bytearray(path.read_bytes())
    for place, value in edits:
        data[place] = value
    path.write_bytes(data)
    with contextlib.suppress(UserError):
        assert read_scan(folder).volume.grid.shape[1:] == VOLUME.grid.shape[1:]
