import json
from dataclasses import replace

import pytest
import torch

from temporalbone.errors import UserError
from temporalbone.models.model import Model
from temporalbone.options import Options
from temporalbone.pipeline import Segmenter
from temporalbone.scans.scan import Scan
from temporalbone.support.files import bundled


def test_a_saved_model_loads_whole(segmenter, tmp_path):
    segmenter.model.save(tmp_path)
    loaded = Model.load(tmp_path)
    assert loaded.spec == segmenter.model.spec
    torch.testing.assert_close(loaded.networks["wide"].state_dict(), segmenter.model.networks["wide"].state_dict())


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda spec: spec | {"format": 99}, "newer release"),
        (lambda spec: spec | {"passes": spec["passes"][:1]}, "do not belong together"),
        (lambda spec: [], "damaged"),
    ],
)
def test_a_wrong_description_is_refused(segmenter, tmp_path, edit, cause):
    segmenter.model.save(tmp_path)
    (tmp_path / "model.json").write_text(json.dumps(edit(json.loads((tmp_path / "model.json").read_text()))))
    with pytest.raises(UserError, match=cause):
        Model.load(tmp_path)


def test_the_bundled_files_fit_their_budgets():
    sizes = {
        name: sum(path.stat().st_size for path in bundled("models", name).iterdir()) for name in ("atlas", "bundled")
    }
    assert sizes["atlas"] < 15e6
    assert sizes["bundled"] < 20e6


def test_a_model_of_an_unknown_atlas_is_refused(segmenter, tmp_path):
    replace(segmenter.model, spec=replace(segmenter.model.spec, atlas_sha256="0" * 64)).save(tmp_path)
    with pytest.raises(UserError, match="an atlas that this release lacks"):
        Segmenter(Options(model=str(tmp_path)))


def test_a_models_own_limits_decide_what_it_is_unsure_of(segmenter, sample, tmp_path):
    limits = dict.fromkeys(segmenter.model.spec.labels, 0.0) | {"malleus": 1.0}
    replace(segmenter.model, spec=replace(segmenter.model.spec, confidence_limits=limits)).save(tmp_path)
    verdicts = Segmenter(Options(model=str(tmp_path))).segment(Scan(sample)).ears["left"].structures
    assert [name for name, verdict in verdicts.items() if "unsure" in verdict.reason] == ["malleus"]
