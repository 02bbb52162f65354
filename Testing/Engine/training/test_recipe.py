"""The recipe's first steps on the real anatomy, and the simulator on what they prepare."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from temporalbone.atlas.atlas import Atlas
from temporalbone.imaging.geometry import Grid
from temporalbone.network.devices import CPU
from temporalbone.network.model import Model
from temporalbone.simulation import codes, phantom, tissue, variation
from temporalbone.simulation.library import Library
from temporalbone.structures import INCUS, INTERNAL_AUDITORY_CANAL, SIGMOID_SINUS
from temporalbone.training import bundled, recipe


@pytest.fixture(scope="module")
def work(shared, tmp_path_factory):
    recipe.prepare_arrays(shared / "anatomy", folder := tmp_path_factory.mktemp("work"))
    return folder


@pytest.fixture(scope="module")
def library(work):
    return Library.load(work / "library.npz")


def test_the_recipe_gives_the_shipped_atlas_and_spec(work, segmenter):
    built = Atlas.load(work / "models" / "atlas")
    for parts in (lambda atlas: [atlas.template], lambda atlas: atlas.probabilities.values()):
        ours, shipped = (np.ravel([part.array for part in parts(atlas)]) for atlas in (built, segmenter.atlas))
        assert np.corrcoef(ours, shipped)[0, 1] > 0.98
    recipe.train(work, CPU, stop_at=2)
    assert Model.load(work / "models" / "bundled").spec == replace(segmenter.model.spec, atlas_sha256=built.sha256)


def test_all_the_anatomy_is_used_but_the_validation_subjects(work, library):
    assert len(library.donors) == 13 + 73
    batches = bundled.batches_for(bundled.FINE, work)
    (simulated, _), (real, _) = batches.sources
    assert library.donors.keys() - {variant.donor for variant in simulated.variants} == set(bundled.VALIDATION_EARS)
    assert len(real.paths) == 8
    assert not {path.stem for path in real.paths} & set(bundled.VALIDATION_CASES)
    torch.testing.assert_close(batches[5], batches[5])


def test_the_sinus_presses_on_bone_and_the_canal_spans_its_published_range(library):
    grid, rng, volumes = Grid.over((-30, -10, -28), (22, 40, 16), 0.6), np.random.default_rng(0), []
    for variant in library.variants[:4] * 10:
        drawn = phantom.draw(library, variant, grid, rng)
        sinus, hu = drawn.labels == SIGMOID_SINUS.label, tissue.paint(drawn, tissue.typical_palette())
        rim = torch.nn.functional.max_pool3d(sinus[None].float(), 3, 1, 1)[0].bool() & ~sinus
        assert (hu[rim] > 400).float().mean() > 0.15
        volumes.append(int((drawn.labels == INTERNAL_AUDITORY_CANAL.label).sum()) * grid.voxel_mm3)
    assert min(volumes) < 160
    assert max(volumes) > 380


def test_a_lost_ossicle_leaves_both_the_image_and_the_truth(library):
    drawn = phantom.draw(
        library, library.variants[9], Grid.over((-12, -9, -6), (0, 3, 6), 0.2), np.random.default_rng(0)
    )
    was, after = drawn.labels == INCUS.label, variation.without(drawn, [INCUS.label])
    assert was.sum() > 500
    assert not (after.labels == INCUS.label).any()
    assert (after.tissue[was] == codes.CAVITY).float().mean() > 0.9
    assert tissue.paint(after, tissue.typical_palette())[was].median() == -1000
