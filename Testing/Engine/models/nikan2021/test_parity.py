"""Against outputs of the real NiftyNet for a stand-in checkpoint."""

import contextlib
import json
import shutil

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from support.command import assert_refused, temporalbone
from temporalbone.errors import UserError
from temporalbone.imaging.geometry import Volume, affine
from temporalbone.imaging.itk import read_volume
from temporalbone.models.nikan2021 import checkpoint, container
from temporalbone.models.nikan2021.conversion import SPEC, import_checkpoint
from temporalbone.network.devices import CPU, for_inference
from temporalbone.network.spec import Windows
from temporalbone.network.standardisation import Standardiser
from temporalbone.network.windows import stitched
from temporalbone.segmentation.islands import keep_largest

pytestmark = pytest.mark.slow

WINDOWS = SPEC.passes[0].windows
INNER = (slice(36, -36),) * 3


def test_the_published_index_is_parsed(release):
    entries = json.loads((release / "published_index.json").read_text())["entries"]
    wanted = {e["name"]: (e["shape"], e["offset"], e["size"], e["masked_crc32c"]) for e in entries}
    assert checkpoint.parse_index((release / "published.index").read_bytes()) == wanted


@given(st.integers(0, 21828), st.binary(min_size=1, max_size=4), st.booleans())
def test_a_fuzzed_index_is_parsed_or_refused(release, place, noise, checked):
    index = (release / "published.index").read_bytes()
    with pytest.MonkeyPatch.context() as patch, contextlib.suppress(UserError):
        if not checked:  # Let the damage past the checksum, to the parser behind it.
            patch.setattr(
                checkpoint, "_block", lambda data, at: data[(a := checkpoint._varint(at)) : a + checkpoint._varint(at)]
            )
        assert len(checkpoint.parse_index(index[:place] + noise + index[place + len(noise) :])) <= 486


def test_damaged_data_is_refused(release, tmp_path):
    for path in (release / "standin").iterdir():
        data = bytearray(path.read_bytes())
        data[len(data) // 2] ^= path.suffix != ".index"
        (tmp_path / path.name).write_bytes(data)
    with pytest.raises(UserError, match="checksums"):
        import_checkpoint(tmp_path)


def test_logits_match_plain_and_tuned(release, stand_in):
    network, wanted = stand_in.networks["whole"], np.load(release / "small_patch.npz")
    assert sum(p.numel() for p in network.parameters()) == 880162
    for one in (network, for_inference(network, CPU)):
        with torch.no_grad():
            np.testing.assert_allclose(
                one(torch.from_numpy(wanted["input"])[None, None])[0], wanted["logits"], atol=1e-3
            )


@pytest.mark.parametrize("name", ["plain", "tied", "saturated", "padded"])
def test_normalisation_matches(release, name):
    cases = np.load(release / "normalisation_cases.npz")
    values = cases[f"{name}_input"].astype(np.float32)
    found = Standardiser.of(values, SPEC.normalisation.histogram_targets)(values)
    np.testing.assert_allclose(found, cases[f"{name}_output"], atol=1e-4)


def test_orientation_matches(release):
    cases = np.load(release / "orientation_cases.npz")
    for direction, shape, wanted in zip(cases["directions_lps"], cases["shapes"], cases["outputs_flat"], strict=True):
        volume = Volume(cases["input_ijk"].T, affine(direction[:, ::-1]))
        order, flips = container.towards_ars(volume)
        np.testing.assert_array_equal(np.flip(volume.array.transpose(order), flips), wanted.reshape(shape))


def test_each_voxel_is_written_by_the_same_window_as_in_the_release(release):
    cases = np.load(release / "stitching_cases.npz")
    for name in (name for name in cases if name.endswith("batch10")):
        wanted = np.flip(cases[name].transpose(1, 0, 2), (0, 1))[INNER]
        places = torch.arange(cases[name].size, dtype=torch.int32).reshape(
            np.array(cases[name].shape)[[1, 0, 2]].tolist()
        )
        found = stitched(
            lambda x, _, box: x[..., :1, :1, :1].expand_as(x)[(..., *box)], places, WINDOWS, lambda x: x[0]
        ).numpy()[INNER]
        pairs = np.unique(found.astype(np.int64) * 256 + wanted)
        assert len(pairs) == len(np.unique(found)) == len(np.unique(wanted)), name


@given(st.tuples(*[st.integers(3, 50)] * 3))
def test_the_rim_and_short_axes_are_labelled_too(shape):
    image = torch.rand(shape) + 1
    torch.testing.assert_close(
        stitched(lambda x, _, box: x[(..., *box)], image, Windows(16, 4, "discard"), lambda x: x[0], 3), image
    )


def test_resampling_and_islands_follow_the_release():
    volume = Volume(np.full((10, 20, 30), 100, np.int16), affine(np.diag([0.6, 0.2, 0.15388]), (1, 2, 3)))
    found = container.resampled(volume, SPEC.spacing_mm)
    assert (found.array.shape, found.array.dtype, found.array[-1, 0, 0]) == ((39, 26, 30), np.int16, -2000)
    np.testing.assert_allclose(found.index_to_mm, affine(np.diag([6 / 39, 4 / 26, 0.15388]), (1, 2, 3)))
    pieces = np.zeros((2, 8, 5), np.uint8)
    for n in range(4):
        pieces[:, 2 * n, : n + 1] = [[2], [3]]
    kept = keep_largest(volume.having(pieces)).array
    assert [(kept == 2).sum(), (kept == 3).sum()] == [9, 4]


def test_import_and_infer_match_the_release(release, tmp_path):
    assert temporalbone("models", "import", release / "standin", "-o", tmp_path / "m").returncode == 0
    labels, copy = tmp_path / "labels.nii.gz", tmp_path / "resampled.nrrd"
    arguments = (
        "infer",
        "-i",
        shutil.copy(release / "input.nii.gz", tmp_path),
        "-o",
        labels,
        "--model",
        tmp_path / "m",
    )
    done = temporalbone(*arguments, "-r", copy, "--no-island-removal")
    assert done.returncode == 0, done.stderr
    found, wanted = read_volume(labels), read_volume(release / "labels_batch10.nii.gz")
    assert (found.array != wanted.array)[INNER].sum() < 100
    assert found.array[:36].any()
    np.testing.assert_allclose(found.index_to_mm, wanted.index_to_mm, atol=1e-5)
    np.testing.assert_array_equal(read_volume(copy).array, read_volume(release / "input.nii.gz").array)
    assert_refused(temporalbone(*arguments), "already exists")
