import csv
import json

import numpy as np
import slicerio
import trimesh
from PIL import Image

from support.copies import EngineCopy
from support.volumes import centre_mm
from temporalbone.models.nikan2021.conversion import LABELS
from temporalbone.structures import BY_NAME, CAROTID, STRUCTURES

MADE_UP = """
STRUCTURES += (
    Structure(
        label=200,
        name="made up vessel",
        colour=(0.0, 1.0, 1.0),
        code=Code("99TEST", "200", "Made-up vessel"),
        islands=IslandRule(alone_mm3=100),
        expected=Expectations(volume_mm3=(1, 2), good_to_mm=2.0, drawn_to_mm=5.0),
        picture_mm=40,
    ),
)
"""


def test_the_records_are_distinct_and_name_what_exists(ear):
    for key in ("label", "name", "code", "colour"):
        assert len({getattr(structure, key) for structure in STRUCTURES}) == len(STRUCTURES)
    aliases = [alias for structure in STRUCTURES for alias in (structure.name, *structure.aliases)]
    assert len(set(aliases)) == len(aliases)
    for structure in STRUCTURES:
        assert structure.expected.touches_mm.keys() <= BY_NAME.keys()
        assert structure.expected.passes_mm.keys() <= ear.atlas.landmarks_mm.keys()
    assert {name: BY_NAME[name].label for name in LABELS} == LABELS


def test_a_structure_added_in_one_place_is_labelled_reported_summed_up_and_exported(
    segmenter, segmented, sample_file, tmp_path
):
    later = EngineCopy(tmp_path)
    records = later.package / "structures.py"
    records.write_text(records.read_text().replace("OSSICLES = ", MADE_UP + "OSSICLES = "))
    # A model that draws it where the bundled one draws the carotid, and so lacks one of the eight.
    segmenter.model.save(tmp_path / "model")
    spec = json.loads((tmp_path / "model" / "model.json").read_text())
    for each in spec["passes"]:
        each["labels"] = [200 if label == CAROTID.label else label for label in each["labels"]]
    (tmp_path / "model" / "model.json").write_text(json.dumps(spec))
    for _ in range(2):  # The second time, it reads its own summary.
        later.run("batch", sample_file, "--model", tmp_path / "model", "-o", tmp_path / "batch")
    (case,) = (tmp_path / "batch").glob("case-*")
    carotid = segmented.ears["left"].structures[CAROTID.name]

    segments = slicerio.read_segmentation(case / "left.seg.nrrd")
    assert (segments["segments"][-1]["name"], segments["voxels"].max()) == ("made up vessel", 200)
    verdict = json.loads((case / "report.json").read_text())["ears"]["left"]["structures"]["made up vessel"]
    assert verdict["volume_mm3"] == carotid.volume_mm3
    assert "unusually large" in verdict["reason"]
    assert 'data-of="made up vessel"' in (case / "report.html").read_text("utf-8")
    (row,) = csv.DictReader((tmp_path / "batch" / "summary.csv").read_text("utf-8-sig").splitlines())
    assert (float(row["made_up_vessel_mm3"]), row["internal_carotid_artery_mm3"]) == (carotid.volume_mm3, "")

    for file_format in ("stl", "fivrs"):
        later.run("export", case, "--scan", sample_file, "--format", file_format, "-o", tmp_path / "out")
    mesh = trimesh.load(tmp_path / "out" / "left" / "left_made_up_vessel.stl")
    np.testing.assert_allclose(mesh.center_mass, centre_mm(segmented.ears["left"].labels, CAROTID.label), atol=0.15)
    slices = np.array([Image.open(path) for path in (tmp_path / "out" / "left" / "slices").iterdir()])
    assert (slices == (0, 255, 255, 255)).all(-1).sum() > 1000
