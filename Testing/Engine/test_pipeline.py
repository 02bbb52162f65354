import subprocess
import sys

import numpy as np
import pytest
from scipy import ndimage

from support.command import ENVIRONMENT, ROOT
from support.dicom import write_series
from support.manual import tables
from support.volumes import least_dice, reordered
from temporalbone.errors import Cancelled, NoEarError
from temporalbone.imaging.geometry import MIRROR, Volume
from temporalbone.imaging.itk import read_volume
from temporalbone.imaging.resampling import resample
from temporalbone.network.pwd3dnet import PWD3DNet
from temporalbone.options import Options
from temporalbone.pipeline import Segmenter
from temporalbone.results.folder import write_result
from temporalbone.scans.reduction import reduced
from temporalbone.scans.scan import Scan
from temporalbone.structures import BY_LABEL, CORE_STRUCTURES, INCUS, MALLEUS
from temporalbone.training.evaluation.metrics import scores


def dice_in_the_model_card():
    """Its columns are the eight structures, in their order. A cell gives Dice first."""
    row = next(row for row in tables(ROOT / "models" / "README.md")[0] if row[""] == "Test ear, HRCT")
    cells = dict(zip(CORE_STRUCTURES, list(row.values())[1:], strict=True))
    return {structure.name: float(cell.split("/")[0]) for structure, cell in cells.items() if cell}


@pytest.fixture(scope="module")
def result(segmenter, other_scan):
    return segmenter.segment(Scan(other_scan))


def test_dice_on_an_unseen_ear_is_what_the_manual_says(result, other_truth):
    assert list(result.ears) == ["left"]
    found = {
        BY_LABEL[label].name: score.dice for label, score in scores(result.ears["left"].labels, other_truth).items()
    }
    assert found == pytest.approx(dice_in_the_model_card(), abs=0.02)
    assert not [
        name for name, dice in found.items() if dice < 0.6 and result.ears["left"].structures[name].status == "good"
    ]


def test_storage_order_offset_and_mirroring_change_nothing_else(result, segmenter, other_scan):
    other = reordered(other_scan.having((other_scan.array + 1024).astype(np.uint16)), (2, 0, 1), (1, 0, 1)).moved(
        MIRROR
    )
    ears = segmenter.segment(Scan(other, oriented=False)).ears
    assert list(ears) == ["right"]
    assert least_dice(ears["right"].labels.moved(MIRROR), result.ears["left"].labels) > 0.96
    assert "Side unverified" in ears["right"].record.warnings[0]


@pytest.mark.parametrize("padding", [-3024, -32768, np.nan])
def test_padding_is_air(result, segmenter, other_scan, padding):
    padded = Volume(
        np.pad(other_scan.array.astype(np.float32), ((0, 0), (0, 30), (0, 30)), constant_values=padding),
        other_scan.index_to_mm,
    )
    assert least_dice(segmenter.segment(Scan(padded)).ears["left"].labels, result.ears["left"].labels) > 0.96


@pytest.mark.parametrize(("lost", "filling_hu"), [([INCUS], -1000), ([MALLEUS, INCUS], 40)])
def test_an_absent_ossicle_is_not_drawn(result, segmenter, other_scan, lost, filling_hu):
    labels = result.ears["left"].labels
    gone = ndimage.binary_dilation(np.isin(labels.array, [s.label for s in lost]), iterations=3)
    gone &= ~np.isin(labels.array, [s.label for s in CORE_STRUCTURES if s not in lost])
    share = resample(labels.having(gone), other_scan.grid, padding="zeros").array
    hu = other_scan.array * (1 - share) + share * (filling_hu + np.random.default_rng(0).normal(0, 45, share.shape))
    ear = segmenter.segment(Scan(other_scan.having(hu.clip(filling_hu - 90)))).ears["left"]
    assert [name for name, verdict in ear.structures.items() if verdict.status == "not drawn"] == [s.name for s in lost]


def test_thick_slices_leave_small_structures_empty(segmenter, other_scan):
    thick = Volume(
        other_scan.array[: len(other_scan.array) // 7 * 7].reshape(-1, 7, *other_scan.array.shape[1:]).mean(1),
        other_scan.crop((slice(3, None, 7), slice(None), slice(None))).index_to_mm,
    )
    ear = segmenter.segment(Scan(thick)).ears["left"]
    assert "too thick" in ear.structures["facial nerve"].reason
    assert not np.isin(ear.labels.array, (2, 4, 5, 6)).any()
    assert "good" not in {verdict.status for verdict in ear.structures.values()}


def test_the_scan_grid_is_the_scans_own(result, other_scan, tmp_path):
    write_result(Segmenter(Options(grid="scan", overlap=0, remove_islands=False)).segment(Scan(other_scan)), tmp_path)
    labels = read_volume(tmp_path / "left.seg.nrrd")
    np.testing.assert_allclose(labels.grid.corners_mm, other_scan.grid.corners_mm)
    assert least_dice(result.ears["left"].labels, labels, (1, 2, 3, 7, 8)) > 0.88


def test_each_ear_comes_from_the_series_that_shows_it(segmenter, other_scan, tmp_path):
    small = reduced(other_scan, 0.7, -1024)
    write_series(tmp_path, other_scan.having(other_scan.array * 0), 2)
    write_series(tmp_path, small, 3)
    write_series(tmp_path, small.moved(MIRROR), 4)
    found = segmenter.segment(tmp_path)
    assert {side: ear.record.series for side, ear in found.ears.items()} == {"left": "3", "right": "4"}
    assert "series 4" in found.notes[0]


@pytest.mark.slow
def test_the_other_side_is_never_given_instead(other_scan):
    with pytest.raises(NoEarError, match="No right ear was found, only a left"):
        Segmenter(Options(side="right")).segment(Scan(other_scan))


def test_progress_rises_and_can_cancel(segmenter, other_scan):
    shares = []

    def progress(stage, share):
        shares.append(share)
        if stage.startswith("Running"):
            raise Cancelled

    with pytest.raises(Cancelled):
        segmenter.segment(Scan(other_scan), progress=progress)
    assert len(shares) > 2
    assert shares == sorted(shares)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("module", "banned"),
    [
        ("temporalbone.cli", "torch SimpleITK"),
        ("temporalbone.pipeline", "temporalbone.training temporalbone.simulation slicer qt"),
        ("temporalbone.training.recipe, temporalbone.segmentation.prediction", "SimpleITK vtkmodules skimage"),
    ],
)
def test_what_must_not_be_imported(module, banned):
    code = f"import sys, {module}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], env=ENVIRONMENT, text=True).split()
    assert not set(banned.split()) & set(loaded)


def test_the_overlap_changes_the_bundled_models_windows_and_barely_its_labels(result, other_scan, monkeypatch):
    widths, forward = [], PWD3DNet.forward
    monkeypatch.setattr(
        PWD3DNet, "forward", lambda self, image, *more: widths.append(image.shape[-1]) or forward(self, image, *more)
    )
    found = {}
    for overlap in (0, 24):
        widths.clear()
        labels = Segmenter(Options(overlap=overlap, device="cpu")).segment(Scan(other_scan)).ears["left"].labels
        found[overlap] = sum(widths), least_dice(labels, result.ears["left"].labels)
    assert found[24][0] - found[0][0] >= 48
    assert found[0][1] < found[24][1]
    assert found[24][1] > 0.99
