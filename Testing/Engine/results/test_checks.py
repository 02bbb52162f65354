from dataclasses import replace

import numpy as np
import pytest

from temporalbone.geometry import apply
from temporalbone.results.checks import Evidence, judge, too_coarse_for
from temporalbone.structures import INCUS, NERVE, STAPES


@pytest.fixture
def evidence(result, sample, segmenter):
    ear = result.ears["left"]
    return Evidence(ear.labels, dict.fromkeys(range(1, 9), 0.95), ear.pose, sample.grid, ear.voxel_mm, segmenter.atlas)


def edited(evidence, label, move):
    """Move each voxel of a structure in the atlas frame, or drop it where `move` gives NaN."""
    array = evidence.labels.array.copy()
    to_atlas = np.linalg.inv(evidence.pose.atlas_to_patient) @ evidence.labels.index_to_mm
    points = move(apply(to_atlas, np.argwhere(array == label)))
    array[array == label] = 0
    array[tuple(apply(np.linalg.inv(to_atlas), points[np.isfinite(points[:, 0])]).round().astype(int).T)] = label
    return replace(evidence, labels=evidence.labels.having(array))


def test_a_normal_ear_is_good(evidence):
    assert {(v.status, v.reason) for v in judge(evidence).values()} == {("good", "")}


@pytest.mark.parametrize(
    ("structure", "move", "reason"),
    [
        (NERVE, lambda p: np.where(np.abs(p[:, 2:] + 8) < 1, np.nan, p), "2 pieces"),
        (NERVE, lambda p: np.where(p[:, 2:] < -6, np.nan, p), "stylomastoid foramen"),
        (NERVE, lambda p: p - (0.5, 0, 0) * np.clip(-4 - p[:, 2:], 0, None), "usual course"),
        (INCUS, lambda p: p - (3, 0, 0), "does not reach the malleus"),
        (INCUS, lambda p: np.where(p[:, 1:2] > np.quantile(p[:, 1], 0.25), np.nan, p), "unusually small"),
    ],
)
def test_odd_shapes_are_flagged(evidence, structure, move, reason):
    verdict = judge(edited(evidence, structure.label, move))[structure.name]
    assert verdict.status == "check"
    assert reason in verdict.reason


def test_doubts_about_the_scan_and_the_network_are_flagged(evidence):
    def reason(name, **changes):
        return judge(replace(evidence, **changes))[name].reason

    assert "unsure" in reason("incus", confidence=evidence.confidence | {INCUS.label: 0.5})
    assert "atlas" in reason("incus", pose=replace(evidence.pose, fit=0.4))
    assert "0.8 mm" in reason("stapes", voxel_mm=np.array([0.3, 0.3, 0.8]))
    assert "outside" in reason(
        "facial nerve", field_of_view=evidence.field_of_view.crop((slice(32, None), slice(None), slice(None)))
    )


def test_at_one_and_a_half_mm_only_the_stapes_may_be_left_out():
    assert too_coarse_for(np.full(3, 1.5)) in ([], [STAPES])
    assert NERVE in too_coarse_for(np.array([0.5, 0.5, 4]))
