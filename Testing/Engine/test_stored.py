"""What earlier releases stored opens, exports and resumes."""

import csv
import hashlib
import json
import os
import re
import shutil
from contextlib import closing

import numpy as np
import pytest
import torch
import trimesh

from support.command import temporalbone
from support.copies import EngineCopy
from support.results import erase, rows_of
from support.volumes import centre_mm, least_dice
from temporalbone.atlas.atlas import Atlas
from temporalbone.batch.job import Job
from temporalbone.batch.running import run_batch
from temporalbone.export.exporting import export_ears
from temporalbone.imaging.itk import read_volume
from temporalbone.models.model import Model
from temporalbone.options import Options
from temporalbone.pipeline import Segmenter
from temporalbone.results.folder import read_report, rewrite_reports
from temporalbone.results.reopening import reopen
from temporalbone.structures import FACIAL_NERVE, INCUS
from temporalbone.training.lab.config import Config
from temporalbone.training.lab.history import read_history
from temporalbone.training.lab.run import train

QUICK = Config(steps=6, window=24, batch=2)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def cases(stored):
    (stored / "cases").mkdir()
    shutil.copy(stored / "demo.nrrd", stored / "cases")
    shutil.copy(stored / "result" / "left.seg.nrrd", stored / "cases" / "demo.seg.nrrd")
    return stored / "cases"


@pytest.mark.slow
@pytest.mark.parametrize("name", ["result", "result-of-model"])
def test_a_result_opens_whole_and_exports(stored, tmp_path, name):
    before = contents(stored)
    entry = json.loads((stored / name / "report.json").read_text())["ears"]["left"]
    (ear,) = reopen(stored / name, stored / "demo.nrrd", ("right", "left"))
    labels = read_volume(stored / name / "left.seg.nrrd")
    np.testing.assert_array_equal(ear.labels.array, labels.array)
    assert {key: verdict.volume_mm3 for key, verdict in ear.structures.items()} == {
        key: verdict["volume_mm3"] for key, verdict in entry["structures"].items()
    }
    assert all(entry["structures"][key]["reason"] in verdict.reason for key, verdict in ear.structures.items())
    assert ear.measurements["cochlear B"].value == pytest.approx(
        entry["measurements"]["cochlear B"]["value_mm"], abs=0.1
    )
    export_ears([ear], "stl", tmp_path / "out")
    mesh = trimesh.load(tmp_path / "out" / "left" / "left_inner_ear.stl")
    np.testing.assert_allclose(mesh.center_mass, centre_mm(labels, 3), atol=0.15)
    assert contents(stored) == before


@pytest.mark.slow
def test_a_result_is_rechecked_without_a_claim_that_it_is_unedited(stored):
    labels = (stored / "result" / "left.seg.nrrd").read_bytes()
    done = temporalbone("recheck", stored / "result", "--scan", stored / "demo.nrrd")
    assert "Not found: cochlear ossification" in done.stdout, done.stderr
    assert set(read_report(stored / "result").ears["left"].edited.values()) == {None}
    assert (stored / "result" / "left.seg.nrrd").read_bytes() == labels


def test_a_batch_resumes_with_its_case_and_its_rows(stored):
    # Format 1 names a case after its scan's path, size and time, so the copy is named for where it now lies.
    scan, output = (stored / "demo.nrrd").resolve(), stored / "batch"
    state = f"{scan.stat().st_size} {int(scan.stat().st_mtime)}"
    case = "case-" + hashlib.sha256(os.fsencode(scan) + state.encode()).hexdigest()[:12]
    (earlier,) = output.glob("case-*")
    earlier.rename(output / case)
    text = (
        (output / "summary.csv")
        .read_text("utf-8-sig")
        .replace(earlier.name, case)
        .replace("/scans/demo.nrrd", str(scan))
    )
    (output / "summary.csv").write_text(text, "utf-8-sig")
    before = contents(output / case)

    job = Job(output, Options())
    (outcome,) = run_batch([scan], job, lambda cases: map(job, cases))
    assert (outcome.case.id, outcome.failure, contents(output / case)) == (case, "", before)
    (old,), (new,) = (csv.DictReader(t.splitlines()) for t in (text, (output / "summary.csv").read_text("utf-8-sig")))
    assert list(new.items())[: len(old)] == list(old.items())


