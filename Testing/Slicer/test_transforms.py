import numpy as np
import pytest
import slicer
import vtk
from vtk.util import numpy_support

from support.host import scene
from support.volumes import centre_mm, least_dice
from temporalbone.errors import UserError
from temporalbone.imaging.geometry import RAS_TO_LPS, affine, apply, rotation
from temporalbone.imaging.resampling import at_points
from temporalbone.options import Options
from temporalbone.scans import handover
from temporalbone.scans.warp import Warp


def put_under_a_grid(volume, shift_ras_mm, nodes=41):
    """The shift is a function of points in RAS."""
    field, grid, bounds = vtk.vtkImageData(), slicer.vtkOrientedGridTransform(), np.zeros(6)
    volume.GetBounds(bounds)
    field.SetDimensions(nodes, nodes, nodes)
    field.SetOrigin(bounds[::2] - 10)
    field.SetSpacing((bounds[1::2] - bounds[::2] + 20) / (nodes - 1))
    points = np.array([field.GetPoint(n) for n in range(nodes**3)])
    field.GetPointData().SetScalars(numpy_support.numpy_to_vtk(shift_ras_mm(points), deep=True))
    grid.SetDisplacementGridData(field)
    scene.put_under(volume, np.eye(4)).SetAndObserveTransformToParent(grid)
    return grid


def bend(points):
    x, _, z = points.T
    return np.transpose([0 * x + 1, 0.8 * np.sin(x / 25) + 0.05 * z, 0.8 * np.sin(z / 15)])


def test_a_mirroring_parent_transform_gives_the_other_side(logic, volume, segmented):
    motion = affine(rotation((10, 0, 20)) * (-1, 1, 1), (5, 6, 7))
    parent = scene.put_under(volume, motion)
    ears = logic.segment(volume)
    assert list(ears) == ["right"]
    wanted = segmented.ears["left"].labels.moved(RAS_TO_LPS @ motion @ RAS_TO_LPS)
    assert least_dice(scene.labels_of(ears["right"]), wanted, (2, 3, 4, 7)) > 0.9
    assert (volume.GetParentTransformNode(), ears["right"].GetParentTransformNode()) == (parent, None)
    tag = vtk.reference("")
    ears["right"].GetSegmentation().GetSegment("malleus").GetTag("TerminologyEntry", tag)
    assert "SCT^24028007^Right" in str(tag)


def test_a_grid_transform_for_a_tilt_and_rounded_positions_needs_no_resampling(volume, sample):
    from TemporalBoneSegmentationLib.scene.volumes import handover_of

    shear, rng = affine([[1, 0, 0], [0, 1, 0.3], [0, 0, 1]], (0, 9, 0)), np.random.default_rng(0)
    put_under_a_grid(volume, lambda points: apply(shear, points) - points + rng.uniform(-0.01, 0.01, points.shape))
    handed = handover_of(volume)
    assert handed.warp is None
    np.testing.assert_array_equal(handed.scan.volume.array, sample.array)
    wanted = sample.moved(RAS_TO_LPS @ shear @ RAS_TO_LPS)
    np.testing.assert_allclose(handed.scan.volume.grid.corners_mm, wanted.grid.corners_mm, atol=0.02)


def test_a_bent_scan_is_resampled_as_it_is_seen_and_once(volume, sample, tmp_path, monkeypatch):
    from TemporalBoneSegmentationLib.scene.volumes import handover_of

    grid = put_under_a_grid(volume, bend)
    handover_of(volume).save(tmp_path)
    receiver = handover.Receiver()
    scan = receiver.scan_in(tmp_path)
    points_mm = sample.grid.points_mm()[3:-3:4, 3:-3:4, 3:-3:4].reshape(-1, 3)
    seen_mm = apply(RAS_TO_LPS, [grid.TransformPoint(point) for point in apply(RAS_TO_LPS, points_mm).tolist()])
    assert scan.volume.grid.contains(seen_mm).all()
    assert np.abs(at_points(scan.volume, seen_mm) - at_points(sample, points_mm)).mean() < 50
    assert scan.gaps_mm.max() == pytest.approx(0.6 * (1 + 0.8 / 15), abs=0.003)

    monkeypatch.setattr(Warp, "resampled", lambda self, values: np.zeros(self.grid.shape))
    assert receiver.scan_in(tmp_path).volume.array is scan.volume.array
    slicer.util.arrayFromVolume(volume)[5, 5, 5] += 1
    handover_of(volume).save(tmp_path)
    assert not receiver.scan_in(tmp_path).volume.array.any()


def test_only_the_child_resamples(logic, volume, segmented, monkeypatch):
    grid = put_under_a_grid(volume, bend)
    monkeypatch.delattr(Warp, "resampled")
    ear = logic.segment(volume, Options(side="left"))["left"]
    malleus_ras_mm = apply(RAS_TO_LPS, centre_mm(segmented.ears["left"].labels, 4))
    wanted_mm = apply(RAS_TO_LPS, grid.TransformPoint(malleus_ras_mm.tolist()))
    np.testing.assert_allclose(centre_mm(scene.labels_of(ear), 4), wanted_mm, atol=0.3)
    assert logic.start_rechecking(ear).wait() is ear


def test_a_transform_that_cannot_be_followed_is_refused(logic, volume):
    put_under_a_grid(volume, lambda points: np.random.default_rng(0).uniform(-0.8, 0.8, points.shape))
    with pytest.raises(UserError, match="Harden the transform"):
        logic.segment(volume)
