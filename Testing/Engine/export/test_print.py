"""The sample's ear, which lacks the further structures, exported for resin at twice its size."""

import json
import re
import subprocess
from dataclasses import replace

import lib3mf
import numpy as np
import pytest
import trimesh
from scipy import ndimage
from scipy.sparse.csgraph import connected_components

from support.command import assert_refused, temporalbone
from support.meshes import outside_mm
from temporalbone.anatomy.nerve import centre_line_mm
from temporalbone.export.exporting import export_ears
from temporalbone.export.meshes import structure_fields, surface
from temporalbone.export.printing import writing
from temporalbone.export.printing.fields import on
from temporalbone.export.solids import solid_of
from temporalbone.imaging.geometry import Grid, Volume, apply
from temporalbone.imaging.masks import only_labels, voxels_mm
from temporalbone.imaging.own_segment import OwnSegment
from temporalbone.results.result import EarResult
from temporalbone.structures import EAR_CANAL, FACIAL_NERVE, INCUS, INNER_EAR, MALLEUS, SIGMOID_SINUS

pytestmark = pytest.mark.slow

SCALE = 2.0


@pytest.fixture(scope="module")
def ear(plain_ear):
    """With a segment of the user's that floats in the skull's cavity."""
    grid = Grid.over((2, 0, 12), (6, 4, 16), 0.2)
    ball = np.linalg.norm(grid.points_mm() - (4, 2, 14), axis=-1) < 1.5
    mask = Volume(ball, grid.index_to_mm).moved(plain_ear.atlas_to_patient)
    return replace(plain_ear, own_segments=(OwnSegment("<b>base", (0.0, 1.0, 1.0), mask),))


@pytest.fixture(scope="module")
def made(ear, tmp_path_factory):
    models = []
    make = writing.print_model
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(writing, "print_model", lambda *given: models.append(make(*given)) or models[0])
        export_ears(
            [EarResult.of(ear)], "print", output := tmp_path_factory.mktemp("print"), scale=SCALE, process="resin"
        )
    return output / "left", models[0]


@pytest.fixture(scope="module")
def parts(made):
    return {path.stem.removeprefix("left_print_"): trimesh.load(path) for path in made[0].glob("*.stl")}


def in_print(ear, atlas_mm):
    return SCALE * apply(ear.atlas_to_patient, atlas_mm)


def test_the_lacking_structures_are_drawn_and_every_part_is_closed(made, parts):
    assert {"bone", "base", "struts", "eardrum", "dura", "jugular_bulb", "stapes", "b_base"} <= parts.keys()
    assert "external_auditory_canal" not in parts
    assert all(mesh.is_volume for mesh in parts.values())
    assert sum(len(mesh.faces) for mesh in parts.values()) < 600_000
    flags = json.loads((made[0] / "left_print.json").read_text())
    assert (flags["process"], flags["structures"]["dura"]["volume_mm3"] > 500) == ("resin", True)


def test_every_piece_shares_matter_with_the_rest(parts):
    bone = solid_of(parts["bone"])
    others = [solid_of(mesh) for name, mesh in parts.items() if name != "bone"]
    pieces = [piece for solid in others for piece in solid.decompose() if piece.volume() > 0]
    assert sum(piece.volume() > 0 for piece in bone.decompose()) == 1
    on_bone = [(piece ^ bone).volume() > 0.01 for piece in pieces]
    joined = np.zeros((len(pieces) + 1,) * 2, bool)
    joined[-1, :-1] = on_bone
    for n in np.flatnonzero(~np.array(on_bone)):
        joined[n, :-1] = [(pieces[n] ^ other).volume() > 0.01 for other in pieces]
    assert connected_components(joined, directed=False)[0] == 1


def test_the_malleus_and_incus_hang_on_their_struts_alone(made, parts):
    for structure in (MALLEUS, INCUS):
        assert outside_mm(parts["bone"], parts[structure.id].vertices).min() > 0.15 * SCALE
    assert {"superior ligament of the malleus", "posterior ligament of the incus"} <= dict(made[1].struts_mm).keys()


