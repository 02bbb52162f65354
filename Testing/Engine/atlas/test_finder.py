from itertools import permutations, product

import numpy as np
import pytest
from scipy import ndimage

from support.volumes import centre_mm, reordered
from temporalbone.atlas.calibration import calibrate
from temporalbone.atlas.finder import find_ears
from temporalbone.atlas.pose import Pose
from temporalbone.errors import UserError
from temporalbone.imaging.geometry import MIRROR, Grid, Volume, affine, apply, rotation
from temporalbone.imaging.resampling import inside, resample
from temporalbone.network.devices import CPU
from temporalbone.scans.reduction import reduced
from temporalbone.simulation.sample_scan import sample_pose
from temporalbone.structures import INCUS, INNER_EAR, MALLEUS, STAPES

pytestmark = pytest.mark.slow

PROBES = np.array([(0, 0, 0), (8, 0, 0), (0, 8, 0), (0, 0, -8)])


@pytest.fixture(scope="module")
def ear(other_scan):
    """An ear that is not the atlas's, placed as in a head."""
    scan = reduced(other_scan, 0.6, -1024)
    return scan.moved(affine(None, (36, 4, 2) - scan.grid.corners_mm.mean(0)))


@pytest.fixture(scope="module")
def pose(ear, segmenter):
    """Where the finder puts it. The first test holds this to the truth, and the others hold the finder to this."""
    return find_ears(ear, segmenter.atlas, CPU)["left"].atlas_to_patient


@pytest.fixture
def find(segmenter):
    return lambda scan: find_ears(scan, segmenter.atlas, CPU)


def assert_found(ears, **wanted):
    assert ears.keys() == wanted.keys()
    for side, pose in wanted.items():
        np.testing.assert_allclose(apply(ears[side].atlas_to_patient, PROBES), apply(pose, PROBES), atol=0.35)


def together(*volumes):
    corners = np.vstack([volume.grid.corners_mm for volume in volumes])
    grid = Grid.over(corners.min(0), corners.max(0), 0.8)
    parts = [np.where(inside(v.grid, grid), resample(v, grid).array, -1000) for v in volumes]
    return Volume(np.max(parts, 0), grid.index_to_mm)


def test_the_atlas_lands_on_another_subjects_structures(other_scan, other_truth, segmenter, find):
    ((side, found),) = find(other_scan).items()
    assert side == "left"
    for structure in (INNER_EAR, MALLEUS, INCUS, STAPES):
        usual = segmenter.atlas.probabilities[structure]
        placed = apply(found.atlas_to_patient @ usual.index_to_mm, ndimage.center_of_mass(usual.array))
        assert np.linalg.norm(placed - centre_mm(other_truth, structure.label)) < 1, structure.name


def test_the_side_is_the_ears_handedness_not_the_sign_of_x(ear, pose, find):
    across = affine(None, (-150, 0, 0))
    assert_found(find(ear.moved(across)), left=across @ pose)
    assert_found(find(ear.moved(MIRROR @ across)), right=MIRROR @ across @ pose)


def test_all_48_axis_orders(ear, pose, find):
    small = ear.crop(ear.grid.box_around(pose[None, :3, 3], 22))
    grid = Grid.over(pose[:3, 3] - 9, pose[:3, 3] + 9, 1.5)
    for n, (order, flips) in enumerate(product(permutations(range(3)), product((0, 1), repeat=3))):
        stored = reordered(small, order, flips)
        np.testing.assert_allclose(resample(stored, grid).array, resample(small, grid).array, atol=0.2)
        if n % 7 == 0:  # The whole search, for each order of the axes and nearly every set of flips.
            assert_found(find(stored), left=pose)


@pytest.mark.parametrize("turn", [(45, 0, 0), (-45, 0, 0), (0, 45, 0), (0, 0, -45), (26, -26, 26), (0, 170, 40)])
def test_a_turned_head(ear, pose, find, turn):
    motion = affine(rotation(turn))
    head = together(ear.moved(motion), ear.moved(motion @ MIRROR))
    assert_found(find(head), right=motion @ MIRROR @ pose, left=motion @ pose)


def test_ears_that_cannot_be_one_heads_are_refused(ear, find):
    with pytest.raises(UserError, match="two left ears"):
        find(together(ear, ear.moved(affine(None, (-80, 0, 0)))))
    with pytest.raises(UserError, match="do not face each other"):
        find(together(ear, ear.moved(affine(None, (150, 0, 0)) @ MIRROR)))


def test_an_ear_whose_mastoid_is_solid_bone(ear, pose, find):
    x, y, z = np.moveaxis(apply(np.linalg.inv(pose), ear.grid.points_mm()), -1, 0)
    cells = (np.hypot(np.hypot(x + 14, y - 9), z + 4) < 15) & (np.hypot(np.hypot(x + 3, y), z) > 7) & (y > 2)
    ears = find(ear.having(np.where(cells & (np.abs(ear.array - 40) > 100), 1600, ear.array)))
    np.testing.assert_allclose(apply(ears["left"].atlas_to_patient, PROBES), apply(pose, PROBES), atol=1)


def test_an_otic_capsule_with_air_all_round_it(ear, pose, find, segmenter):
    usual = resample(segmenter.atlas.probabilities[INNER_EAR].moved(pose), ear.grid, padding="zeros").array > 0.3
    beyond = ndimage.distance_transform_edt(~usual, ear.grid.spacing_mm) > 3.5
    ears = find(ear.having(np.where(beyond, -1000, ear.array)))
    np.testing.assert_allclose(apply(ears["left"].atlas_to_patient, PROBES), apply(pose, PROBES), atol=1)


def test_bone_with_no_labyrinth_is_no_ear(ear, pose, find):
    near = np.linalg.norm(ear.grid.points_mm() - pose[:3, 3], axis=-1) < 11
    assert not find(ear.having(np.where(near, 1500, ear.array)))
    assert not find(ear.having(np.random.default_rng(0).normal(0, 500, ear.array.shape)))
    assert not find(ear.having(np.full(ear.array.shape, np.nan)))


@pytest.mark.parametrize(("gain", "offset"), [(1, 0), (1, 1024), (0.08, 85), (13, 20000), (0.55, -300), (0.001, 0)])
def test_any_scale_of_values_is_found_and_brought_to_hu(ear, pose, sample, find, segmenter, gain, offset):
    assert_found(find(ear.having(ear.array * gain + offset)), left=pose)
    # An unknown scale is set by the otic capsule, so only an ear as dense as the atlas's gives its true values back.
    scan = sample.having(sample.array.astype(float) * gain + offset)
    scale = calibrate(scan, Pose(sample_pose("left"), 1), segmenter.atlas.template)
    assert scale.estimated == (gain != 1)
    hu = (np.array([40, 1800]) * gain + offset) * scale.gain + scale.offset
    np.testing.assert_allclose(hu, [40, 1800], atol=90 if scale.estimated else 0)
