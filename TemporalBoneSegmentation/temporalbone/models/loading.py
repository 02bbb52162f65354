"""Load a model, and settle here, once, all in which the authors' release differs from the project's own."""

from dataclasses import dataclass
from pathlib import Path

from ..atlas.atlas import Atlas
from ..atlas.micro_ct import MicroCt, labs_micro_ct
from ..errors import UserError
from ..imaging.geometry import Array
from ..network.spec import ModelSpec
from ..options import BUNDLED
from ..structures import BY_LABEL, SIDES, Side
from .catalogue import NAMED, model_folder
from .model import Model
from .nikan2021 import files as release
from .nikan2021.atlases import network_axes, released_micro_ct


@dataclass(frozen=True, eq=False)
class Conventions:
    """What a model's `model.json` asks of the steps around its networks."""

    atlas: Atlas
    network_axes: dict[Side, Array]
    """The array axes on which it sees each ear, as columns in the atlas frame. Empty if they are that frame's own."""
    micro_ct_name: str
    """The micro-CT that refines an ear's pose, unless the user names another."""


def load_model(name_or_folder: str = BUNDLED) -> Model:
    return Model.load(model_folder(name_or_folder))


def conventions_of(spec: ModelSpec) -> Conventions:
    atlas = Atlas.shipped(spec.atlas_sha256)
    channels = {BY_LABEL[label] for network_pass in spec.passes for label in network_pass.atlas_labels}
    if spec.atlas not in NAMED or not channels <= atlas.probabilities.keys():
        raise UserError("The model's description is damaged: it does not fit its atlas. Copy the model folder again.")
    released_pose = spec.atlas == release.NAME
    return Conventions(
        atlas=atlas,
        network_axes={side: network_axes(side, atlas.landmarks_mm) for side in SIDES if released_pose},
        micro_ct_name=spec.atlas if NAMED[spec.atlas].is_ready() else BUNDLED,
    )


def load_micro_ct(name_or_folder: str, atlas: Atlas) -> dict[Side, MicroCt]:
    """The image for each side. There are none for the bundled atlas, to which the finder has registered already."""
    if name_or_folder == BUNDLED:
        return {}
    return released_micro_ct(atlas) if name_or_folder == release.NAME else labs_micro_ct(Path(name_or_folder), atlas)
