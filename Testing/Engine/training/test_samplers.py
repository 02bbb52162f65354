from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from temporalbone.training.real_patches import RealPatches
from temporalbone.training.samplers import Sampler

BOX = np.array([(0, 0, 0), (40, 20, 30)], float)
POINTS = {1: np.full((900, 3), -1.0), 6: np.full((100, 3), -6.0), 7: np.empty((0, 3))}


def centres(kind, count=3000):
    sampler, rng = Sampler(kind, POINTS, BOX, 10), np.random.default_rng(0)
    return np.array([sampler.centre_mm(n, rng) for n in range(count)])


@pytest.mark.parametrize(("kind", "shares"), [("balanced", (1 / 3, 1 / 3, 1 / 3)), ("foreground", (0.5, 0.45, 0.05))])
def test_the_share_of_each_class(kind, shares):
    x = centres(kind)[:, 0]
    assert (
        stats.chisquare([(x >= 0).sum(), (x == -1).sum(), (x == -6).sum()], np.multiply(shares, len(x))).pvalue > 0.01
    )


def test_uniform_covers_the_box_evenly():
    assert all(stats.kstest(axis, "uniform").pvalue > 0.01 for axis in (centres("uniform") / BOX[1]).T)


def test_the_grid_tiles_the_box():
    counts = Counter(map(tuple, centres("grid", 48)))
    assert counts == {(x, y, z): 2 for x in (5, 15, 25, 35) for y in (5, 15) for z in (5, 15, 25)}


def test_each_volume_gives_its_windows_once_an_epoch():
    source = RealPatches([Path(name) for name in "abcdefgh"], None, windows_per_volume=32)
    turns = [source.turn(n) for n in range(2 * 8 * 32)]
    assert set(Counter(path for path, _ in turns[:256]).values()) == {32}
    assert len(set(turns)) == len(turns)
