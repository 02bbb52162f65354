import copy
import json
import shutil
import subprocess
import sys
from contextlib import closing
from dataclasses import replace
from itertools import islice

import nrrd
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from support.command import COMMAND, ENVIRONMENT, temporalbone
from support.volumes import least_dice
from temporalbone.errors import UserError
from temporalbone.imaging.geometry import Volume, affine
from temporalbone.imaging.itk import write_volume
from temporalbone.models.model import Model
from temporalbone.network.devices import CPU
from temporalbone.options import Options
from temporalbone.pipeline import Segmenter
from temporalbone.results.folder import write_result
from temporalbone.results.segments import read_segments
from temporalbone.scans.scan import Scan
from temporalbone.training.lab.config import Config
from temporalbone.training.lab.history import read_history
from temporalbone.training.lab.listings import Listing, find_listings
from temporalbone.training.lab.run import schedule_for, train
from temporalbone.training.lab.selection import validation_subjects
from temporalbone.training.loop import Trainer

pytestmark = pytest.mark.slow

QUICK = Config(steps=6, window=24, batch=2)


@pytest.fixture(scope="module")
def cases(sample_file, result, tmp_path_factory):
    """One case that labels the nerve and the malleus."""
    folder, labels = tmp_path_factory.mktemp("cases"), result.ears["left"].labels
    shutil.copy(sample_file, folder / "a.nrrd")
    write_volume(labels.having(labels.array * np.isin(labels.array, (2, 4))), folder / "a-truth.nrrd")
    return folder


@pytest.fixture(scope="module")
def unbroken(cases, tmp_path_factory):
    list(train(cases, folder := tmp_path_factory.mktemp("model"), QUICK, device="cpu"))
    return folder