def test_a_batch_finds_its_edited_case_after_the_scan_has_moved_and_drops_its_unedited_twin(stored, batch, sample_file):
    batch.output = stored / "batch"
    (edited,) = batch.output.glob("case-*")
    twin = shutil.copytree(edited, batch.output / "case-000000000000")
    heading, line = (batch.output / "summary.csv").read_text("utf-8-sig").splitlines()
    (batch.output / "summary.csv").write_text("\n".join([heading, line, line.replace(edited.name, twin.name)]))
    erase(edited / "left.seg.nrrd", FACIAL_NERVE)
    before = contents(twin)
    for _ in range(2):
        rows = {row["input"]: row for row in batch.run(sample_file, stored / "demo.nrrd")}
        row = rows[str(stored / "demo.nrrd")]
        assert (len(rows_of(batch.output)), batch.segmented, contents(twin)) == (2, [sample_file], before)
        assert (row["case"], row["edited"], row["facial_nerve_status"]) == (edited.name, "facial nerve", "check")
    assert "other or unknown weights: 1" in " ".join(batch.lines)


@pytest.mark.slow
def test_a_batch_of_format_2_keeps_its_edit_and_mark_and_its_run_resumes(stored, stored_later, batch):
    batch.output = stored_later / "batch"
    (path,) = batch.output.glob("case-*/left.seg.nrrd")
    before = path.read_bytes()
    (row,) = batch.run(stored / "demo.nrrd")
    assert (row["case"], batch.segmented, path.read_bytes()) == (path.parent.name, [], before)
    assert (row["edited"], row["facial_nerve_status"]) == ("facial nerve", "good")
    assert [update.step for update in train(batch.output, stored_later / "run", QUICK, str(stored / "model"))] == [
        4,
        5,
        6,
    ]


def test_a_planned_result_is_read_whole_and_judged_as_it_was(stored, stored_later):
    (case,) = (stored_later / "planned-batch").glob("case-*")
    written = json.loads((case / "report.json").read_text())
    assert written["ears"]["left"].pop("chosen_entry_mm") is None
    read = json.loads(json.dumps(read_report(case).to_json()))
    added = {key: read["ears"]["left"].pop(key) for key in ("attention", "spaces", "departures")}
    assert read == written
    assert added["attention"][:4] == ["stapes", "vestibular aqueduct", "dura", "narrow facial recess"]
    assert not added["spaces"]

    before = read_report(case).ears["left"]
    (after,) = reopen(case, stored / "demo.nrrd", ("left",))
    assert after.record.edited == before.edited
    assert after.record.reviewed == {FACIAL_NERVE, INCUS}
    assert after.record.plans.keys() == {"cochlear-implant"}
    assert after.structures.keys() == before.structures.keys()
    assert after.findings.keys() >= before.findings.keys()


def test_a_planned_batch_resumes_with_its_row_and_its_pictures(stored, stored_later):
    output = stored_later / "planned-batch"
    (case,) = output.glob("case-*")
    (old,), before = rows_of(output), contents(case)
    pictures = re.findall(r'src="([^"]+)"', (output / "summary.html").read_text("utf-8"))
    job = Job(output, Options(plan=True))
    run_batch([stored / "demo.nrrd"], job, lambda cases: map(job, cases))
    (new,) = rows_of(output)
    assert contents(case) == before
    assert [item for item in new.items() if item[0] in old] == list((old | {"input": new["input"]}).items())
    assert len(pictures) == 2
    assert re.findall(r'src="([^"]+)"', (output / "summary.html").read_text("utf-8")) == pictures


def test_an_ear_that_is_not_rechecked_keeps_the_pictures_of_its_earlier_page(stored_later):
    (case,) = (stored_later / "planned-batch").glob("case-*")
    pictures = set(re.findall(r'src="(data:[^"]+)"', (case / "report.html").read_text("utf-8")))
    rewrite_reports(case, read_report(case), [])
    page = (case / "report.html").read_text("utf-8")
    assert len(pictures) > 25
    assert set(re.findall(r'src="(data:[^"]+)"', page)) == pictures
    assert 'application/json" data-ear="left">{"parts"' in page


