import numpy as np
import pytest

from temporalbone.atlas.labyrinth import LabyrinthModel
from temporalbone.imaging.geometry import Grid, Volume
from temporalbone.imaging.masks import loops_of
from temporalbone.imaging.resampling import resample
from temporalbone.segmentation.rules.canals import with_canals_closed
from temporalbone.structures import INNER_EAR

GRID = Grid.over((-10, -10, -7), (10, 11, 11), 0.2)


@pytest.mark.parametrize(
    ("in_the_gap", "hu", "loops", "said"),
    [(0.4, 600, 3, False), (0.15, 600, 3, True), (0.4, 1800, 2, False), (0.02, 600, 2, False)],
)
def test_a_faint_canal_is_closed_but_not_through_bone_or_without_evidence(ear, in_the_gap, hu, loops, said):
    whole = 0.98 * (resample(ear.outlines[INNER_EAR].mask, GRID, padding="zeros").array > 0.5)
    arch_mm = LabyrinthModel.shipped().mean_mm["posterior"]
    gap = np.linalg.norm(GRID.points_mm() - arch_mm[len(arch_mm) // 2], axis=-1) < 1.6
    seen = np.where(gap, in_the_gap * whole, whole)
    assert loops_of(seen > 0.5) == 2
    mended = with_canals_closed(*(Volume(each.astype(np.float32), GRID.index_to_mm) for each in (seen, hu * gap)))
    assert loops_of(mended.probability.array > 0.5) == loops
    assert ("posterior canal" in mended.inferred.text) == said
    assert ((mended.probability.array > 0.5) & (whole == 0)).sum() < 10
