import csv

import monai.metrics
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from scipy import ndimage, stats

from support.command import temporalbone
from support.volumes import spacings
from temporalbone.imaging.geometry import Volume, affine
from temporalbone.imaging.itk import write_volume
from temporalbone.training.evaluation.metrics import scores


@pytest.mark.filterwarnings("ignore")
@given(spacings, st.integers(0, 99))
def test_the_measures_agree_with_monai(spacing, seed):
    noise = ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=(2, 14, 16, 18)), (0.7, 1.5, 1.5, 1.5))
    masks = np.pad(noise > 0.03, [(0, 0), *[(1, 1)] * 3])
    found = scores(*(Volume(mask.astype(np.uint8), affine(np.diag(spacing))) for mask in masks))[1]
    a, b = torch.from_numpy(masks)[:, None, None]
    assert found.dice == pytest.approx(float(monai.metrics.compute_dice(a, b)), 1e-5)
    assert found.jaccard == pytest.approx(float(monai.metrics.compute_iou(a, b)), 1e-5)
    wanted = monai.metrics.compute_hausdorff_distance(a, b, True, percentile=95, spacing=list(spacing))
    assert found.hausdorff95_mm == pytest.approx(float(wanted), 1e-4)
    means = [
        monai.metrics.compute_average_surface_distance(*pair, True, spacing=list(spacing)) for pair in ((a, b), (b, a))
    ]
    assert found.mean_surface_mm == pytest.approx(float(max(means)), 1e-4)


@pytest.mark.slow
def test_the_command_gives_a_table_a_plot_and_a_paired_test(tmp_path):
    def write(path, length):
        array = np.zeros((6, 6, 24), np.uint8)
        array[1:4, 1:4, :length], array[5, 5, :2] = 4, 2 * (length != 20)
        path.parent.mkdir(parents=True, exist_ok=True)
        write_volume(Volume(array, affine()), path)

    lengths = {"=a [b]": (18, 10), "b": (16, 12), "c": (19, 8)}
    for name, (ours, theirs) in lengths.items():
        write(tmp_path / "truth" / f"{name}-truth.nrrd", 20)
        write(tmp_path / "ours" / name / "left.seg.nrrd", ours)
        write(tmp_path / "theirs" / f"{name}.nrrd", theirs)
    done = temporalbone("evaluate", "ours", "truth", "--against", "theirs", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    dice = 2 / (1 + 20 / np.array(list(lengths.values())))
    with (tmp_path / "temporalbone-evaluation" / "evaluation.csv").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    assert [(row["case"], row["structure"]) for row in rows[:3]] == [
        (name, "malleus") for name in ("'=a [b]", "b", "c")
    ]
    np.testing.assert_allclose([float(row["dice"]) for row in rows], dice.T.ravel(), atol=1e-4)
    assert f"{stats.ttest_rel(*dice.T).pvalue:.3g}" in done.stdout
    assert "=a [b]" in done.stdout
    assert Image.open(tmp_path / "temporalbone-evaluation" / "evaluation.png").width > 500
