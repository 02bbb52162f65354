import numpy as np
import pytest

from temporalbone.imaging.geometry import Grid, Volume
from temporalbone.imaging.masks import pieces_of
from temporalbone.segmentation.rules.chain import joined_to_stapes

GRID = Grid.over((-4, -1, -1), (2, 1, 1), 0.1)
X, Y, Z = np.moveaxis(GRID.points_mm(), -1, 0)
ROD = np.hypot(Y - 0.2, Z) < 0.4


@pytest.mark.parametrize(
    ("gap_mm", "evidence", "pieces", "remarked"),
    [(0.8, 0.4, 1, False), (0.8, 0.15, 1, True), (0.8, 0.02, 2, False), (2, 0.4, 2, False)],
)
def test_only_a_short_gap_with_some_evidence_is_closed(gap_mm, evidence, pieces, remarked):
    stapes, incus = 0.9 * (ROD & (X > 0)), ROD * np.select([X + gap_mm < 0, X < 0], [0.9, evidence])
    mended = joined_to_stapes(Volume(incus, GRID.index_to_mm), Volume(stapes, GRID.index_to_mm))
    assert len(pieces_of((mended.probability.array > 0.5) | (stapes > 0.5))[1]) == pieces
    assert bool(mended.inferred.text) == remarked


@pytest.mark.parametrize(("evidence", "pieces"), [(0.3, 1), (0.02, 2)])
def test_a_tip_that_touches_the_stapes_is_joined_to_the_body_round_a_bend(evidence, pieces):
    bend = (np.hypot(Y - 0.2 + 0.5 * np.sin(np.pi * (X + 0.4) / -0.7), Z) < 0.2) & (np.abs(X + 0.75) <= 0.4)
    stapes = 0.9 * (ROD & (X > 0))
    incus = np.maximum(0.9 * (ROD & (X < 0) & (np.abs(X + 0.75) > 0.35)), evidence * bend)
    mended = joined_to_stapes(Volume(incus, GRID.index_to_mm), Volume(stapes, GRID.index_to_mm))
    assert len(pieces_of((mended.probability.array > 0.5) | (stapes > 0.5))[1]) == pieces
