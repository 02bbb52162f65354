import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from support.volumes import geometries, reordered
from temporalbone.imaging.fingerprint import EMPTY, Fingerprint
from temporalbone.imaging.geometry import Volume, affine, rotation

MASK = np.random.default_rng(0).random((5, 6, 7)) < 0.5


def fingerprint(mask):
    return Fingerprint.of(mask, np.eye(4))


@given(geometries, st.permutations(range(3)), st.tuples(*[st.booleans()] * 3))
def test_only_a_change_of_the_voxels_or_their_place_counts(geometry, order, flips):
    mask = Volume(MASK, geometry + np.pad(np.arange(9).reshape(3, 3) * 1e-4, (0, 1)))  # So that no two axes tie.
    before = fingerprint(mask)
    turn = affine(rotation((70, 20, 130)), (5, 6, 7))
    assert before.differs_from(Fingerprint.of(mask.moved(turn), np.linalg.inv(turn))) is False
    assert before.differs_from(fingerprint(reordered(mask, order, flips))) is False
    assert before.differs_from(fingerprint(mask.having(MASK[::-1]))) is True
    assert before.differs_from(fingerprint(mask.moved(affine(None, (0, 0.1, 0))))) is True


def test_with_only_a_volume_to_go_by_an_equal_one_is_unknown():
    now = fingerprint(Volume(MASK, np.eye(4)))
    assert Fingerprint(now.volume_mm3).differs_from(now) is None
    assert Fingerprint(now.volume_mm3 + 1).differs_from(now) is True
    assert (now.differs_from(EMPTY), EMPTY.differs_from(now), EMPTY.differs_from(EMPTY)) == (True, True, False)
