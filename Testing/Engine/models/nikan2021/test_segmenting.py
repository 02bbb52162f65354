import json
from dataclasses import replace

import numpy as np
import pytest
import slicerio
import torch

from support.volumes import least_dice
from temporalbone.atlas.pose import Pose
from temporalbone.imaging.geometry import MIRROR, Grid, Volume, affine, apply, rotation
from temporalbone.imaging.itk import write_volume
from temporalbone.imaging.resampling import resample
from temporalbone.models.loading import load_micro_ct
from temporalbone.models.model import Model
from temporalbone.models.nikan2021 import atlases
from temporalbone.models.nikan2021.conversion import ARCHITECTURE, SPEC
from temporalbone.models.nikan2021.files import ATLAS_FILES, added_folder
from temporalbone.network.pwd3dnet import PWD3DNet
from temporalbone.network.spec import Windows
from temporalbone.options import Options
from temporalbone.pipeline import Segmenter
from temporalbone.results.folder import write_result
from temporalbone.scans.scan import Scan
from temporalbone.segmentation import prediction
from temporalbone.simulation.sample_scan import sample_pose

pytestmark = pytest.mark.slow

PROBES = np.array([(0, 0, 0), (8, 0, 0), (0, 8, 0), (0, 0, -8)])


def micro_ct(atlas, pose):
    """The bundled atlas in another pose and on another scale of values."""
    grid = Grid.over(pose[:3, 3] - 32, pose[:3, 3] + 32, 0.45)
    return Volume(
        ((resample(atlas.template.moved(pose), grid).array + 1100) ** 0.8 * 9).astype(np.uint16), grid.index_to_mm
    )


@pytest.mark.parametrize("side", ["left", "right"])
def test_the_authors_landmarks_are_those_of_their_side(segmenter, side):
    ours, theirs = segmenter.atlas.landmarks_mm, atlases.landmarks_mm(side)
    other = atlases.from_bundled(side, {name: apply(MIRROR, point) for name, point in ours.items()}) @ MIRROR
    own_gap, other_gap = (
        np.linalg.norm(apply(pose, [ours[name] for name in theirs]) - list(theirs.values()), axis=1).mean()
        for pose in (atlases.from_bundled(side, ours), other)
    )
    assert own_gap < 2 < other_gap


@pytest.mark.parametrize("side", ["left", "right"])
def test_the_released_model_sees_its_own_pose_and_its_labels_come_back(segmenter, sample, tmp_path, monkeypatch, side):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    quick = replace(SPEC.passes[0], spacing_mm=0.5, windows=Windows(192, 36, "discard"))
    Model(replace(SPEC, passes=(quick,)), {"whole": PWD3DNet(ARCHITECTURE)}).save(added_folder())
    poses = {s: atlases.from_bundled(s, segmenter.atlas.landmarks_mm) for s in ATLAS_FILES}
    for s, name in ATLAS_FILES.items():
        write_volume(micro_ct(segmenter.atlas, poses[s]), added_folder() / name, ".mha")
    seen = []

    def densest_bone(image, prior, within):
        seen.append(image[0, 0].numpy())
        return torch.cat([image * 0, *[image * 0 - 30] * 8, 20 * (image - image.max() * 0.75)], 1)

    monkeypatch.setattr(prediction, "for_inference", lambda network, device: densest_bone)
    scan = sample.moved(MIRROR if side == "right" else np.eye(4))
    result = Segmenter(Options(model="nikan2021")).segment(Scan(scan))
    labels = result.ears[side].labels
    assert not result.ears[side].record.warnings
    assert np.percentile(resample(scan, labels.grid).array[labels.array == 9], 5) > 1300

    # The window, read as Anterior, Right, Superior about the region's middle, is the authors' atlas for this side.
    axes, middle = (
        np.array([(0, -0.5, 0), (-0.5, 0, 0), (0, 0, 0.5)]).T,
        apply(poses[side], quick.grid.corners_mm.mean(0)),
    )
    window = Grid((192,) * 3, affine(axes, middle - axes @ np.full(3, 95.5))).crop((slice(66, 126),) * 3)
    wanted = resample(segmenter.atlas.template.moved(poses[side]), window).array
    assert np.corrcoef(seen[0][66:126, 66:126, 66:126].ravel(), wanted.ravel())[0, 1] > 0.8

    write_result(result, tmp_path / "out")
    segments = slicerio.read_segmentation(tmp_path / "out" / f"{side}.seg.nrrd")["segments"]
    assert [len(segments), segments[8]["name"]] == [9, "external auditory canal"]


def test_a_labs_own_atlas_in_another_pose_and_of_the_other_side(segmenter, sample, segmented, tmp_path):
    pose = affine(rotation((70, -120, 30)), (100, 20, -50))
    write_volume(micro_ct(segmenter.atlas, pose), tmp_path / "specimen 7.nrrd")
    names = ("cochlear apex", "stylomastoid foramen", "top of superior canal")
    points = [
        {"label": name, "position": (apply(pose, segmenter.atlas.landmarks_mm[name]) + 0.4).tolist()} for name in names
    ]
    (tmp_path / "points.mrk.json").write_text(json.dumps({"markups": [{"controlPoints": points}]}))

    off = Pose(sample_pose("left") @ affine(rotation((4, -3, 2)), (1, -0.8, 0.6)), 0.8)
    refined = load_micro_ct(str(tmp_path), segmenter.atlas)["left"].refine(sample, off)
    np.testing.assert_allclose(apply(refined.atlas_to_patient, PROBES), apply(sample_pose("left"), PROBES), atol=0.3)
    ear = Segmenter(Options(atlas=str(tmp_path))).segment(Scan(sample)).ears["left"]
    assert least_dice(ear.labels, segmented.ears["left"].labels, (2, 3, 4, 5)) > 0.93
