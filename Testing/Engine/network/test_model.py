import json

import pytest
import torch

from temporalbone.errors import UserError
from temporalbone.files import bundled
from temporalbone.network.model import Model


def test_a_saved_model_loads_whole(segmenter, tmp_path):
    segmenter.model.save(tmp_path)
    loaded = Model.load(tmp_path)
    assert loaded.plan == segmenter.model.plan
    torch.testing.assert_close(loaded.networks["wide"].state_dict(), segmenter.model.networks["wide"].state_dict())


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda plan: plan | {"format": 99}, "newer release"),
        (lambda plan: plan | {"passes": plan["passes"][:1]}, "do not belong together"),
        (lambda plan: [], "damaged"),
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