@pytest.mark.slow
def test_a_run_from_the_bundled_model_of_format_2_goes_on(stored, stored_later):
    batch = stored_later / "planned-batch"
    summary = (batch / "summary.csv").read_text("utf-8-sig")
    (batch / "summary.csv").write_text(summary.replace("/scans/demo.nrrd", str(stored / "demo.nrrd")), "utf-8-sig")
    with closing(train(batch, stored_later / "run-from-bundled", QUICK)) as updates:
        assert next(updates).network == "fine"


def assert_same_result(folder, stored):
    """To within the rounding of another processor."""
    found, wanted = (read_volume(each / "left.seg.nrrd") for each in (folder, stored / "result-of-model"))
    assert least_dice(found, wanted) > 0.995


@pytest.mark.slow
def test_a_model_keeps_its_results_when_the_atlas_is_replaced(stored, tmp_path):
    later, today = EngineCopy(tmp_path), Atlas.shipped()
    shutil.rmtree(later.models / "atlas")
    shifted = {s: channel.having(np.roll(channel.array, 4, 0)) for s, channel in today.probabilities.items()}
    Atlas(today.template, shifted, today.landmarks_mm, today.places).save(later.models / "atlas", today.template)
    later.run("segment", stored / "demo.nrrd", "--model", stored / "model", "-o", tmp_path / "out")
    assert_same_result(tmp_path / "out", stored)
    report = read_report(tmp_path / "out")
    assert report.weights_sha256 == hashlib.sha256((stored / "model" / "weights.safetensors").read_bytes()).hexdigest()
    assert report.ears["left"].atlas_sha256 == read_report(stored / "result").ears["left"].atlas_sha256


@pytest.mark.slow
def test_a_model_that_is_saved_again_keeps_its_atlas_and_limits(stored, tmp_path):
    Model.load(stored / "model").save(tmp_path / "again", torch.float32)
    ear = Segmenter(Options(model=str(tmp_path / "again"))).segment(stored / "demo.nrrd").ears["left"]
    assert least_dice(ear.labels, read_volume(stored / "result-of-model" / "left.seg.nrrd")) > 0.995
    assert {structure.name for structure in ear.ear.unsure} == {"facial nerve", "inner ear"}


@pytest.mark.slow
def test_a_run_resumes_from_its_checkpoint(stored, cases):
    assert [update.step for update in train(cases, stored / "run", QUICK, str(stored / "model"))] == [4, 5, 6]
    assert [update.step for update in read_history(stored / "run" / "training")] == [1, 2, 3, 4, 5, 6]
    assert Model.load(stored / "run").spec == Model.load(stored / "model").spec


@pytest.mark.slow
def test_a_run_goes_on_learning_from_the_unedited_results_that_it_began_with(stored, cases):
    shutil.copy(stored / "result" / "report.json", cases / "demo.report.json")
    for step in (4, 5):
        with closing(train(cases, stored / "run", QUICK, str(stored / "model"))) as updates:
            assert next(updates).step == step


@pytest.mark.slow
@pytest.mark.parametrize("start", ["bundled", "scratch"])
def test_a_run_of_the_bundled_network_goes_on_with_the_one_it_began_with(stored, cases, start):
    with closing(train(cases, stored / f"run-from-{start}", QUICK, start)) as updates:
        assert next(updates).network == "fine"
    state = torch.load(stored / f"run-from-{start}" / "training" / "fine.checkpoint", weights_only=True)["network"]
    assert state["classifier.weight"].shape[:2] == (7, 32)


@pytest.mark.slow
def test_a_new_run_outlives_the_bundled_weights_that_it_began_with(stored, cases, tmp_path):
    later = EngineCopy(tmp_path)
    with closing(train(cases, tmp_path / "run", QUICK)) as updates:
        next(updates)
    shutil.copytree(stored / "model", later.models / "bundled", dirs_exist_ok=True)
    (tmp_path / "quick.toml").write_text("steps = 2\nwindow = 24\nbatch = 2")
    later.run("train", cases, "-o", tmp_path / "run", "--config", tmp_path / "quick.toml")
    assert Model.load(tmp_path / "run").spec == Segmenter().model.spec
