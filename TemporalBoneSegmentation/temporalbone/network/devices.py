"""Choose where the work runs, and prepare a network to run there."""

import copy
from collections.abc import Callable
from itertools import product

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.fusion import fuse_conv_bn_eval

from ..errors import UserError
from .pwd3dnet import PWD3DNet, Unit
from .regrouping import RegroupedStack
from .spec import Windows

CPU = torch.device("cpu")
_GPU_BYTES_A_VOXEL = 300
_LARGEST_BATCH = 16


def choose_device(name: str = "auto") -> torch.device:
    present = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available(), "cpu": True}
    if name == "auto":
        present["mps"] = present["mps"] and _resamples_volumes(torch.device("mps"))
        return torch.device(next(kind for kind, there in present.items() if there))
    if not present.get(name):
        raise UserError(f"This computer, or its build of PyTorch, has no '{name}' device. Choose 'auto' or 'cpu'.")
    return torch.device(name)


def _resamples_volumes(device: torch.device) -> bool:
    """Older releases of torch, such as the 2.2 of Slicer on macOS, have no 3D `grid_sample` on Apple's GPU."""
    try:
        values = torch.zeros((1, 1, 2, 2, 2), device=device)
        where = torch.zeros((1, 1, 1, 1, 3), device=device)
        for mode, padding in product(("bilinear", "nearest"), ("zeros", "border")):
            functional.grid_sample(values, where, mode, padding, False)
    except (RuntimeError, TypeError):
        return False
    return True


def for_inference(network: PWD3DNet, device: torch.device) -> PWD3DNet:
    """A copy that computes the same faster: batch norm folded in, stacks regrouped, channels last."""
    network = copy.deepcopy(network).eval().requires_grad_(False)
    for unit in network.modules():
        if isinstance(unit, Unit) and isinstance(unit.norm, nn.BatchNorm3d):
            unit.conv = fuse_conv_bn_eval(unit.conv, unit.norm)
            unit.norm = nn.Identity()
        if isinstance(unit, Unit) and isinstance(unit.activation, nn.PReLU):
            unit.activation = nn.LeakyReLU(unit.activation.weight.item(), inplace=True)
    network.stacks = nn.ModuleList(map(RegroupedStack, network.stacks, network.skips))  # type: ignore[arg-type]
    layout = torch.contiguous_format if device.type == "mps" else torch.channels_last_3d
    return network.to(device, memory_format=layout)  # type: ignore[call-overload]


def in_batches(run: Callable[[int], Tensor], windows: Windows, device: torch.device) -> Tensor:
    """Run a window loop with as many windows a batch as fit. On CUDA, it runs in mixed precision."""
    on_cuda = device.type == "cuda"
    batch = torch.cuda.mem_get_info()[0] // (_GPU_BYTES_A_VOXEL * windows.size**3) if on_cuda else 1
    batch = min(max(batch, 1), _LARGEST_BATCH)
    while True:
        try:
            with torch.autocast("cuda", torch.float16, enabled=on_cuda):
                return run(batch)
        except torch.cuda.OutOfMemoryError:
            if batch == 1:
                raise
            batch //= 2