def touch(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()


def test_the_layouts_of_cases(tmp_path):
    def found(*folders):
        listings, faults = find_listings(*(tmp_path / name for name in folders))
        return [
            (x.name, x.scan.name, [p.name for p in x.labels], bool(x.landmarks), bool(x.clinical)) for x in listings
        ], faults

    touch(
        tmp_path / "flat",
        "a.NII.GZ",
        "a.seg.nrrd",
        "a.mrk.json",
        "a-clinical.mha",
        "b/IM1",
        "b-truth.nrrd",
        "c.nrrd",
        "d.seg.nrrd",
    )
    assert found("flat") == (
        [("a", "a.NII.GZ", ["a.seg.nrrd"], True, True), ("b", "b", ["b-truth.nrrd"], False, False)],
        ["c: the scan has no labels", "d: no scan has this name; see --scans"],
    )
    touch(tmp_path, "results/e/left.seg.nrrd", "results/e/right.seg.nrrd", "scans/e.mha", "scans/unused.mha")
    assert found("results", "scans") == found("results/e", "scans")
    assert found("results", "scans") == ([("e", "e.mha", ["right.seg.nrrd", "left.seg.nrrd"], False, False)], [])
    touch(tmp_path / "nnunet", "imagesTr/f_01_0000.nii.gz", "labelsTr/f_01.nii.gz")
    (tmp_path / "nnunet" / "dataset.json").write_text(
        json.dumps({"labels": {"background": 0, "Stapes": 1}}), "utf-8-sig"
    )
    assert found("nnunet") == ([("f_01", "f_01_0000.nii.gz", ["f_01.nii.gz"], False, False)], [])
    assert find_listings(tmp_path / "nnunet")[0][0].label_names == {0: "background", 1: "Stapes"}


def test_segments_match_by_name_in_a_layered_file(tmp_path):
    layers = np.zeros((2, 4, 5, 6), np.uint8)
    layers[0, :3], layers[0, 3], layers[1, 0, 0, :2] = 1, 2, 1
    header = {"kinds": ["list", *["domain"] * 3], "space": "LPS", "space directions": [[np.nan] * 3, *np.eye(3)]}
    for n, (name, layer, value) in enumerate([("Bony_Inner_Ear (R)", 0, 1), ("Tumour", 0, 2), ("left STAPES", 1, 1)]):
        header |= {
            f"Segment{n}_{k}": v for k, v in {"ID": f"S{n}", "Name": name, "Layer": layer, "LabelValue": value}.items()
        }
    nrrd.write(str(tmp_path / "a.seg.nrrd"), layers, header)
    labels = read_segments(tmp_path / "a.seg.nrrd").labels.array
    assert np.bincount(labels.ravel()).tolist() == [30, 0, 0, 88, 0, 0, 2]


def test_both_ears_of_a_subject_fall_on_one_side_of_the_split():
    subjects = [Listing(f"P{n}{side}", None, ()).subject for n in range(20) for side in ("-left", "_R", " right")]
    assert len(set(subjects)) == 20
    assert len(validation_subjects(subjects, Config())) == 2


def test_all_faults_are_listed_at_once_and_nothing_is_left(cases, result, tmp_path):
    folder, labels = shutil.copytree(cases, tmp_path / "cases"), result.ears["left"].labels
    touch(folder, "b.nrrd", "c.nrrd")
    shutil.copy(folder / "a-truth.nrrd", folder / "c-truth.nrrd")
    shutil.copy(folder / "a.nrrd", folder / "d.nrrd")
    write_volume(labels.moved(affine(None, (0, 0, 14))), folder / "d-truth.nrrd")
    with pytest.raises(UserError, match=r"b: the scan has no labels\n  c: .*damaged.*\n  d: .* from the usual place"):
        next(train(folder, tmp_path / "model", QUICK))
    assert not [path for path in (tmp_path / "model").rglob("*") if path.is_file()]


def test_the_papers_recipe_moves_weights_as_adam_on_the_squared_dice_loss(tmp_path):
    class Tiny(torch.nn.Conv3d):
        def forward(self, image, prior):
            return super().forward(image)

    class Repeated(dict):
        seed, rank, ranks = 0, 0, 1

    torch.manual_seed(0)
    image = torch.randn(2, 1, 16, 16, 16)
    truth = (image[:, 0] > 0.3).to(torch.uint8)
    ours = Tiny(1, 2, 3, padding=1)
    theirs = copy.deepcopy(ours)
    trainer = Trainer(ours, schedule_for(Config.load("paper"), fine_tuning=False), tmp_path / "checkpoint", CPU)
    batch = (image, torch.empty(2, 0), truth, torch.ones(2, 2, dtype=torch.bool))
    list(trainer.run(Repeated.fromkeys(range(20), batch), stop_at=20))
    adam, wanted = torch.optim.Adam(theirs.parameters(), 0.001), torch.stack([1 - truth, truth], 1).float()
    for _ in range(20):
        p = theirs(image, None).softmax(1)
        adam.zero_grad()
        (1 - (2 * (p * wanted).sum((0, 2, 3, 4)) / (p**2 + wanted**2).sum((0, 2, 3, 4))).mean()).backward()
        adam.step()
    torch.testing.assert_close(trainer.average.weight, theirs.weight, atol=2e-4, rtol=0)


def test_the_papers_recipe_trains_a_model_that_segments(cases, sample, tmp_path):
    folder = shutil.copytree(cases, tmp_path / "cases")
    write_volume(Volume(sample.array[::2], sample.index_to_mm @ np.diag([2, 1, 1, 1])), folder / "a-clinical.nrrd")
    small = replace(Config.load("paper"), spacing_mm=0.8, window=48, overlap=8, batch=2, steps=3)
    with closing(train(folder, tmp_path / "m", small)) as updates:
        next(updates)
        layers = {path.stem.split("left")[1] for path in (tmp_path / "m" / "training" / "prepared").glob("train*")}
        list(updates)
    assert layers == {"", "-blurred", "-resampled", "-clinical"}
    spec = Model.load(tmp_path / "m").spec
    assert (spec.labels, spec.passes[0].atlas_labels) == ({"facial nerve": 2, "malleus": 4}, ())
    assert 20 < spec.normalisation.histogram_targets[2] < 50
    result = Segmenter(Options(model=str(tmp_path / "m"))).segment(Scan(sample))
    write_result(result, tmp_path / "out")
    assert list(result.ears["left"].structures) == list(spec.labels)


def test_configs_as_editors_save_them(tmp_path):
    (path := tmp_path / "a.toml").write_bytes(b"\xef\xbb\xbf# r\xe9glage\r\nsteps = 7\r\nlearning_rate = 1\r\n")
    assert Config.load(path) == Config(steps=7, learning_rate=1)
    for text, cause in (
        ("step = 7", "step: there is no such setting"),
        ('steps = "7"', "steps: it should be a valid integer"),
        ('sampler = "x"', "'grid', 'uniform'"),
    ):
        path.write_text(text)
        with pytest.raises(UserError, match=cause):
            Config.load(path)


@given(
    st.sampled_from(list(vars(Config()))), st.sampled_from(["nan", "-1", "[[1]]", "{a = 1}", "1979-05-27", "'", "1e99"])
)
def test_odd_config_values_are_refused(tmp_path, key, value):
    (tmp_path / "a.toml").write_text(f"{key} = {value}")
    with pytest.raises(UserError):
        Config.load(tmp_path / "a.toml")


def test_only_the_network_concerned_changes_and_no_scan_stays_behind(unbroken, segmenter):
    for name, network in Model.load(unbroken).networks.items():
        same = torch.equal(network.classifier.weight, segmenter.model.networks[name].classifier.weight)
        assert same == (name != "fine")
    assert not list(unbroken.rglob("*.npz"))
    board = EventAccumulator(str(unbroken / "training" / "logs")).Reload()
    assert [event.step for event in board.Scalars("fine/loss")] == [1, 2, 3, 4, 5, 6]


def test_a_killed_run_resumes_to_the_same_weights(cases, unbroken, tmp_path):
    with closing(train(cases, tmp_path, QUICK, device="cpu")) as updates:
        list(islice(updates, 2))
    script = f"""
import os, pathlib, temporalbone.training.lab.run as run
for update in run.train(pathlib.Path({str(cases)!r}), pathlib.Path({str(tmp_path)!r}), run.{QUICK!r}, device="cpu"):
    if update.step == 4:
        os.kill(os.getpid(), 9)
"""
    assert subprocess.run([sys.executable, "-c", script], env=ENVIRONMENT).returncode == -9
    assert [update.step for update in train(cases, tmp_path, QUICK, device="cpu")] == [3, 4, 5, 6]
    assert (tmp_path / "weights.safetensors").read_bytes() == (unbroken / "weights.safetensors").read_bytes()
    assert read_history(tmp_path / "training") == read_history(unbroken / "training")


def test_another_run_or_model_is_not_overwritten(cases, unbroken, segmenter, tmp_path):
    with pytest.raises(UserError, match="other settings"):
        next(train(cases, unbroken, replace(QUICK, seed=1)))
    segmenter.model.save(tmp_path)
    with pytest.raises(UserError, match="already holds a model"):
        next(train(cases, tmp_path, QUICK))


def test_two_processes_train_together(cases, unbroken, tmp_path):
    (tmp_path / "quick.toml").write_text("steps = 6\nwindow = 24\nbatch = 2")
    torchrun = [
        sys.executable,
        "-m",
        "torch.distributed.run",
        "--nproc-per-node=2",
        "--rdzv-backend=c10d",
        "--rdzv-endpoint=127.0.0.1:0",
        "--local-addr=127.0.0.1",
    ]
    arguments = ["train", cases, "-o", tmp_path / "m", "--config", tmp_path / "quick.toml", "--device", "cpu"]
    done = subprocess.run(
        [*torchrun, *COMMAND[1:], *arguments],
        env=ENVIRONMENT | {"GLOO_SOCKET_IFNAME": "lo"},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    together, alone = (read_history(folder / "training") for folder in (tmp_path / "m", unbroken))
    assert len(together) == 6
    assert together[0].loss == pytest.approx(alone[0].loss, rel=1e-3)  # The leader's first batch is the same.
    assert (tmp_path / "m" / "weights.safetensors").read_bytes() != (unbroken / "weights.safetensors").read_bytes()


def test_fine_tuning_on_real_crops_keeps_the_other_structures(shared, sample, segmented, tmp_path):
    done = temporalbone("train", shared / "labyrinth-ct" / "train", "--from", "bundled", "--steps", 20, "-o", tmp_path)
    assert done.returncode == 0, done.stderr
    assert "inner ear 0.9" in done.stdout
    ear = Segmenter(Options(model=str(tmp_path))).segment(Scan(sample)).ears["left"]
    assert least_dice(ear.labels, segmented.ears["left"].labels, (1, 2, 4, 5, 7, 8)) > 0.95
