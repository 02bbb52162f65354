"""A volume is made of the slices that belong together, whatever their UIDs say."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydicom.uid import generate_uid

from support.dicom import rewrite, write_series, write_stacked
from support.volumes import assert_same_volume, ramp
from temporalbone.errors import UserError
from temporalbone.imaging.geometry import affine
from temporalbone.imaging.masks import voxels_mm
from temporalbone.results.folder import write_result
from temporalbone.results.reopening import reopen
from temporalbone.scans.dicom_index import index_series
from temporalbone.scans.reading import candidates, read_scan
from temporalbone.structures import FACIAL_NERVE

AXIAL = np.diag([1.0, 0.6, 0.5])[::-1]
VOLUME = ramp(affine(AXIAL, (5, -7, 100)), (12, 20, 23))
BLANK = {"SeriesInstanceUID": "", "StudyInstanceUID": ""}


def other(shift_mm, volume=VOLUME):
    return volume.having(volume.array + 500).moved(affine(None, shift_mm))


def into_one_folder(folder):
    for n, path in enumerate(sorted(folder.glob("*/*"), reverse=True)):
        path.rename(folder / str(n * 37 % 101))


@pytest.mark.parametrize("shift_mm", [0, 0.5, -0.3])
@pytest.mark.parametrize(
    ("first", "second"),
    [
        ({"AcquisitionNumber": 1}, {"AcquisitionNumber": 2}),
        ({"AcquisitionTime": "101500"}, {"AcquisitionTime": "101730.5"}),
        ({}, {"InstanceNumber": lambda data, n: 13 + n}),
        ({}, {"InstanceNumber": lambda data, n: 24 - n}),
        ({"AcquisitionNumber": lambda data, n: n}, {"AcquisitionNumber": lambda data, n: 12 + n}),
        ({"AcquisitionNumber": lambda data, n: n // 4}, {"AcquisitionNumber": lambda data, n: 3 + n // 4}),
    ],
)
def test_of_two_passes_in_one_series_the_first_is_used(tmp_path, first, second, shift_mm):
    rewrite(write_series(tmp_path / "a", VOLUME), **first)
    rewrite(write_series(tmp_path / "b", other((0, 0, shift_mm))), **second)
    into_one_folder(tmp_path)
    assert_same_volume(read_scan(tmp_path).volume, VOLUME)


def test_two_volumes_with_nothing_but_their_places_to_tell_them_apart_are_not_mixed(tmp_path):
    write_series(tmp_path / "a", VOLUME, **BLANK)
    write_series(tmp_path / "b", other((0, 0, 0.4)), **BLANK)
    into_one_folder(tmp_path)
    for candidate, wanted in zip(candidates(tmp_path), (VOLUME, other((0, 0, 0.4))), strict=True):
        assert_same_volume(candidate.read().volume, wanted)


@given(numbers=st.permutations(range(12)), each=st.integers(1, 12), thick_from=st.integers(0, 12))
def test_one_pass_stays_whole_however_it_is_numbered(tmp_path_factory, numbers, each, thick_from):
    rewrite(
        write_series(folder := tmp_path_factory.mktemp("dicom"), VOLUME),
        InstanceNumber=lambda data, n: numbers[n],
        AcquisitionNumber=lambda data, n: n // each,
        AcquisitionTime=lambda data, n: f"10{n // each:02}00",
        SliceThickness=lambda data, n: 1 + (n >= thick_from),
    )
    assert_same_volume(read_scan(folder).volume, VOLUME)


def test_a_thicker_block_that_begins_close_to_the_first_loses_no_slice(tmp_path):
    volume = ramp(VOLUME.index_to_mm, (32, 20, 23))
    write_series(tmp_path, volume, keep=[0, 4, 8, 12], SliceThickness=4)
    write_series(tmp_path, volume, keep=[13, 19, 25, 31], SliceThickness=6)
    assert len(index_series(tmp_path)[0].slices) == 8


def test_rotations_that_overlap_a_little_are_one_pass(tmp_path):
    volume = ramp(VOLUME.index_to_mm, (26, 20, 23))
    for n in range(3):
        write_series(tmp_path / str(n), volume, keep=range(8 * n, 8 * n + 10), AcquisitionNumber=n)
    (candidate,) = candidates(tmp_path)
    assert_same_volume(candidate.read().volume, volume)


@pytest.mark.parametrize("number", [2, 3])
@pytest.mark.parametrize("step", [1, 2])
def test_a_bone_and_a_soft_series_with_blank_uids_stay_apart(tmp_path, number, step):
    write_series(tmp_path / "b", VOLUME, ConvolutionKernel="H70h", **BLANK)
    write_series(tmp_path / "a", other((0, 0, -0.25)), number, range(0, 12, step), ConvolutionKernel="H30s", **BLANK)
    into_one_folder(tmp_path)
    assert len(candidates(tmp_path)) == 2
    assert_same_volume(read_scan(tmp_path).volume, VOLUME)


@pytest.mark.parametrize("tilt", [0, 0.4])
@pytest.mark.parametrize("zoom", [1, 0.9])
def test_each_ears_zoomed_view_is_a_volume_of_its_own(tmp_path, tilt, zoom):
    left = VOLUME.moved(affine([(1, 0, 0), (0, 1, tilt), (0, 0, 1)]))
    right = other((-90, 3, 0), left.moved(affine(np.diag([zoom, 1, 1]))))
    write_series(tmp_path / "a", left)
    rewrite(write_series(tmp_path / "b", right), InstanceNumber=lambda data, n: 13 + n)
    into_one_folder(tmp_path)
    assert_same_volume(read_scan(tmp_path, "2").volume, left)
    assert_same_volume(read_scan(tmp_path, "2b").volume, right)


@pytest.mark.parametrize(
    "keys", [["SeriesInstanceUID"], ["SeriesInstanceUID", "StudyInstanceUID", "FrameOfReferenceUID"]]
)
def test_a_new_uid_on_every_slice(tmp_path, keys):
    paths = write_series(tmp_path / "a", VOLUME) + write_series(tmp_path / "b", other((0, 0, 0.5)), 3)
    rewrite(paths, **dict.fromkeys(keys, lambda data, n: generate_uid()))
    assert [candidate.series for candidate in candidates(tmp_path)] == ["2", "3"]
    assert_same_volume(read_scan(paths[0]).volume, VOLUME)


def test_both_ears_survive_a_damaged_and_a_coarse_series_and_open_again(segmenter, sample, tmp_path):
    right = sample.having(sample.array[:, :, ::-1]).moved(affine(None, (-90, 0, 0)))
    write_series(tmp_path / "in" / "left", sample)
    write_series(tmp_path / "in" / "right", right)
    finest = write_series(tmp_path / "in" / "damaged", ramp(affine(AXIAL / 4), (9, 80, 80)), 5)
    finest[3].write_bytes(finest[3].read_bytes()[:-100])
    result = segmenter.segment(tmp_path / "in")
    assert {side: ear.record.series for side, ear in result.ears.items()} in (
        {"left": "2", "right": "2b"},
        {"left": "2b", "right": "2"},
    )
    assert "Series 5 was passed over. Slice 4 of series 5 is damaged" in " ".join(result.notes)
    write_result(result, tmp_path / "out", page=False)
    archive = shutil.make_archive(tmp_path / "study", "zip", tmp_path / "in")
    assert len(reopen(tmp_path / "out", Path(archive), ("right", "left"))) == 2

    shutil.rmtree(tmp_path / "in" / "right")
    write_series(tmp_path / "in" / "coarse", ramp(affine(AXIAL * 6)), 6)
    result = segmenter.segment(tmp_path / "in")
    assert (list(result.ears), "too coarse" in " ".join(result.notes)) == (["left"], True)
    shutil.rmtree(tmp_path / "in" / "left")
    with pytest.raises(UserError, match="series 5 is damaged"):
        segmenter.segment(tmp_path / "in")


def test_frames_that_run_against_their_normal_give_the_same_side_and_nerve(segmenter, sample, segmented, tmp_path):
    path = write_stacked(tmp_path / "cone-beam", sample.crop((slice(None, None, -1), slice(None), slice(None))))
    found = segmenter.segment(path)
    assert {side: ear.record.series for side, ear in found.ears.items()} == {"left": "4-reversed"}
    centres = [voxels_mm(each.ears["left"].ear.masks[FACIAL_NERVE]).mean(0) for each in (found, segmented)]
    np.testing.assert_allclose(*centres, atol=0.05)
    write_result(found, tmp_path / "out", page=False)
    assert not any(reopen(tmp_path / "out", path, ("left",))[0].record.edited.values())
