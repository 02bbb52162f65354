"""The recipe's first steps on the real anatomy, and the simulator on what they prepare."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from temporalbone.atlas.atlas import Atlas
from temporalbone.imaging.geometry import Grid
from temporalbone.imaging.itk import read_volume
from temporalbone.imaging.masks import pieces_of
from temporalbone.imaging.resampling import resample
from temporalbone.models.catalogue import first_bundled_model
from temporalbone.models.model import Model
from temporalbone.network.devices import CPU
from temporalbone.simulation import codes, phantom, tissue, variation
from temporalbone.simulation.library import Library
from temporalbone.structures import FACIAL_NERVE, INCUS, INNER_EAR, INTERNAL_AUDITORY_CANAL, SIGMOID_SINUS
from temporalbone.training import bundled, recipe
from temporalbone.training.cases import Case
from temporalbone.training.networks import carried_over

pytestmark = pytest.mark.slow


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
    recipe.Recipe(work, CPU, stop_at=2).run(Model.load(first_bundled_model()))
    assert Model.load(work / "models" / "bundled").spec == replace(segmenter.model.spec, atlas_sha256=built.sha256)


def test_all_the_anatomy_is_used_but_the_validation_subjects(work, library):
    assert len(library.donors) == 13 + 73 + 1
    batches = bundled.batches_for(bundled.FINE, work)
    (simulated, _), (real, _), (sharp, _) = batches.sources
    assert library.donors.keys() - {variant.donor for variant in simulated.variants} == set(bundled.VALIDATION_EARS)
    assert len(real.paths) == 8
    assert not {path.stem for path in real.paths} & set(bundled.VALIDATION_CASES)
    for path in sharp.paths:  # The left labyrinth lies about 75 mm medial to the right one.
        assert Case.load(path).hu.grid.corners_mm[:, 0].max() < 50
    batches[37]  # It shares phantoms with step 5, which must not depend on that.
    torch.testing.assert_close(batches[5], bundled.batches_for(bundled.FINE, work)[5])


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
    was, after = drawn.labels == INCUS.label, drawn.without(INCUS)
    assert was.sum() > 500
    assert not (after.labels == INCUS.label).any()
    assert (after.tissue[was] == codes.CAVITY).float().mean() > 0.9
    assert tissue.paint(after, tissue.typical_palette())[was].median() == -1000


def test_the_sinus_of_the_sharp_right_ear_is_where_the_contrast_is(work, shared, segmenter):
    case, truth = (
        Case.load(work / "cases" / "sharp right, bone.npz"),
        read_volume(shared / "sharp-head" / "sinus-truth.nrrd"),
    )
    right = truth.crop((slice(None), slice(None), slice(truth.grid.shape[2] // 2)))
    to_patient = read_volume(shared / "sharp-head" / "bone.nrrd").index_to_mm @ case.hu.grid.mm_to_index
    band = right.array.any((1, 2))
    drawn = resample(case.labels.moved(to_patient), right.grid, "nearest", "zeros").array[band] == SIGMOID_SINUS.label
    assert 2 * (drawn & (right.array[band] > 0)).sum() / (drawn.sum() + (right.array > 0).sum()) > 0.85


@pytest.fixture(scope="module")
def plain(library):
    grid = Grid.over((-14, -11, -18), (10, 22, 11), 0.2)
    return phantom.draw(library, library.variants[1], grid, np.random.default_rng(0), strength=0.5)


@pytest.mark.parametrize("edit", variation.NORMAL + variation.DISEASE, ids=lambda edit: edit.change.__name__)
def test_an_edit_changes_the_ear_and_labels_no_bone_or_air_as_fluid(plain, edit):
    edited = [edit.change(plain, np.random.default_rng(seed)) for seed in range(3)]
    assert any((each.labels != plain.labels).any() or (each.tissue != plain.tissue).any() for each in edited)
    for each in edited:
        hu = tissue.paint(each, tissue.typical_palette())
        assert set(hu[each.mask(FACIAL_NERVE, INNER_EAR) & ~each.made_of(codes.IMPLANT)].tolist()) == {tissue.SOFT_HU}
        sizes = pieces_of(each.mask(FACIAL_NERVE).numpy())[1]
        assert sizes.max() > 0.97 * sizes.sum()


def test_a_warped_phantom_places_a_ball_where_it_measures_that_ball(plain):
    centre_mm = (-6, 5, -7)
    placed, measured = plain.outside_mm(np.array([[*centre_mm, 1.5]])) < 0, plain.distance_mm(centre_mm) < 1.5
    np.testing.assert_allclose(placed.nonzero().float().mean(0), measured.nonzero().float().mean(0), atol=0.3)


def test_a_network_that_is_carried_over_keeps_its_logits_for_the_classes_it_had():
    first = Model.load(first_bundled_model())
    source = first.spec.passes[0]
    network = carried_over(first.networks[source.name], source, bundled.FINE).eval()
    image, priors = torch.randn(1, 1, 16, 16, 16), torch.rand(1, 256, 8, 8, 8)
    before = first.networks[source.name](image, priors[:, list(source.atlas_labels)])
    after = network(image, priors[:, list(bundled.FINE.atlas_labels)])
    for label in set(source.labels) & set(bundled.FINE.labels):
        old, new = (each.labels.index(label) + 1 for each in (source, bundled.FINE))
        torch.testing.assert_close(after[:, new], before[:, old], atol=1e-3, rtol=1e-4)
