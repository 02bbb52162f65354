import numpy as np
import pytest
from scipy import ndimage

from temporalbone.imaging.geometry import Grid, Volume
from temporalbone.imaging.masks import pieces_of, surface_mm
from temporalbone.segmentation.rules.bulb import join_bulb
from temporalbone.structures import JUGULAR_BULB

GRID = Grid.over((-5, -5, -5), (20, 5, 5), 0.25)
POINTS_MM = GRID.points_mm()
BULB = np.linalg.norm(POINTS_MM, axis=-1) < 3


def joined(gap_mm, wall_hu=40, taken=False):
    sinus = np.linalg.norm(POINTS_MM - (6 + gap_mm, 0, 0), axis=-1) < 3
    hu = np.where(np.abs(POINTS_MM[..., 0] - 3 - gap_mm / 2) < 0.4, wall_hu, 40).astype(np.float32)
    new = Volume(BULB * np.uint8(JUGULAR_BULB.label), GRID.index_to_mm)
    doubt = join_bulb(new, ~(sinus | taken), surface_mm(new.having(sinus)), new.having(hu))
    return new.array == JUGULAR_BULB.label, sinus, doubt.text


def test_a_gap_of_soft_tissue_is_joined_and_said_to_be_inferred():
    bulb, sinus, doubt = joined(4)
    assert len(pieces_of(bulb | sinus)[1]) == 1
    assert not (bulb & sinus).any()
    assert doubt == "its last 4 mm to the sigmoid sinus are inferred"


@pytest.mark.parametrize(("gap_mm", "wall_hu"), [(4, 1200), (4, -900), (10, 40), (0.5, 1200)])
def test_bone_air_and_a_wide_gap_are_left_alone(gap_mm, wall_hu):
    bulb, _, doubt = joined(gap_mm, wall_hu)
    assert np.array_equal(bulb, BULB)
    assert not doubt


@pytest.mark.parametrize("gap_mm", [0.1, 0.7, 4])
def test_the_two_share_a_face_as_wide_as_a_vein(gap_mm):
    bulb, sinus, doubt = joined(gap_mm)
    assert (ndimage.binary_dilation(bulb) & sinus).sum() * 0.25**2 > 8
    assert np.linalg.norm(POINTS_MM[bulb][:, 1:], axis=1).max() < 3.25, "no wider than the bulb and a voxel"
    assert bool(doubt) == (gap_mm > 1)


def test_the_join_leaves_a_users_segment_its_voxels():
    own = np.abs(POINTS_MM[..., 0] - 5) < 0.5
    assert joined(4)[0][own].any()
    assert not joined(4, taken=own)[0][own].any()
