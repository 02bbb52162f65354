"""The released network as a configuration of the project's own, and its checkpoints as models."""

from collections.abc import Iterator
from pathlib import Path

import torch

from ...errors import UserError
from ...network.architecture import Architecture, Level
from ...network.pwd3dnet import PWD3DNet
from ...network.spec import ModelSpec, Normalisation, Pass, Windows
from ...support import first_release
from ..model import Model
from .checkpoint import read_checkpoint
from .files import NAME

ARCHITECTURE = Architecture(
    classes=10,
    levels=(Level(24, 5, 4, 12), Level(24, 10, 8, 24), Level(24, 10, 16, 24)),
    activation="relu",
    dropout=0.0,
    upsampling="linear",
    classifier_kernel=3,
    first_kernel=5,
    first_activation=False,
    pooled_image=True,
    pad_after=True,
)
_TARGETS = (0.0, 23.882433, 26.610815, 30.172806, 33.96427, 37.16185, 39.750557, 42.48366, 49.503765, 65.67654, 100.0)
# The released network's classes after the background, in its order.
LABELS = {
    "sigmoid sinus": 1,
    "facial nerve": 2,
    "inner ear": 3,
    "malleus": 4,
    "incus": 5,
    "stapes": 6,
    "internal carotid artery": 7,
    "internal auditory canal": 8,
    "external auditory canal": 9,
}
SPEC = ModelSpec(
    labels=LABELS,
    passes=(
        Pass(
            name="whole",
            labels=tuple(LABELS.values()),
            spacing_mm=0.15388000011444092,
            low_mm=(-36.0, -26.0, -32.0),
            high_mm=(28.0, 42.0, 22.0),
            architecture=ARCHITECTURE,
            windows=Windows(144, 36, "discard"),
            interpolation="bspline",
        ),
    ),
    atlas_sha256=first_release.ATLAS_SHA256,
    confidence_limits=first_release.CONFIDENCE_LIMITS,
    normalisation=Normalisation(histogram_targets=_TARGETS),
    atlas=NAME,
    islands="largest",
)
_NORM_PARTS = {"weight": "gamma", "bias": "beta", "running_mean": "moving_mean", "running_var": "moving_variance"}


def import_checkpoint(folder: Path) -> Model:
    tensors = read_checkpoint(folder)
    network = PWD3DNet(ARCHITECTURE).eval()
    state = network.state_dict()
    for ours, theirs in _names():
        if f"DenseVNet/{theirs}" not in tensors:
            raise UserError(f"The checkpoint is not one of the released network: it has no DenseVNet/{theirs}.")
        tensor = torch.tensor(tensors[f"DenseVNet/{theirs}"])
        tensor = tensor.permute(4, 3, 0, 1, 2) if tensor.ndim == 5 else tensor
        if tensor.shape != state[ours].shape:
            raise UserError(f"The checkpoint is not one of the released network: DenseVNet/{theirs} has another shape.")
        state[ours].copy_(tensor)
    return Model(SPEC, {SPEC.passes[0].name: network})


def _names() -> Iterator[tuple[str, str]]:
    units = {"first": "conv_bn"}
    for n, level in enumerate(ARCHITECTURE.levels):
        block = _numbered("dense_feature_stack_block", n)
        for u in range(level.units):
            units[f"stacks.{n}.units.{u}"] = f"{block}/dense_feature_stack_block/{_numbered('conv_bn_relu', u)}"
        units[f"skips.{n}"] = f"{block}/conv_bn_relu"
        if n < len(ARCHITECTURE.levels) - 1:
            units[f"downs.{n}"] = f"{block}/conv_bn_relu_1"
    yield from (("classifier.weight", "conv/conv_/w"), ("classifier.bias", "conv/conv_/b"))
    yield from ((f"{ours}.conv.weight", f"{theirs}/conv_/w") for ours, theirs in units.items())
    norms = {"image_norm": "batch_norm"} | {f"{ours}.norm": f"{theirs}/bn_" for ours, theirs in units.items()}
    for ours, theirs in norms.items():
        yield from ((f"{ours}.{a}", f"{theirs}/{b}") for a, b in _NORM_PARTS.items())


def _numbered(name: str, n: int) -> str:
    return f"{name}_{n}" if n else name
