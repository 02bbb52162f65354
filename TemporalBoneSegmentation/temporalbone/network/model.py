"""A model folder: `model.json` and `weights.safetensors`. Loading one runs no code from it."""

import json
from dataclasses import dataclass
from pathlib import Path

import safetensors.torch
import torch
from torch import nn

from ..errors import UserError
from ..files import replacing
from ..structures import BY_LABEL
from .catalogue import PLAN_FILE, WEIGHTS_FILE, model_folder
from .plan import FORMAT, Plan
from .pwd3dnet import PWD3DNet


@dataclass(frozen=True, eq=False)
class Model:
    plan: Plan
    networks: dict[str, PWD3DNet]
    """One for each pass, by its name."""

    @staticmethod
    def load(name_or_folder: str | Path = "bundled") -> "Model":
        folder = model_folder(name_or_folder)
        if not ((folder / PLAN_FILE).is_file() and (folder / WEIGHTS_FILE).is_file()):
            raise UserError(
                f"No such model. Give 'bundled', 'nikan2021', or a folder that holds {PLAN_FILE} and {WEIGHTS_FILE}."
            )
        try:
            description = json.loads((folder / PLAN_FILE).read_bytes())
            if description["format"] > FORMAT:
                raise UserError("The model comes from a newer release. Update the software to use it.")
            plan = Plan.from_dict(description)
            if not {label for one in plan.passes for label in (*one.labels, *one.atlas_labels)} <= BY_LABEL.keys():
                raise ValueError("unknown label")
            networks = {one.name: PWD3DNet(one.architecture).eval() for one in plan.passes}
            weights = safetensors.torch.load((folder / WEIGHTS_FILE).read_bytes())
            if not all(tensor.isfinite().all() for tensor in weights.values()):
                raise ValueError("weights that are not numbers")
            nn.ModuleDict(networks).load_state_dict(weights)
        except (ValueError, LookupError, TypeError, AttributeError, RuntimeError, safetensors.SafetensorError) as error:
            raise UserError(
                "The model's files are damaged or do not belong together. Copy the model folder again."
            ) from error
        return Model(plan, networks)

    def save(self, folder: Path, dtype: torch.dtype = torch.float16) -> None:
        state = nn.ModuleDict(self.networks).state_dict()
        weights = {key: (t.to(dtype) if t.is_floating_point() else t).cpu().contiguous() for key, t in state.items()}
        folder.mkdir(parents=True, exist_ok=True)
        with replacing(folder / PLAN_FILE) as plan_path, replacing(folder / WEIGHTS_FILE) as weights_path:
            weights_path.write_bytes(safetensors.torch.save(weights))
            plan_path.write_text(self.plan.to_json(), "utf-8")
