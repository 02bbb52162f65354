import numpy as np
import trimesh
from hypothesis import given
from hypothesis import strategies as st

from support.volumes import geometries
from temporalbone.imaging.geometry import Grid, Volume, affine
from temporalbone.imaging.masks import voxels_mm
from temporalbone.imaging.surfaces import Surface
from temporalbone.results.layers import Layers, SegmentEntry
from temporalbone.results.seg_nrrd import write_layers
from temporalbone.results.segments import read_masks

boxes = st.lists(st.tuples(*[st.integers(-4, 8)] * 3, *[st.integers(1, 5)] * 3), min_size=1, max_size=5)


@given(geometries, boxes)
def test_collapsing_and_writing_keep_every_segments_voxels(tmp_path, index_to_mm, boxes):
    volumes = [Volume(np.ones(box[3:], np.uint8), index_to_mm @ affine(None, box[:3])) for box in boxes]
    entries = [SegmentEntry(id=f"s{n}", name="", colour=(0, 0, 1), value=1, layer=n) for n in range(len(boxes))]
    layers = Layers.around(Grid((5, 6, 7), index_to_mm), volumes, entries, "")
    collapsed = layers.collapsed()
    places = [{tuple(point) for point in np.argwhere(np.ones(box[3:])) + box[:3]} for box in boxes]
    overlap = len(set().union(*places)) < sum(map(len, places))
    assert (len(collapsed.volumes) > 1) == overlap
    for each in (layers, collapsed):
        write_layers(tmp_path / "labels.seg.nrrd", each)
        masks = read_masks(tmp_path / "labels.seg.nrrd")
        for entry, volume in zip(entries, volumes, strict=True):
            np.testing.assert_allclose(voxels_mm(masks[entry.id]), voxels_mm(volume), atol=1e-3)


@given(geometries)
def test_a_surface_is_closed_lies_on_its_mask_and_faces_outwards(index_to_mm):
    mask = Volume(np.ones((9, 12, 15), bool), index_to_mm)
    mask.array[:5, :6, :4] = False
    surface = Surface.of_mask(mask, 0.2)
    mesh = trimesh.Trimesh(surface.vertices_ras_mm, surface.faces, process=False)
    assert mesh.is_watertight
    np.testing.assert_allclose(mesh.volume, mask.array.sum() * mask.grid.voxel_mm3, rtol=0.05)
    np.testing.assert_allclose(mesh.center_mass * (-1, -1, 1), voxels_mm(mask).mean(0), atol=0.1)
    assert ((surface.normals * mesh.vertex_normals).sum(1) > 0).all()
