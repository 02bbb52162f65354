"""Each format is read back by another program's reader. The ear is lopsided along every axis, so a mirror shows."""

import json
import shutil
from dataclasses import replace

import lib3mf
import numpy as np
import pydicom
import pytest
import SimpleITK as sitk
import slicerio
import trimesh
import yaml
from PIL import Image
from vtkmodules.util import numpy_support
from vtkmodules.vtkIOGeometry import vtkGLTFReader

from support.command import assert_refused, temporalbone
from support.dicom import NAME, PATIENT_ID, write_enhanced, write_series
from support.ears import with_little_bone, with_source
from support.volumes import centre_mm
from temporalbone.errors import AlreadyThereError, UserError
from temporalbone.export.exporting import export_ears
from temporalbone.imaging.geometry import MIRROR, Volume, affine
from temporalbone.imaging.itk import from_itk
from temporalbone.results.folder import write_result
from temporalbone.results.reopening import reopen
from temporalbone.results.result import EarResult
from temporalbone.scans.scan import Scan
from temporalbone.structures import CAROTID, FACIAL_NERVE, MALLEUS, SIGMOID_SINUS

pytestmark = pytest.mark.slow

TETRAD = (SIGMOID_SINUS, FACIAL_NERVE, MALLEUS, CAROTID)


@pytest.fixture(scope="module")
def ear(plain_ear):
    return with_little_bone(plain_ear)


@pytest.fixture(scope="module")
def centres(ear):
    return np.array([centre_mm(ear.labels, structure.label) for structure in TETRAD])


def exported(ear, file_format, folder, **options):
    export_ears([judged := EarResult.of(ear)], file_format, folder, **options)
    flags = json.loads((folder / "left" / f"left_{file_format}.json").read_text())
    assert (flags["side"], flags["structures"]["malleus"]["status"]) == ("left", judged.structures["malleus"].status)
    return folder / "left"


def assert_placed(meshes, wanted, unit=1.0):
    assert all(mesh.is_volume for mesh in meshes)
    np.testing.assert_allclose([mesh.center_mass for mesh in meshes], wanted, atol=0.15 * unit)


def test_stl_at_a_scale(ear, centres, tmp_path):
    folder = exported(ear, "stl", tmp_path, scale=2.0)
    assert_placed([trimesh.load(folder / f"left_{s.id}.stl") for s in TETRAD], 2 * centres, 2)
    assert b"SPACE=LPS" in (folder / "left_bone.stl").read_bytes()[:80]


def test_obj(ear, centres, tmp_path):
    scene = trimesh.load(exported(ear, "obj", tmp_path) / "left.obj")
    by_name = {mesh.visual.material.name: mesh for mesh in scene.geometry.values()}
    assert_placed([by_name[f"left_{s.id}"] for s in TETRAD], centres)
    np.testing.assert_allclose(by_name["left_malleus"].visual.material.diffuse[:3] / 255, MALLEUS.colour, atol=0.01)


def test_glb(ear, centres, tmp_path):
    reader = vtkGLTFReader()
    reader.SetFileName(str(exported(ear, "glb", tmp_path) / "left.glb"))
    reader.Update()
    meshes, walk = [], reader.GetOutput().NewIterator()
    while not walk.IsDoneWithTraversal():
        data = walk.GetCurrentDataObject()
        points, faces = map(
            numpy_support.vtk_to_numpy, (data.GetPoints().GetData(), data.GetPolys().GetConnectivityArray())
        )
        meshes.append(trimesh.Trimesh(points, faces.reshape(-1, 3), process=False))
        walk.GoToNextItem()
    assert len(meshes) == 9
    assert_placed([meshes[s.label] for s in TETRAD], centres[:, [0, 2, 1]] * (1, 1, -1) / 1000, 1e-3)


def test_3mf(ear, centres, tmp_path):
    model = lib3mf.get_wrapper().CreateModel()
    reader = model.QueryReader("3mf")
    reader.SetStrictModeActive(True)
    reader.ReadFromFile(str(exported(ear, "3mf", tmp_path) / "left.3mf"))
    meshes, walk = {}, model.GetMeshObjects()
    while walk.MoveNext():
        part = walk.GetCurrentMeshObject()
        assert part.IsManifoldAndOriented()
        meshes[part.GetName()] = trimesh.Trimesh(
            [v.Coordinates[:] for v in part.GetVertices()], [t.Indices[:] for t in part.GetTriangleIndices()]
        )
    assert next(iter(meshes)) == "left bone"
    assert min(mesh.bounds.min() for mesh in meshes.values()) == 0
    chosen = [meshes[f"left {s.name}"] for s in TETRAD]
    assert_placed(chosen, centres - centres[1] + chosen[1].center_mass)


def test_cardinalsim(ear, centres, tmp_path):
    folder = exported(ear, "cardinalsim", tmp_path)
    ct = from_itk(sitk.ReadImage(sitk.ImageSeriesReader.GetGDCMSeriesFileNames(str(folder / "left_dicom"))))
    masks = {path.name[5:-11]: from_itk(sitk.ReadImage(str(path))) for path in folder.glob("left_*-label.nrrd")}
    assert len(masks) == 9
    assert not masks["External_Auditory_Canal"].array.any()
    found = [centre_mm(masks[name], 1) for name in ("Sigmoid_Sinus", "Facial_Nerve", "Malleus", "Carotid_Artery")]
    np.testing.assert_allclose(found, centres, atol=0.15)
    np.testing.assert_allclose(masks["Malleus"].grid.corners_mm, ct.grid.corners_mm, atol=1e-4)
    assert ct.array[masks["Malleus"].array > 0].mean() > 600 > ct.array[masks["Bony_Inner_Ear"].array > 0].mean()
    assert pydicom.dcmread(folder / "left_dicom" / "IMG0001.dcm").PatientName == "Anonymous"


