import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from temporalbone.errors import Cancelled
from temporalbone.network.spec import Windows
from temporalbone.network.windows import blended, fitted, window_starts

sides = st.integers(1, 5).map(lambda n: 8 * n)


def voxelwise(image, prior, within=None):
    for axis in (2, 3, 4):
        prior = prior.repeat_interleave(2, axis)
    return torch.cat([image, prior], 1)


@given(st.tuples(sides, sides, sides), st.integers(0, 6), st.integers(1, 4))
def test_every_voxel_gets_its_own_probabilities(shape, overlap, batch):
    torch.manual_seed(0)
    image, prior = torch.randn(shape), torch.randn(2, *(n // 2 for n in shape))
    wanted = voxelwise(image[None, None], prior[None])[0].softmax(0)
    torch.testing.assert_close(blended(voxelwise, image, prior, Windows(16, overlap), batch), wanted)


@given(st.integers(3, 60), st.integers(0, 9))
def test_windows_cover_the_axis_with_the_overlap_asked_for(eighths, overlap):
    windows = fitted(8 * eighths, Windows(24, overlap), 8)
    starts = torch.tensor(window_starts(8 * eighths, windows))
    assert windows.size in (8, 16, 24)
    assert (starts[0], starts[-1]) == (0, 8 * eighths - windows.size)
    assert (starts.diff() <= windows.size - 2 * overlap).all()
    assert len(starts) == len(window_starts(8 * eighths, Windows(24, overlap)))


def test_windows_that_disagree_fade_into_each_other():
    votes = iter([9.0, -9.0])

    def network(image, prior, within=None):
        return torch.cat([image * 0, image * 0 + next(votes)], 1)

    line = blended(network, torch.zeros(48, 8, 8), torch.zeros(0, 24, 4, 4), Windows(32, 8))[1, :, 0, 0]
    assert line[0] > 0.99 > 0.01 > line[-1]
    assert -0.3 < line.diff().min() <= line.diff().max() < 1e-6


def test_progress_can_cancel():
    seen = []

    def progress(share):
        seen.append(share)
        if share > 0.3:
            raise Cancelled

    with pytest.raises(Cancelled):
        blended(voxelwise, torch.zeros(64, 8, 8), torch.zeros(1, 32, 4, 4), Windows(16, 0), 1, progress)
    assert seen == [0, 0.25, 0.5]
