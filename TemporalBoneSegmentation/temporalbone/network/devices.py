"""Choose where the work runs, and prepare a network to run there."""

import copy

import torch
from torch import nn
from torch.nn.utils.fusion import fuse_conv_bn_eval

from ..errors import UserError
from .pwd3dnet import PWD3DNet, Unit

CPU = torch.device("cpu")


def choose_device(name: str = "auto") -> torch.device:
    present = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available(), "cpu": True}
    if name == "auto":
        return torch.device(next(kind for kind, there in present.items() if there))
    if not present.get(name):
        raise UserError(f"This computer, or its build of PyTorch, has no '{name}' device. Choose 'auto' or 'cpu'.")
    return torch.device(name)


def for_inference(network: PWD3DNet, device: torch.device) -> PWD3DNet:
    """A copy that computes the same faster: batch norm folded into the convolutions, channels last."""
    network = copy.deepcopy(network).eval().requires_grad_(False)
    for unit in network.modules():
        if isinstance(unit, Unit) and isinstance(unit.norm, nn.BatchNorm3d):
            unit.conv, unit.norm = fuse_conv_bn_eval(unit.conv, unit.norm), nn.Identity()
    layout = torch.contiguous_format if device.type == "mps" else torch.channels_last_3d
    return network.to(device, memory_format=layout)  # type: ignore[call-overload, no-any-return]
