import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from temporalbone.imaging.masks import pieces_of
from temporalbone.imaging.runs import Runs


@st.composite
def label_arrays(draw):
    rng = np.random.default_rng(draw(st.integers(0, 2**16)))
    shape = draw(st.tuples(*[st.integers(1, 18)] * 3))
    filled = draw(st.sampled_from([0, 0.05, 0.2, 0.5, 1]))
    labels = (rng.choice([1, 2, 13], shape) * (rng.random(shape) < filled)).astype(np.uint8)
    return labels.transpose(draw(st.permutations(range(3))))


@given(label_arrays())
def test_boxes_are_scipys(labels):
    expected = {label: box for label, box in enumerate(ndimage.find_objects(labels), 1) if box}
    assert list(Runs.of(labels).boxes().items()) == list(expected.items())


@given(label_arrays(), st.sampled_from([1, 2, 3]))
def test_pieces_are_scipys_and_numbered_alike(labels, connectivity):
    expected, _ = ndimage.label(labels, ndimage.generate_binary_structure(3, connectivity))
    pieces, counts = pieces_of(labels > 0, connectivity)
    assert np.array_equal(pieces, expected)
    assert counts.tolist() == np.bincount(expected.ravel())[1:].tolist()