def test_fivrs(ear, centres, tmp_path):
    folder = exported(ear, "fivrs", tmp_path)
    description = yaml.safe_load((folder / "left.yaml").read_text())
    volume = description[description["volumes"][0]]
    images = volume["images"]
    stack = np.array(
        [Image.open(folder / images["path"] / f"{images['prefix']}{n}.png") for n in range(images["count"])]
    )
    found = []
    for structure in TETRAD:
        z, row, x = np.argwhere((stack == [*np.round(np.multiply(structure.colour, 255)), 255]).all(-1)).mean(0)
        found.append(np.array([x, stack.shape[1] - 1 - row, z]) * volume["dimensions"]["x"] * 1000 / stack.shape[2])
    np.testing.assert_allclose(found - found[1], centres - centres[1], atol=0.3)
    assert (stack == (255, 249, 219, 255)).all(-1).sum() > 10**4
    assert not stack[0, 0, 0].any()


@pytest.mark.parametrize("kind", ["slices", "enhanced"])
def test_dicom_seg(ear, centres, sample, tmp_path, kind):
    write_series(tmp_path / "in", sample, 3) if kind == "slices" else write_enhanced(tmp_path / "in", sample)
    data = pydicom.dcmread(
        exported(with_source(ear, series="3"), "dicom-seg", tmp_path, scan=tmp_path / "in") / "left.dcm"
    )
    assert (data.PatientID, data.ReferencedSeriesSequence[0].SeriesInstanceUID) == (PATIENT_ID, "2.25.103")
    points = {segment.SegmentLabel: [] for segment in data.SegmentSequence}
    for frame, group in zip(data.pixel_array, data.PerFrameFunctionalGroupsSequence, strict=True):
        rows, columns = np.nonzero(frame)
        label = list(points)[group.SegmentIdentificationSequence[0].ReferencedSegmentNumber - 1]
        points[label] += list(
            np.array(group.PlanePositionSequence[0].ImagePositionPatient) + 0.35 * np.c_[columns, rows, 0 * rows]
        )
    np.testing.assert_allclose([np.mean(points[f"left {s.name}"], 0) for s in TETRAD], centres, atol=0.3)


def test_an_export_is_replaced_only_when_asked_and_leaves_nothing_stale(ear, tmp_path):
    folder = exported(ear, "stl", tmp_path)
    (folder / "mine.stl").write_text("mine")
    fewer = replace(ear, labels=ear.labels.having(ear.labels.array * (ear.labels.array != 6)))
    with pytest.raises(AlreadyThereError):
        export_ears([EarResult.of(fewer)], "stl", tmp_path)
    assert (folder / "left_stapes.stl").exists()
    exported(fewer, "stl", tmp_path, overwrite=True)
    assert [(folder / name).exists() for name in ("left_stapes.stl", "mine.stl")] == [False, True]


def test_renamed_renumbered_and_deleted_segments_mislabel_nothing(result, sample, tmp_path):
    write_result(result, tmp_path, page=False)
    edited = slicerio.read_segmentation(tmp_path / "left.seg.nrrd")
    edited["voxels"] = np.where(edited["voxels"] > 1, 10 - edited["voxels"], 0).astype(np.uint8)
    edited["segments"] = [s | {"labelValue": 10 - s["labelValue"], "name": "stapes"} for s in edited["segments"][:0:-1]]
    del edited["segments"][0]["terminology"]
    edited["segments"][1]["id"] = "Segment_1"
    slicerio.write_segmentation(str(tmp_path / "left.seg.nrrd"), edited)
    (ear,), before = reopen(tmp_path, Scan(sample), ("left",)), result.ears["left"]
    np.testing.assert_array_equal(ear.labels.array, before.labels.array * (before.labels.array > 1))
    assert ear.structures["sigmoid sinus"].reason == "it was removed by the user"
    assert ear.measurements["facial nerve to sigmoid sinus"].status == "not measured"
    with pytest.raises(UserError, match="not the one that was segmented"):
        reopen(tmp_path, Scan(Volume(sample.array, sample.index_to_mm @ affine(None, (0, 9, 0)))), ("left",))


def test_the_command_exports_from_dicom_with_no_identity(segmenter, sample, tmp_path):
    write_series(tmp_path / "Doe", sample.moved(MIRROR))
    write_result(segmenter.segment(tmp_path / "Doe"), tmp_path / "result")
    arguments = ("export", tmp_path / "result", "--scan", tmp_path / "Doe", "-o", tmp_path / "out", "--format")
    done = temporalbone(*arguments, "cardinalsim")
    assert done.returncode == 0, done.stderr
    files = [path for folder in ("out", "result") for path in (tmp_path / folder).rglob("*") if path.is_file()]
    secrets = [text.encode() for text in (NAME, PATIENT_ID, "19570101", "2.25.102\0", tmp_path.name)]
    assert not [path for path in files if any(secret in path.read_bytes() for secret in secrets)]
    assert_refused(temporalbone(*arguments, "stl", "--side", "left"), "no left ear")
    shutil.rmtree(tmp_path / "result")
    assert_refused(temporalbone(*arguments, "stl"), "no report.json")
