from dataclasses import replace

import numpy as np
import pytest
from scipy import ndimage

from support.ears import doubts, edited, painted, scan_points_mm, with_source, with_values
from temporalbone.anatomy.doubt import Doubt
from temporalbone.assessment.assessing import assess
from temporalbone.assessment.warnings import ear_warnings
from temporalbone.atlas.pose import Pose
from temporalbone.imaging.geometry import affine, apply
from temporalbone.imaging.tubes import tube
from temporalbone.structures import CAROTID, CORE_STRUCTURES, FACIAL_NERVE, INCUS, INNER_EAR, MALLEUS, STAPES


def test_a_normal_ear_is_good_but_for_a_stapes_that_its_slices_barely_show(ear):
    assert doubts(ear) == {}
    assert ear_warnings(ear.scan) == []
    assert "slices of 0.6 mm show it poorly" in assess(ear).structures["stapes"].reason


@pytest.mark.parametrize(
    ("structure", "move", "reason"),
    [
        (FACIAL_NERVE, lambda p: np.where(np.abs(p[:, 2:] + 8) < 1, np.nan, p), "2 pieces"),
        (FACIAL_NERVE, lambda p: np.vstack([p, p[:1] + np.array([-3, 4, 0])]), "2 pieces"),
        (FACIAL_NERVE, lambda p: np.where(p[:, 2:] < -6, np.nan, p), "stylomastoid foramen"),
        (FACIAL_NERVE, lambda p: p - (0.5, 0, 0) * np.clip(-4 - p[:, 2:], 0, None), "usual course"),
        (STAPES, lambda p: np.where(np.abs(p[:, :1] + 2.5) < 0.3, np.nan, p), "pieces"),
        (INNER_EAR, lambda p: np.where(p[:, 2:] > 6.5, np.nan, p), "only 2 of its 3 loops"),
        (INNER_EAR, lambda p: np.where(p[:, 2:] > 5.5, np.nan, p), "any normal labyrinth near the top of superior"),
        (INCUS, lambda p: p - (3, 0, 0), "does not reach the malleus"),
        (INCUS, lambda p: np.where(p[:, 1:2] > np.quantile(p[:, 1], 0.25), np.nan, p), "unusually small"),
    ],
)
def test_odd_shapes_are_flagged(ear, structure, move, reason):
    verdict = assess(edited(ear, structure.label, move)).structures[structure.name]
    assert verdict.status == "check"
    assert reason in verdict.reason


def test_doubts_of_the_network_and_the_registration_are_flagged(ear):
    assert doubts(replace(ear, unsure=frozenset([INCUS]))) == {"incus": "the network is unsure of it"}
    assert doubts(replace(ear, inferred={FACIAL_NERVE: Doubt("2 mm is inferred")})) == {
        "facial nerve": "2 mm is inferred"
    }


@pytest.mark.slow
def test_a_poor_fit_flags_what_is_far_from_a_labyrinth_that_fits_and_everything_if_that_does_not(ear):
    def posed(shift_mm):
        moved = with_source(ear)
        vars(moved.scan)["pose"] = Pose(ear.atlas_to_patient @ affine(None, shift_mm), fit=0.4)
        return {name for name, reason in doubts(moved).items() if "fits the atlas poorly" in reason}

    assert posed(0) == {"sigmoid sinus", "internal carotid artery"}
    assert posed((2, 2, -2)) == {each.name for each in CORE_STRUCTURES if each is not STAPES}


def test_a_broken_chain_lowers_both_its_ends(ear):
    head_mm = (-3.8, -1.4, -2.7)
    broken = edited(ear, INCUS.label, lambda p: np.where(np.linalg.norm(p - head_mm, axis=1)[:, None] < 2, np.nan, p))
    assessment = assess(broken)
    assert "does not reach the stapes" in assessment.structures["incus"].reason
    assert "does not reach the incus" in assessment.structures["stapes"].reason
    assert {"incus", "stapes"} <= set(assessment.attention)


def test_heavy_noise_is_a_fault_of_the_scan(ear, sample):
    noise = ndimage.gaussian_filter(np.random.default_rng(0).normal(0, 1, sample.array.shape), (0, 1, 1))
    noisy = with_values(ear, sample.array + noise * 500 / noise.std())
    assessment = assess(noisy)
    assert "very noisy" in assessment.warnings[0]
    assert "very noisy" in assessment.structures["facial nerve"].reason
    assert assessment.findings["unexplained tissue"].present is None
    assert not ear.scan.is_noisy


