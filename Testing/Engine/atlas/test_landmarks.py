import contextlib
import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from temporalbone.atlas.from_landmarks import pose_from_landmarks
from temporalbone.atlas.landmarks import NAMES, read_landmarks
from temporalbone.errors import UserError
from temporalbone.imaging.geometry import MIRROR, affine, apply, rotation
from temporalbone.options import Options
from temporalbone.pipeline import Segmenter
from temporalbone.scans.scan import Scan
from temporalbone.simulation.sample_scan import sample_pose

POINTS = {"round window": (1.5, 2, 3), "vestibule": (-4, 5, 6), "top of superior canal": (7, -8, 9)}
SPREAD = [
    "geniculate ganglion",
    "stylomastoid foramen",
    "top of superior canal",
    "top of malleus head",
    "cochlea centre",
]


def as_json(points, system="LPS", **more):
    sign = (-1, -1, 1) if system == "RAS" else 1
    controls = [{"label": label, "position": np.multiply(p, sign).tolist()} for label, p in points.items()]
    controls.append({"label": "oval window", "position": "", "positionStatus": "undefined"})
    return json.dumps({"markups": [{"coordinateSystem": system, "controlPoints": controls, **more}]})


def as_fcsv(points, system="LPS"):
    sign = (-1, -1, 1) if system in ("RAS", "0") else 1
    rows = [
        f'{n},{",".join(map(str, np.multiply(p, sign)))},0,0,0,1,1,1,0,"{label}",,'
        for n, (label, p) in enumerate(points.items())
    ]
    return "\n".join(["# Markups fiducial file version = 4.11", f"# CoordinateSystem = {system}", *rows, ""])


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("a.mrk.json", as_json(POINTS).encode()),
        ("a.MRK.JSON", as_json(POINTS, "RAS").encode("utf-8-sig")),
        ("a.mrk.json", as_json(POINTS | {"F-1": (0, 0, 0)}).encode("utf-16")),
        ("a.mrk.json", as_json({k: np.multiply(p, 1000) for k, p in POINTS.items()}, coordinateUnits="um").encode()),
        ("a.fcsv", as_fcsv(POINTS).replace("\n", "\r\n").encode("utf-8-sig")),
        ("a.fcsv", as_fcsv(POINTS | {"é, other": (0, 0, 0)}, "RAS").encode("cp1252")),
        ("a.fcsv", as_fcsv({f" {k.title()}": p for k, p in POINTS.items()}, "0").encode()),
        ("a.fcsv", (as_fcsv(POINTS) + "4,0,0,0,0,0,0,1,1,1,0,oval window,,,0,0\n,,,,\n").encode()),
    ],
)
def test_files_as_slicer_and_editors_save_them(tmp_path, name, data):
    (tmp_path / name).write_bytes(data)
    found = read_landmarks(tmp_path / name)
    assert {key: tuple(point.round(6)) for key, point in found.items()} == POINTS


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (as_fcsv({"F-1": (0, 0, 0), "vestibule": (1, 1, 1)}), "Three named landmarks"),
        (as_fcsv(POINTS) + as_fcsv(POINTS), "twice"),
        (as_fcsv(POINTS | {"oval window": (np.nan, 0, 0)}), "no valid position"),
        (as_fcsv(POINTS, "IJK"), "damaged"),
    ],
)
def test_unclear_files_name_the_cause(tmp_path, text, cause):
    (tmp_path / "a.fcsv").write_text(text)
    with pytest.raises(UserError, match=cause):
        read_landmarks(tmp_path / "a.fcsv")


@settings(max_examples=300)
@given(
    st.sampled_from([("a.json", as_json), ("a.fcsv", as_fcsv)]),
    st.integers(0, 330),
    st.integers(0, 9),
    st.binary(max_size=5),
)
def test_fuzzed_files_give_landmarks_or_a_refusal(tmp_path, kind, place, cut, insert):
    data = kind[1](POINTS).encode()
    (tmp_path / kind[0]).write_bytes(data[:place] + insert + data[place + cut :])
    with contextlib.suppress(UserError):
        found = read_landmarks(tmp_path / kind[0])
        assert found.keys() <= set(NAMES)
        assert np.isfinite(list(found.values())).all()


