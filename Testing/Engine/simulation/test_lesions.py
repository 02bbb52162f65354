import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from temporalbone.anatomy.content import DEPARTURES, Content
from temporalbone.imaging.geometry import Grid
from temporalbone.imaging.resampling import resample
from temporalbone.simulation import lesions
from temporalbone.simulation.lesions import kinds
from temporalbone.simulation.lesions.canvas import Canvas

GRID = Grid.over((-17, -10, -10), (7, 12, 8), 0.5)


@pytest.fixture(scope="module")
def canvas_for(planned_ear):
    hu = torch.from_numpy(resample(planned_ear.scan.hu, GRID).array)
    labels = resample(planned_ear.labels.moved(planned_ear.scan.patient_to_atlas), GRID, "nearest", "zeros")

    def canvas(seed):
        air = (hu / -1000).clamp(0, 1)
        return Canvas(GRID, hu.clone(), air, torch.from_numpy(labels.array), 0.0, np.random.default_rng(seed))

    return canvas


@pytest.mark.parametrize("kind", lesions.KINDS, ids=lambda kind: kind.paint.__name__)
def test_the_truth_marks_where_a_lesion_changed_the_scan_and_in_which_way(kind, canvas_for):
    marked = 0
    for seed in range(3):
        canvas = canvas_for(seed)
        before = canvas.hu
        lesions.paint_a_lesion(canvas, (kind,))
        change, contents = canvas.hu - before, canvas.contents()
        departs = torch.isin(contents, torch.tensor(DEPARTURES))
        marked += int(departs.sum())
        for content in (Content.FILLED_SPACE, Content.FILLED_EAR_CANAL, Content.NEW_BONE):
            assert not (change[contents == content].mean() < 100), content
        for content in (Content.LUCENT_BONE, Content.AIR_IN_FLUID):
            assert not (change[contents == content].mean() > -200), content
        if kind.paint not in (kinds.cavity, kinds.new_bone, kinds.widening):  # These change the scalp or cells too.
            assert not (change.abs() > 900)[~canvas.near(departs, 1.5)].any()
    assert marked > 10


@settings(max_examples=8)
@given(seed=st.integers(0, 2**32))
def test_lesions_follow_from_the_seed_and_leave_the_healthy_ear_as_it_was(canvas_for, seed):
    first, second = canvas_for(seed), canvas_for(seed)
    healthy = first.hu
    for canvas in (first, second):
        lesions.paint_a_lesion(canvas)
    assert torch.equal(first.hu, second.hu)
    assert torch.equal(healthy, canvas_for(seed).hu)


def test_a_solid_mastoid_is_no_departure(canvas_for):
    canvas = canvas_for(0)
    before = int(canvas.spaces.sum())
    kinds.with_fewer_cells(canvas)
    assert int(canvas.spaces.sum()) < 0.9 * before
    assert not canvas.departures.any()