@pytest.mark.parametrize(
    ("structure", "hu", "reason"), [(CAROTID, 1500, "bone or metal inside"), (MALLEUS, 30, "little bone")]
)
def test_an_outline_around_the_wrong_tissue_is_flagged(ear, structure, hu, reason):
    points_mm = ear.outlines[structure].samples_mm[::4]
    assert reason in doubts(painted(ear, np.c_[points_mm, np.full(len(points_mm), 0.6)], hu))[structure.name]


@pytest.mark.parametrize(("hu", "tissue"), [(2000, "bone"), (1000, "bone"), (-950, "air")])
def test_a_stretch_of_nerve_in_the_wrong_tissue_is_named(ear, hu, tissue):
    line_mm = ear.nerve_line_mm
    found = doubts(painted(ear, tube(line_mm[np.abs(line_mm[:, 2] + 8) < 1.5], 1.3), hu))
    assert list(found) == ["facial nerve"]
    assert "of its mastoid segment" in found["facial nerve"]
    assert f"lies in {tissue}" in found["facial nerve"]


@pytest.mark.parametrize(("hu", "flagged"), [(40, True), (-950, False)])
def test_a_second_canal_beside_the_nerve_is_a_doubt_unless_it_holds_air(ear, hu, flagged):
    beside_mm = ear.nerve_line_mm[ear.nerve_line_mm[:, 2] < -3] + (0, 3, 0)
    found = doubts(painted(painted(ear, tube(beside_mm, 1.6), 1500), tube(beside_mm, 0.8), hu))
    assert ("3 mm behind its mastoid segment, and either" in found.get("facial nerve", "")) == flagged


@pytest.mark.parametrize("padding", [-3024, -1024, 0])
def test_padding_lowers_only_what_it_cuts(ear, sample, padding):
    below = scan_points_mm(ear)[..., 2] < -11
    found = doubts(with_values(ear, np.where(below, padding, sample.array)))
    assert "the scan ends" in found["facial nerve"]
    assert not found.keys() & {"inner ear", "malleus", "incus", "internal auditory canal"}


def slice_at(ear, point_mm):
    return round(apply(ear.scan.in_atlas.grid.mm_to_index, point_mm)[0])


def test_a_step_lowers_only_what_it_crosses(ear, sample):
    array = sample.array.copy()
    low = slice_at(ear, (-5, 5, -10))
    array[:low] = np.roll(array[:low], 4, 2)
    moved = with_values(ear, array)
    found = doubts(moved)
    assert "jumps between two slices" in found["facial nerve"]
    assert not found.keys() & {"inner ear", "malleus", "incus"}
    assert "patient moved" in ear_warnings(moved.scan)[0]


def test_a_gap_between_slices_lowers_only_what_it_crosses(ear, sample):
    gaps_mm = np.full(len(sample.array), 0.6)
    low = slice_at(ear, (-5, 5, -10))
    gaps_mm[low : low + 4] = 2.4
    found = doubts(with_values(ear, sample.array, gaps_mm=gaps_mm))
    assert "2.4 mm apart" in found["facial nerve"]
    assert not found.keys() & {"inner ear", "malleus", "incus"}


def test_thick_slices_on_a_fine_grid_are_seen_in_the_image(ear, sample):
    thick = with_values(ear, ndimage.uniform_filter1d(sample.array.astype(float), 5, axis=0))
    assert "slices of 2" in doubts(thick)["facial nerve"]
    assert "as blurred as slices" in ear_warnings(thick.scan)[0]


def test_clipped_bone_keeps_its_scale_and_is_flagged(ear, sample):
    clipped = with_values(ear, sample.array.clip(max=800))
    assert not clipped.scan.calibration.estimated
    assert "cut off" in doubts(clipped)["inner ear"]
    assert doubts(with_values(ear, sample.array.clip(max=1700))) == {}


@pytest.mark.parametrize(
    ("slice_mm", "left_out"), [(1.255, set()), (1.5, {STAPES}), (4, {STAPES, INCUS, MALLEUS, FACIAL_NERVE})]
)
def test_what_thick_slices_leave_out(ear, sample, slice_mm, left_out):
    scan = with_values(ear, sample.array, thickness_mm=slice_mm).scan
    assert set(filter(scan.is_too_coarse_for, CORE_STRUCTURES)) == left_out


def test_a_carotid_in_marrow_is_flagged_and_one_with_contrast_is_not(ear):
    points_mm = ear.outlines[CAROTID].samples_mm[::4]
    with_contrast, in_marrow = (painted(ear, np.c_[points_mm, np.full(len(points_mm), r)], 350) for r in (0.3, 2.5))
    assert CAROTID.name not in doubts(with_contrast)
    assert "no bony wall" in doubts(in_marrow)[CAROTID.name]
