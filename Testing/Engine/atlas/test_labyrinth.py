import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial import KDTree

from temporalbone.atlas.labyrinth import SPIRAL, WALL, LabyrinthModel
from temporalbone.imaging.geometry import affine, apply, rotation


@settings(max_examples=6)
@given(st.integers(0, 99), st.booleans())
def test_a_misplaced_labyrinth_is_recovered_even_with_its_apex_missing(seed, short):
    model, rng = LabyrinthModel.shipped(), np.random.default_rng(seed)
    amounts = rng.normal(size=len(model.modes_mm[WALL]))
    slip = affine(rotation(rng.normal(0, 2, 3)), rng.normal(0, 0.3, 3))
    true = {
        name: apply(slip, mean + np.tensordot(amounts, model.modes_mm[name], 1)) for name, mean in model.mean_mm.items()
    }
    seen = np.linalg.norm(true[WALL] - true["cochlear apex"], axis=1) > 2 * short
    fitted = model.fitted(true[WALL][seen])
    for name in (SPIRAL, "round window", "superior"):
        assert KDTree(true[name]).query(fitted[name])[0].max() < 0.45, name