def test_what_is_thick_enough_stays_within_a_tenth_of_a_millimetre(ear, parts):
    for structure in (SIGMOID_SINUS, FACIAL_NERVE, INNER_EAR, INCUS):
        true = surface(structure_fields(only_labels(ear.labels, [structure.label]))[structure.label])
        off_mm = outside_mm(parts[structure.id], SCALE * true.vertices[:: len(true.vertices) // 1500]) / SCALE
        assert np.percentile(np.abs(off_mm), 99) < 0.1, structure.name


def test_the_eardrum_closes_the_ear_canal(made):
    materials = made[1].materials
    box = materials.grid.box_around([(-13, -10, -16), (2, 6, 3)])
    grid = materials.grid.crop(box)
    canal_mm = voxels_mm(materials.masks[EAR_CANAL])
    places_mm = [canal_mm[(canal_mm[:, 0] > -11) & (canal_mm[:, 0] < -10)].mean(0), (-3.5, -3.5, -3)]
    index = apply(grid.mm_to_index, places_mm).round().astype(int)
    for drum, closed in (([], False), ([materials.drum], True)):
        outer, inner = ndimage.label(on(grid, made[1].bone.field, *drum) < 0)[0][*index.T]
        assert (outer > 0, inner > 0, outer != inner) == (True, True, closed)


def test_in_one_material_no_cell_is_closed_and_the_nerve_takes_a_wire(ear, made):
    mesh = trimesh.load(made[0] / "one_material" / "left_print.stl")
    assert (mesh.is_volume, mesh.body_count, len(mesh.faces) < 600_000) == (True, 1, True)
    assert made[1].bone.drains > 0
    line_mm = centre_line_mm(made[1].materials.masks[FACIAL_NERVE], ear.atlas.places.fundus_mm)
    assert outside_mm(mesh, in_print(ear, line_mm[1:-1])).min() > 0.5


def test_the_3mf_is_one_coloured_object_that_stands_on_its_foot(made, parts):
    wrapper = lib3mf.get_wrapper()
    model = wrapper.CreateModel()
    reader = model.QueryReader("3mf")
    reader.SetStrictModeActive(True)
    reader.ReadFromFile(str(made[0] / "left_print.3mf"))
    assert model.GetMeshObjects().Count() == 1
    assert model.GetBaseMaterialGroupByID(1).GetCount() == len(parts)
    points = np.array([list(each.Coordinates) for each in model.GetMeshObjectByID(2).GetVertices()])
    assert np.ptp(points[points[:, 2] < 0.01, 1]) == pytest.approx(50, abs=0.01)
    assert np.linalg.det(made[1].to_the_bed) == pytest.approx(1)


@pytest.mark.parametrize("name", ["left_print.3mf", "one_material/left_print.stl"])
def test_prusa_slicer_finds_one_object_and_repairs_nothing(made, name):
    said = subprocess.run(["prusa-slicer", "--info", made[0] / name], capture_output=True, text=True, check=True).stdout
    assert re.findall(r"manifold = (\w+)", said) == ["yes"]
    assert not re.search(r"degenerate|fixed|removed|reversed|backwards", said)


def test_prusa_slicer_slices_every_layer(made, tmp_path):
    options = "--layer-height 1.5 --first-layer-height 1.5 --nozzle-diameter 1.6 --perimeters 1 --fill-density 0"
    options += " --top-solid-layers 0 --bottom-solid-layers 0 --export-gcode"
    command = ["prusa-slicer", *options.split(), made[0] / "left_print.3mf", "-o", tmp_path / "print.gcode"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "Empty layer" not in done.stdout + done.stderr
    heights = [float(z) for z in re.findall(r"^;Z:(\S+)", (tmp_path / "print.gcode").read_text(), re.MULTILINE)]
    top_mm = np.ptp(apply(made[1].to_the_bed, made[1].whole.mesh.vertices)[:, 2])
    assert heights == pytest.approx(np.arange(1, len(heights) + 1) * 1.5)
    assert heights[-1] == pytest.approx(top_mm, abs=4)


def test_the_sheet_names_what_was_added(made):
    sheet = (made[0] / "left_print.html").read_text("utf-8")
    wanted = (
        "Left ear for resin, 2:1",
        "posterior ligament of the incus",
        "Drains",
        "separate piece of the &lt;b&gt;base",
    )
    assert [words for words in wanted if words not in sheet] == []
    assert "<b>base" not in sheet


@pytest.mark.parametrize(
    ("options", "cause"),
    [(("print", "--scale", "5"), "from 0.5 to 4"), (("stl", "--process", "resin"), "only to the format print")],
)
def test_options_are_refused_before_anything_is_read(tmp_path, options, cause):
    assert_refused(temporalbone("export", "none", "--scan", "none", "-o", tmp_path, "--format", *options), cause)
