import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from skimage.measure import euler_number

from temporalbone.atlas.stapes import Stapes
from temporalbone.imaging.geometry import Grid, Volume
from temporalbone.imaging.masks import pieces_of
from temporalbone.imaging.resampling import resample
from temporalbone.imaging.tubes import outside_balls_mm
from temporalbone.segmentation.rules.stapes import with_closed_arch

GRID = Grid.over((-6.5, -4.5, -5.5), (1.5, 3.5, 1.5), 0.125)
RESULT_GRID = Grid.over((-6.5, -4.5, -5.5), (1.5, 3.5, 1.5), 0.2)


def some_stapes(seed):
    rng = np.random.default_rng(seed)
    shift_mm = rng.normal(0, 0.25, 3)
    return Stapes(
        footplate_mm=np.add(shift_mm, (-1.2, -0.7, -1.3)),
        head_mm=shift_mm + rng.normal((-3.8, -1.3, -2.7), 0.2),
        lengthwise=rng.normal((0.27, -0.94, 0), (0.02, 0.02, 0.12)),
    )


def mended(stapes, strengths):
    parts = [strengths.get(name, 0.9) * (outside_balls_mm(GRID, balls) < 0) for name, balls in stapes.parts().items()]
    found = with_closed_arch(Volume(np.max(parts, 0).astype(np.float32), GRID.index_to_mm))
    mask = resample(found.probability, RESULT_GRID).array > 0.5
    return mask, len(pieces_of(mask)[1]) - euler_number(mask, 3), found.inferred.text


@settings(max_examples=10)
@given(st.integers(0, 999))
def test_faint_crura_are_closed_where_they_lie(seed):
    stapes = some_stapes(seed)
    mask, loops, _ = mended(stapes, {"anterior crus": 0.4, "posterior crus": 0.4})
    assert len(pieces_of(mask)[1]) == 1
    assert loops >= 1
    assert outside_balls_mm(RESULT_GRID, stapes.balls(), 1)[mask].max() < 0.25


def test_a_crus_that_was_barely_seen_is_said_to_be_inferred():
    _, loops, inferred = mended(some_stapes(0), {"anterior crus": 0.2})
    assert (loops, inferred) == (1, "its anterior crus was barely seen and is inferred")


@pytest.mark.parametrize("lost", [["posterior crus"], ["anterior crus", "posterior crus", "head"]])
def test_what_is_absent_stays_absent(lost):
    stapes = some_stapes(1)
    mask, loops, _ = mended(stapes, dict.fromkeys(lost, 0.0))
    kept = np.vstack([balls for name, balls in stapes.parts().items() if name not in lost])
    assert loops == 0
    assert outside_balls_mm(RESULT_GRID, kept, 1)[mask].max() < 0.25
