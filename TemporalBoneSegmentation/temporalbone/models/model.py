"""A model folder: `model.json` and `weights.safetensors`. Loading one runs no code from it."""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path

import safetensors.torch
import torch
from torch import nn

from ..errors import UserError
from ..network.pwd3dnet import PWD3DNet
from ..network.spec import FORMAT, ModelSpec
from ..support.files import replacing
from .files import SPEC_FILE, WEIGHTS_FILE


@dataclass(frozen=True, eq=False)
class Model:
    spec: ModelSpec
    networks: dict[str, PWD3DNet]
    """There is one for each pass, by its name."""
    weights_sha256: str | None = None
    """The digest of the file that the weights were loaded from."""

    @staticmethod
    def load(folder: Path) -> "Model":
        if not ((folder / SPEC_FILE).is_file() and (folder / WEIGHTS_FILE).is_file()):
            raise UserError(
                f"No such model. Give a name from 'temporalbone models list', "
                f"or a folder that holds {SPEC_FILE} and {WEIGHTS_FILE}."
            )
        try:
            description = json.loads((folder / SPEC_FILE).read_bytes())
            if description["format"] > FORMAT:
                raise UserError("The model comes from a newer release. Update the software to use it.")
            spec = ModelSpec.from_dict(description)
            networks = {network_pass.name: PWD3DNet(network_pass.architecture).eval() for network_pass in spec.passes}
            stored = (folder / WEIGHTS_FILE).read_bytes()
            weights = safetensors.torch.load(stored)
            if not all(tensor.isfinite().all() for tensor in weights.values()):
                raise ValueError("weights that are not numbers")
            nn.ModuleDict(networks).load_state_dict(weights)
        except (ValueError, LookupError, TypeError, AttributeError, RuntimeError, safetensors.SafetensorError) as error:
            raise UserError(
                "The model's files are damaged or do not belong together. Copy the model folder again."
            ) from error
        return Model(spec, networks, hashlib.sha256(stored).hexdigest())

    def save(self, folder: Path, dtype: torch.dtype = torch.float16) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        with replacing(folder / SPEC_FILE) as spec_path:
            spec_path.write_text(self.spec.to_json(), "utf-8")
            save_weights(nn.ModuleDict(self.networks), folder / WEIGHTS_FILE, dtype)


def save_weights(network: nn.Module, path: Path, dtype: torch.dtype = torch.float16) -> None:
    state = network.state_dict()
    weights = {key: (t.to(dtype) if t.is_floating_point() else t).cpu().contiguous() for key, t in state.items()}
    with replacing(path) as temporary:
        temporary.write_bytes(safetensors.torch.save(weights))
