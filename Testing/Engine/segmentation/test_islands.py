import numpy as np
import pytest

from temporalbone.imaging.geometry import Grid, Volume
from temporalbone.segmentation.islands import remove_islands
from temporalbone.structures import CAROTID, FACIAL_NERVE, INCUS, INNER_EAR, STAPES


def boxes(structure, spacing_mm, *spans_mm):
    """Boxes in a row along x, each given by its start, length and width."""
    grid = Grid.over((0, 0, 0), (40, 8, 8), spacing_mm)
    x, y, z = np.moveaxis(grid.points_mm(), -1, 0)
    mask = np.any([(x > a) & (x < a + length) & (y < width) & (z < width) for a, length, width in spans_mm], 0)
    return Volume(mask.astype(np.uint8) * np.uint8(structure.label), grid.index_to_mm)


@pytest.mark.parametrize("spacing_mm", [0.15, 0.4])
@pytest.mark.parametrize(
    ("structure", "kept", "stray"),
    [
        pytest.param(STAPES, [(0, 0.4, 0.4)], [], id="a stapes of a few voxels"),
        pytest.param(STAPES, [(0, 0.8, 1.2), (2, 0.4, 0.4)], [(8.8, 0.4, 0.4)], id="a stapes whose head is apart"),
        pytest.param(
            FACIAL_NERVE, [(0, 9, 1.5), (10.5, 1, 0.8), (13, 1, 0.8), (20, 6, 1.5)], [(35, 1, 0.8)], id="a broken nerve"
        ),
        pytest.param(INNER_EAR, [(0, 5, 5), (12, 4, 4)], [(30, 1, 1)], id="a cochlea with no link to the vestibule"),
        pytest.param(CAROTID, [(0, 20, 6)], [(22, 3, 3)], id="marrow beside the carotid"),
        pytest.param(INCUS, [], [(0, 0.5, 0.5)], id="a speck where there is no incus"),
    ],
)
def test_what_stays_and_what_goes(spacing_mm, structure, kept, stray):
    before, wanted = boxes(structure, spacing_mm, *kept, *stray), boxes(structure, spacing_mm, (0, 0, 0), *kept)
    assert (before.array != wanted.array).any() == bool(stray)
    np.testing.assert_array_equal(remove_islands(before).array, wanted.array)


def test_a_wet_cell_beside_the_nerve_goes_but_a_piece_of_its_size_beyond_the_end_stays():
    nerve = boxes(FACIAL_NERVE, 0.2, (0, 25, 1.5), (26.5, 2, 1.5))
    with_cell = nerve.array | np.roll(boxes(FACIAL_NERVE, 0.2, (12, 2, 1.5)).array, 14, axis=0)
    assert with_cell.sum() > nerve.array.sum()
    np.testing.assert_array_equal(remove_islands(nerve.having(with_cell)).array, nerve.array)
