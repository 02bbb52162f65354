import numpy as np
import pytest
from scipy import ndimage
from skimage.measure import euler_number

from temporalbone.atlas.landmarks import read_landmarks
from temporalbone.errors import UserError
from temporalbone.imaging.itk import read_volume
from temporalbone.imaging.masks import pieces_of
from temporalbone.imaging.resampling import resample
from temporalbone.options import Options
from temporalbone.pipeline import Segmenter
from temporalbone.scans.scan import Scan
from temporalbone.structures import FACIAL_NERVE, STAPES
from temporalbone.training.evaluation.metrics import scores

pytestmark = pytest.mark.slow

# Model-labelled centres of the right and left cochlea.
HEADS = {
    "cranium.nrrd": ((92.5, 131, 37.5), (157, 131.5, 37)),
    "tilted-dicom": ((-36, 12, -6), (32, -3, -7)),
    "thick-4mm.nrrd": ((122, 180, 3), (196, 182, 5)),
    "eight-bit.nrrd": ((70, 124, 75), (137, 126, 82)),
}
# These two have slices of 1.5 and 2 mm, on which the manual lets these findings be told.
TOLD_ON_2_MM = {
    "absent semicircular canal",
    "opacified middle ear",
    "opacified mastoid",
    "mastoid cavity",
    "ear canal atresia",
}
TOLD = {"cranium.nrrd": TOLD_ON_2_MM | {"sclerotic mastoid"}, "eight-bit.nrrd": TOLD_ON_2_MM}


def ruled_out(ear):
    return {name for name, finding in ear.findings.items() if finding.present is False}


@pytest.mark.parametrize("name", HEADS)
def test_both_ears_of_a_real_head(shared, segmenter, name):
    ears = segmenter.segment(shared / "scans" / name).ears
    for side, cochlea in zip(("right", "left"), HEADS[name], strict=True):
        assert np.linalg.norm(np.subtract(ears[side].record.landmarks_lps_mm["cochlea centre"], cochlea)) < 4.5
        assert ears[side].structures["inner ear"].volume_mm3 > 50
        assert not any(finding.present for finding in ears[side].findings.values())
        assert ruled_out(ears[side]) == TOLD.get(name, set())


@pytest.mark.parametrize(
    ("name", "cause"), [("chest", "No ear"), ("plastic-skull", "No ear"), ("mri", "MRI"), ("too-coarse", "too coarse")]
)
def test_scans_with_no_usable_ear(shared, segmenter, name, cause):
    with pytest.raises(UserError, match=cause):
        segmenter.segment(shared / "scans" / f"refuse-{name}.nrrd")


@pytest.mark.parametrize("name", ["F09-right", "F10-left"])
def test_a_specimen_crop_that_training_set_aside(shared, segmenter, name):
    folder = shared / "labyrinth-ct" / "train"
    ears = segmenter.segment(folder / f"{name}.nrrd", read_landmarks(folder / f"{name}.mrk.json")).ears
    assert scores(ears[name[4:]].labels, read_volume(folder / f"{name}-truth.nrrd"))[3].dice > 0.88
    assert not any(finding.present for finding in ears[name[4:]].findings.values())
    assert ruled_out(ears[name[4:]]) >= {"cochlear ossification", "malformed cochlea", "absent semicircular canal"}


def test_the_sharp_heads_unseen_ear_is_whole(shared):
    scan = read_volume(shared / "sharp-head" / "bone.nrrd")
    ear = Segmenter(Options(side="left", device="cpu")).segment(Scan(scan)).ears["left"]
    assert [len(pieces_of(mask.array)[1]) for mask in ear.ear.masks.values()] == [1] * 8
    assert euler_number(ndimage.binary_fill_holes(ear.ear.masks[STAPES].array), 3) <= 0  # It has a loop.
    nerve = ear.ear.masks[FACIAL_NERVE]
    assert (resample(scan, nerve.grid).array[nerve.array] < -600).sum() * nerve.grid.voxel_mm3 < 0.3
    assert ear.structures["facial nerve"].status == "good"
    assert [finding.present for finding in ear.findings.values()] == [False] * 17
    assert ear.record.attention == []


def test_the_real_chronic_ear_is_not_passed_over(shared, segmenter):
    ear = segmenter.segment(shared / "chronic-ear" / "left.nrrd").ears["left"]
    found = {name for name, finding in ear.findings.items() if finding.present}
    assert found >= {"attic soft tissue", "eroded ossicles", "eroded scutum", "sclerotic mastoid"}
    assert not found & {"mastoid cavity", "lateral canal fistula"}
    assert set(ear.record.attention[: len(found)]) == found
