import errno
import json
from dataclasses import replace

import numpy as np
import pytest
import slicerio

from support.volumes import assert_same_volume
from temporalbone.atlas.landmarks import NAMES
from temporalbone.errors import UserError
from temporalbone.imaging.itk import read_volume
from temporalbone.results import folder
from temporalbone.results.folder import write_result

LABELS = ["sigmoid sinus", "facial nerve", "inner ear", "malleus", "incus", "stapes", "internal carotid artery"]
LABELS += ["internal auditory canal"]


def contents(path):
    return {file.name: file.read_bytes() for file in path.iterdir()}


def test_an_independent_reader_finds_the_segments_in_place(result, tmp_path):
    write_result(result, tmp_path)
    read, labels = slicerio.read_segmentation(tmp_path / "left.seg.nrrd"), result.ears["left"].labels
    np.testing.assert_array_equal(read["voxels"], labels.array.T)
    np.testing.assert_allclose(read["ijkToLPS"], labels.index_to_mm[:, [2, 1, 0, 3]])
    assert [(s["labelValue"], s["name"]) for s in read["segments"]] == list(enumerate(LABELS, 1))
    assert read["segments"][3]["terminology"]["type"] == ["SCT", "34080009", "Malleus"]
    assert {s["terminology"]["typeModifier"][2] for s in read["segments"]} == {"Left"}
    assert len({tuple(s["color"]) for s in read["segments"]}) == 8
    assert_same_volume(read_volume(tmp_path / "left.seg.nrrd"), labels)


def test_the_report_keeps_the_contract(result, tmp_path):
    write_result(result, tmp_path)
    report = json.loads((tmp_path / "report.json").read_text())
    assert (report["format"], list(report["ears"]), report["notes"]) == (1, ["left"], ["No right ear was found."])
    ear = report["ears"]["left"]
    assert set(ear["landmarks_lps_mm"]) == set(NAMES)
    assert list(ear["structures"]) == LABELS
    assert ear["structures"]["malleus"].keys() >= {"volume_mm3", "status", "reason"}
    assert ear["warnings"] == []


def test_a_result_is_replaced_only_when_asked_and_then_whole(result, tmp_path):
    (tmp_path / "right.seg.nrrd").write_text("edited")
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(UserError, match="--overwrite"):
        write_result(result, tmp_path)
    assert contents(tmp_path) == {"right.seg.nrrd": b"edited", "notes.txt": b"mine"}
    write_result(result, tmp_path, overwrite=True)
    assert {"left.seg.nrrd", "report.json", "notes.txt"} <= contents(tmp_path).keys()
    assert "right.seg.nrrd" not in contents(tmp_path)


def test_a_full_disk_leaves_the_earlier_result_as_it_was(result, tmp_path, monkeypatch):
    write_result(result, tmp_path)
    before, write = contents(tmp_path), folder.write_segmentation

    def fill_up(path, labels, side, *more):
        write(path, labels, side, *more)
        if side == "right":
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(folder, "write_segmentation", fill_up)
    with pytest.raises(OSError, match="No space"):
        write_result(replace(result, ears=result.ears | {"right": result.ears["left"]}), tmp_path, overwrite=True)
    assert contents(tmp_path) == before