def placed(atlas, pose, names):
    jitter = np.random.default_rng(0).normal(0, 0.4, (len(names), 3))
    return {name: apply(pose, atlas.landmarks_mm[name]) + error for name, error in zip(names, jitter, strict=True)}


@pytest.mark.parametrize("count", [3, 5])
@pytest.mark.parametrize("mirror", [np.eye(4), MIRROR])
def test_a_specimen_in_any_pose_gets_its_true_side(sample, segmenter, count, mirror):
    motion = affine(rotation((100, -60, 30)), (3, 90, -40)) @ mirror
    pose = motion @ sample_pose("left")
    found = pose_from_landmarks(sample.moved(motion), placed(segmenter.atlas, pose, SPREAD[:count]), segmenter.atlas)
    np.testing.assert_allclose(found.atlas_to_patient, pose, atol=0.15)


def test_three_points_on_an_image_that_cannot_tell_are_refused(sample, segmenter):
    noise = sample.having(np.random.default_rng(0).normal(0, 300, sample.array.shape))
    with pytest.raises(UserError, match="left and a right ear alike"):
        pose_from_landmarks(noise, placed(segmenter.atlas, sample_pose("left"), SPREAD[:3]), segmenter.atlas)


def test_a_side_that_contradicts_the_landmarks_is_refused(sample, segmenter):
    with pytest.raises(UserError, match="mark a left ear, but the right"):
        Segmenter(Options(side="right")).segment(Scan(sample), placed(segmenter.atlas, sample_pose("left"), SPREAD))


def test_misplaced_landmarks_are_refused(sample, segmenter):
    good = placed(segmenter.atlas, sample_pose("left"), SPREAD)
    with pytest.raises(UserError, match="swapped or misplaced"):
        pose_from_landmarks(sample, good | {SPREAD[0]: good[SPREAD[1]], SPREAD[1]: good[SPREAD[0]]}, segmenter.atlas)
    with pytest.raises(UserError, match="outside the scan"):
        pose_from_landmarks(sample, {name: point * (-1, -1, 1) for name, point in good.items()}, segmenter.atlas)


@pytest.mark.parametrize("others", [("cochlear apex", "cochlea centre", "vestibule"), ("cochlear apex", "vestibule")])
def test_swapped_windows_never_give_the_other_side(sample, segmenter, others):
    good = placed(segmenter.atlas, sample_pose("left"), ("round window", "oval window", *others))
    swapped = good | {"round window": good["oval window"], "oval window": good["round window"]}
    with pytest.raises(UserError, match="swapped or misplaced"):
        pose_from_landmarks(sample, swapped, segmenter.atlas)


def test_files_as_spreadsheets_and_scripts_save_them(tmp_path):
    names = ("round window", "oval window", "vestibule", "cochlear apex")
    placed = ("2.0", " 2 ", "", "0.0")
    rows = [f'{n}, {n}.5, 2, 3, 0, 0, 0, 1, 1, 1, 0, "{names[n]}", , , {placed[n]}, 0' for n in range(4)]
    (tmp_path / "a.fcsv").write_text("\n".join(["# coordinateSystem = lps", *rows]))
    statuses = ("Defined", "DEFINED", "defined", "Missing")
    points = [{"label": names[n], "position": [n + 0.5, 2, 3], "positionStatus": statuses[n]} for n in range(4)]
    (tmp_path / "a.mrk.json").write_text(
        json.dumps({"markups": [{"coordinateSystem": "lps", "controlPoints": points}]})
    )
    for path in tmp_path.iterdir():
        found = {name: point.tolist() for name, point in read_landmarks(path).items()}
        assert found == {names[n]: [n + 0.5, 2, 3] for n in range(3)}
