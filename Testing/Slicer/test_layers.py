"""What the engine writes of an edited segmentation is what Slicer holds, by Slicer's own reader."""

import numpy as np
import pytest
import slicer
import vtk

from support.host import scene
from support.volumes import least_dice
from temporalbone.imaging.geometry import RAS_TO_LPS, affine, rotation
from temporalbone.results.segments import read_segments


def tag_of(segment, name):
    value = vtk.reference("")
    segment.GetTag(name, value)
    return str(value)


def written(ear, folder, in_world=False):
    from TemporalBoneSegmentationLib.scene.ear_nodes import EarNode

    (EarNode(ear).copy_in_world() if in_world else EarNode(ear).copy_where_it_was_made()).write(folder)
    return folder / "left.seg.nrrd"


def test_overlapping_empty_and_foreign_segments_keep_their_voxels_names_and_tags(ear, volume, tmp_path):
    segmentation = ear.GetSegmentation()
    segmentation.SeparateSegmentLabelmap("malleus")
    segmentation.AddEmptySegment("empty", "empty")
    segmentation.AddEmptySegment("mine", "Rand für Müller\\2\nzwei", (0.1, 0.2, 0.3))
    segmentation.GetSegment("mine").SetTag("Lab", "note: 1")
    segmentation.SetConversionParameter("Smoothing factor", "0.7")
    coarse = slicer.vtkOrientedImageData()  # On the scan's grid, over the labyrinth.
    coarse.DeepCopy(slicer.modules.segmentations.logic().CreateOrientedImageDataFromVolumeNode(volume))
    voxels = vtk.util.numpy_support.vtk_to_numpy(coarse.GetPointData().GetScalars())
    voxels[:] = voxels > 1500
    segmentation.GetSegment("mine").AddRepresentation("Binary labelmap", coarse)
    segmentation.GetSegment("mine").SetLabelValue(1)

    path = written(ear, tmp_path / "result")
    again = slicer.modules.segmentations.logic().LoadSegmentationFromFile(str(path))
    read = again.GetSegmentation()
    assert read.GetNumberOfLayers() == 2
    assert read.GetSegmentIDs() == segmentation.GetSegmentIDs()
    assert read.GetConversionParameter("Smoothing factor") == "0.7"
    for name in segmentation.GetSegmentIDs():
        ours, theirs = segmentation.GetSegment(name), read.GetSegment(name)
        assert theirs.GetName() == ours.GetName()
        assert theirs.GetColor() == pytest.approx(ours.GetColor(), abs=1e-5)
        for tag in ("TerminologyEntry", "Lab"):
            assert tag_of(theirs, tag) == tag_of(ours, tag)
    for name in ("malleus", "stapes"):
        np.testing.assert_allclose(again.GetSegmentCenterRAS(name), ear.GetSegmentCenterRAS(name), atol=0.01)
    (own,) = read_segments(path).own
    assert own.mask.array.sum() * own.mask.grid.voxel_mm3 == pytest.approx(
        voxels.sum() * np.prod(volume.GetSpacing()), 0.03
    )


@pytest.mark.slow
def test_an_ear_under_a_transform_is_written_where_it_is_seen(ear, tmp_path):
    before = scene.labels_of(ear)
    motion = affine(rotation((0, 10, 70)), (5, 6, 7))
    scene.put_under(ear, motion)
    assert least_dice(read_segments(written(ear, tmp_path / "made")).labels, before) == 1
    seen = read_segments(written(ear, tmp_path / "seen", in_world=True)).labels
    assert least_dice(seen, before.moved(RAS_TO_LPS @ motion @ RAS_TO_LPS)) == 1


def test_the_childs_surfaces_are_the_ones_that_slicer_would_make(ear):
    def measured(name):
        properties = vtk.vtkMassProperties()
        properties.SetInputData(surface := ear.GetClosedSurfaceInternalRepresentation(name))
        return [properties.GetVolume(), properties.GetSurfaceArea(), *surface.GetBounds()]

    names = ("stapes", "facial_nerve", "inner_ear")
    from_the_child = list(map(measured, names))
    ear.RemoveClosedSurfaceRepresentation()
    ear.CreateClosedSurfaceRepresentation()
    np.testing.assert_allclose(from_the_child, list(map(measured, names)), atol=0.02)
