import subprocess
import sys

import numpy as np
import pytest
from scipy import ndimage

from support.command import ENVIRONMENT
from support.dicom import write_series
from support.volumes import centre_mm, least_dice, reordered
from temporalbone.errors import Cancelled, NoEarError
from temporalbone.geometry import MIRROR, Volume, apply
from temporalbone.itk import read_volume
from temporalbone.options import Options
from temporalbone.pipeline import Segmenter
from temporalbone.resampling import resample
from temporalbone.results.folder import write_result
from temporalbone.scans.reduction import reduced
from temporalbone.scans.scan import Scan
from temporalbone.simulation.sample_scan import sample_pose
from temporalbone.structures import INCUS, MALLEUS, STRUCTURES


def test_each_structure_lands_where_the_atlas_has_it(result, segmenter):
    probabilities = segmenter.atlas.probabilities
    for structure, channel in zip(STRUCTURES, probabilities.array, strict=True):
        usual = apply(sample_pose("left") @ probabilities.index_to_mm, ndimage.center_of_mass(channel))
        gap = np.linalg.norm(centre_mm(result.ears["left"].labels, structure.label) - usual)
        assert gap < (3.5 if structure.label in (1, 7) else 1.3), structure.name


def test_storage_order_offset_and_mirroring_change_nothing_else(result, segmenter, sample):
    other = reordered(sample.having((sample.array + 1024).astype(np.uint16)), (2, 0, 1), (1, 0, 1)).moved(MIRROR)
    ears = segmenter.segment(Scan(other, oriented=False)).ears
    assert list(ears) == ["right"]
    assert least_dice(ears["right"].labels.moved(MIRROR), result.ears["left"].labels) > 0.96
    assert "Side unverified" in ears["right"].warnings[0]


@pytest.mark.parametrize("padding", [-3024, -32768, np.nan])
def test_padding_is_air(result, segmenter, sample, padding):
    padded = Volume(
        np.pad(sample.array.astype(np.float32), ((0, 0), (0, 30), (0, 30)), constant_values=padding), sample.index_to_mm
    )
    assert least_dice(segmenter.segment(Scan(padded)).ears["left"].labels, result.ears["left"].labels) > 0.96


@pytest.mark.parametrize(("lost", "filling_hu"), [([INCUS], -1000), ([MALLEUS, INCUS], 40)])
def test_an_absent_ossicle_is_not_drawn(result, segmenter, sample, lost, filling_hu):
    labels = result.ears["left"].labels
    gone = ndimage.binary_dilation(np.isin(labels.array, [s.label for s in lost]), iterations=3)
    gone &= ~np.isin(labels.array, [s.label for s in STRUCTURES if s not in lost])
    share = resample(labels.having(gone), sample.grid, padding="zeros").array
    hu = sample.array * (1 - share) + share * (filling_hu + np.random.default_rng(0).normal(0, 45, share.shape))
    ear = segmenter.segment(Scan(sample.having(hu.clip(filling_hu - 90)))).ears["left"]
    assert [name for name, verdict in ear.structures.items() if verdict.status == "not drawn"] == [s.name for s in lost]


def test_thick_slices_leave_small_structures_empty(segmenter, sample):
    thick = Volume(
        sample.array[:77].reshape(11, 7, *sample.array.shape[1:]).mean(1),
        sample.crop((slice(3, None, 7), slice(None), slice(None))).index_to_mm,
    )
    ear = segmenter.segment(Scan(thick)).ears["left"]
    assert "too thick" in ear.structures["facial nerve"].reason
    assert not np.isin(ear.labels.array, (2, 4, 5, 6)).any()
    assert "good" not in {verdict.status for verdict in ear.structures.values()}


def test_the_scan_grid_is_the_scans_own(result, sample, tmp_path):
    write_result(Segmenter(Options(grid="scan", overlap=0, remove_islands=False)).segment(Scan(sample)), tmp_path)
    labels = read_volume(tmp_path / "left.seg.nrrd")
    np.testing.assert_allclose(labels.grid.corners_mm, sample.grid.corners_mm)
    assert least_dice(result.ears["left"].labels, labels, (1, 2, 3, 7, 8)) > 0.88


def test_each_ear_comes_from_the_series_that_shows_it(segmenter, sample, tmp_path):
    small = reduced(sample, 0.7, -1024)
    write_series(tmp_path, sample.having(sample.array * 0), 2)
    write_series(tmp_path, small, 3)
    write_series(tmp_path, small.moved(MIRROR), 4)
    found = segmenter.segment(tmp_path)
    assert {side: ear.series for side, ear in found.ears.items()} == {"left": "3", "right": "4"}
    assert "series 4" in found.notes[0]


def test_the_other_side_is_never_given_instead(sample):
    with pytest.raises(NoEarError, match="No right ear was found, only a left"):
        Segmenter(Options(side="right")).segment(Scan(sample))


def test_progress_rises_and_can_cancel(segmenter, sample):
    shares = []

    def progress(stage, share):
        shares.append(share)
        if stage.startswith("Running"):
            raise Cancelled

    with pytest.raises(Cancelled):
        segmenter.segment(Scan(sample), progress=progress)
    assert len(shares) > 2
    assert shares == sorted(shares)


@pytest.mark.parametrize(
    ("module", "banned"),
    [
        ("temporalbone.cli", "torch SimpleITK"),
        ("temporalbone.pipeline", "temporalbone.training temporalbone.simulation slicer qt"),
        ("temporalbone.training.recipe, temporalbone.network.prediction", "SimpleITK vtkmodules skimage"),
    ],
)
def test_what_must_not_be_imported(module, banned):
    code = f"import sys, {module}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], env=ENVIRONMENT, text=True).split()
    assert not set(banned.split()) & set(loaded)
