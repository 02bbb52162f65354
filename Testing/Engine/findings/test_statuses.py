from dataclasses import replace

import numpy as np
import pytest

from temporalbone.findings.statuses import is_too_coarse_for, judge
from temporalbone.imaging.geometry import apply
from temporalbone.scans.scan import Scan
from temporalbone.structures import CORE_STRUCTURES, FACIAL_NERVE, INCUS, INNER_EAR, MALLEUS, STAPES


def edited(view, label, move):
    """Move each voxel of a structure in the atlas frame, or drop it where `move` gives NaN."""
    array = view.labels.array.copy()
    to_atlas = np.linalg.inv(view.pose.atlas_to_patient) @ view.labels.index_to_mm
    points = move(apply(to_atlas, np.argwhere(array == label)))
    array[array == label] = 0
    array[tuple(apply(np.linalg.inv(to_atlas), points[np.isfinite(points[:, 0])]).round().astype(int).T)] = label
    return replace(view, labels=view.labels.having(array))


def test_a_normal_ear_is_good_but_for_a_stapes_that_its_slices_barely_show(view):
    doubts = {name: verdict.reason for name, verdict in judge(view).items() if verdict.status != "good"}
    assert list(doubts) == ["stapes"]
    assert {(v.status, v.reason) for v in judge(replace(view, unsure=frozenset(), inferred={})).values()} == {
        ("good", "")
    }


@pytest.mark.parametrize(
    ("structure", "move", "reason"),
    [
        (FACIAL_NERVE, lambda p: np.where(np.abs(p[:, 2:] + 8) < 1, np.nan, p), "2 pieces"),
        (FACIAL_NERVE, lambda p: np.where(p[:, 2:] < -6, np.nan, p), "stylomastoid foramen"),
        (FACIAL_NERVE, lambda p: p - (0.5, 0, 0) * np.clip(-4 - p[:, 2:], 0, None), "usual course"),
        (INNER_EAR, lambda p: np.where(p[:, 2:] > 6.5, np.nan, p), "only 2 of its 3 loops"),
        (INCUS, lambda p: p - (3, 0, 0), "does not reach the malleus"),
        (INCUS, lambda p: np.where(p[:, 1:2] > np.quantile(p[:, 1], 0.25), np.nan, p), "unusually small"),
    ],
)
def test_odd_shapes_are_flagged(view, structure, move, reason):
    verdict = judge(edited(view, structure.label, move))[structure.name]
    assert verdict.status == "check"
    assert reason in verdict.reason


def test_doubts_about_the_scan_and_the_network_are_flagged(view, sample):
    def reason(name, **changes):
        return judge(replace(view, **changes))[name].reason

    assert "unsure" in reason("incus", unsure=frozenset([INCUS]))
    assert reason("facial nerve", inferred={FACIAL_NERVE: "2 mm is inferred"}) == "2 mm is inferred"
    assert "atlas" in reason("incus", pose=replace(view.pose, fit=0.4))
    assert "0.8 mm" in reason("stapes", voxel_mm=np.array([0.3, 0.3, 0.8]))
    assert "outside" in reason("facial nerve", scan=Scan(sample.crop((slice(32, None), slice(None), slice(None)))))


@pytest.mark.parametrize(
    ("slice_mm", "left_out"), [(1.255, set()), (1.5, {STAPES}), (4, {STAPES, INCUS, MALLEUS, FACIAL_NERVE})]
)
def test_what_thick_slices_leave_out(slice_mm, left_out):
    assert {s for s in CORE_STRUCTURES if is_too_coarse_for(s, np.array([0.5, 0.5, slice_mm]))} == left_out
