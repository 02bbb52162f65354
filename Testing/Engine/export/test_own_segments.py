"""Segments that a user has added reach every export, under their own names."""

import json
import xml.etree.ElementTree as ElementTree
import zipfile
from dataclasses import replace

import numpy as np
import pydicom
import pytest
import trimesh
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from support.dicom import write_series
from support.ears import with_little_bone, with_source
from support.volumes import centre_mm
from temporalbone.export.exporting import export_ears
from temporalbone.export.names import own_stems
from temporalbone.imaging.itk import read_volume
from temporalbone.imaging.own_segment import OwnSegment
from temporalbone.results.folder import write_result
from temporalbone.results.reopening import reopen
from temporalbone.results.result import EarResult
from temporalbone.results.seg_nrrd import write_segmentation
from temporalbone.scans.scan import Scan
from temporalbone.structures import CHORDA_TYMPANI, CORE_STRUCTURES, INNER_EAR, SIGMOID_SINUS, Code

pytestmark = pytest.mark.slow

NAME = '../Tumör <"A&B">'
STEM = "Tumör_A_B"


@pytest.fixture(scope="module")
def ear(result, sample, tmp_path_factory):
    """With a chorda, and a segment of its own cut out of the sinus. It has little bone, for speed."""
    folder = tmp_path_factory.mktemp("own")
    write_result(result, folder, page=False)
    labels = read_volume(folder / "left.seg.nrrd")
    for label, host in ((77, SIGMOID_SINUS), (CHORDA_TYMPANI.label, INNER_EAR)):
        middle = np.median(np.argwhere(labels.array == host.label), 0).astype(int)
        labels.array[tuple(slice(n - 6, n + 6) for n in middle)] = label
    own = replace(INNER_EAR, label=77, name="own", colour=(0, 1, 0), code=Code("SCT", "85756007", "Tissue"))
    path = folder / "left.seg.nrrd"
    write_segmentation(path, labels, "left", [*CORE_STRUCTURES, CHORDA_TYMPANI, own])
    path.write_bytes(path.read_bytes().replace(b"Name:=own", f"Name:={NAME}".encode(), 1))
    (whole,) = reopen(folder, Scan(sample), ("left",))
    return with_source(with_little_bone(whole.ear), series="2")


@pytest.fixture(scope="module")
def few(ear):
    return replace(ear, labels=ear.labels.having(ear.labels.array * (ear.labels.array == CHORDA_TYMPANI.label)))


def place_mm(ear):
    return ear.own_segments[0].mask.grid.corners_mm.mean(0)


def test_meshes(few, tmp_path):
    for file_format in ("stl", "obj", "glb", "3mf"):
        export_ears([EarResult.of(few)], file_format, tmp_path)
    folder = tmp_path / "left"
    mesh = trimesh.load(folder / f"left_{STEM}.stl")
    assert (mesh.is_volume, mesh.volume) == (True, pytest.approx((12 * 0.154) ** 3, 0.05))
    np.testing.assert_allclose(mesh.center_mass, place_mm(few), atol=0.05)
    assert f"o left_{STEM}\n" in (folder / "left.obj").read_text("utf-8")
    assert f"left_{STEM}" in trimesh.load(folder / "left.glb").geometry
    model = ElementTree.fromstring(zipfile.ZipFile(folder / "left.3mf").read("3D/3dmodel.model"))
    assert f"left {NAME}" in [each.get("name") for each in model.iter()]
    assert json.loads((folder / "left_stl.json").read_text())["own_segments"] == [NAME]


def test_simulators(ear, tmp_path):
    for file_format in ("cardinalsim", "fivrs"):
        export_ears([EarResult.of(ear)], file_format, tmp_path)
    np.testing.assert_allclose(
        centre_mm(read_volume(tmp_path / "left" / f"left_{STEM}-label.nrrd"), 1), place_mm(ear), atol=0.15
    )
    assert read_volume(tmp_path / "left" / "left_chorda_tympani-label.nrrd").array.any()
    planes = (np.array(Image.open(path)) for path in (tmp_path / "left" / "slices").iterdir())
    assert any((plane == (0, 255, 0, 255)).all(-1).any() for plane in planes)


def test_dicom_seg_says_who_drew_what_and_keeps_an_overlap(ear, sample, tmp_path):
    write_series(tmp_path / "in", sample, SpecificCharacterSet="ISO_IR 100", PatientName="Müller^Jörg")
    twice = (*ear.own_segments, replace(ear.own_segments[0], name="腫瘍"))
    export_ears([EarResult.of(replace(ear, own_segments=twice))], "dicom-seg", tmp_path, tmp_path / "in")
    data = pydicom.dcmread(tmp_path / "left" / "left.dcm")
    kinds = {segment.SegmentLabel: segment.SegmentAlgorithmType for segment in data.SegmentSequence}
    assert [kinds[name] for name in ("left incus", "left inner ear", "left chorda tympani", NAME, "腫瘍")] == [
        "AUTOMATIC",
        "SEMIAUTOMATIC",
        "MANUAL",
        "MANUAL",
        "MANUAL",
    ]
    assert data.PatientName == "Müller^Jörg"
    numbers = np.array(
        [g.SegmentIdentificationSequence[0].ReferencedSegmentNumber for g in data.PerFrameFunctionalGroupsSequence]
    )
    assert data.pixel_array[numbers == 10].sum() == data.pixel_array[numbers == 11].sum() > 50


@given(st.lists(st.sampled_from(["bone", "Bone", "facial nerve", "..", "a/b", "a_b", "a_b_2", "é" * 300]) | st.text()))
def test_any_names_give_distinct_and_harmless_file_names(result, names):
    own = tuple(OwnSegment(name, (0, 0, 0), None) for name in names)
    stems = [stem.casefold() for stem in own_stems(replace(result.ears["left"].ear, own_segments=own)).values()]
    assert len({*stems, "bone", "facial_nerve"}) == len(names) + 2
    assert all(0 < len(stem.encode()) < 220 and not set(stem) & set('/\\.:*?"<>| \n') for stem in stems)
