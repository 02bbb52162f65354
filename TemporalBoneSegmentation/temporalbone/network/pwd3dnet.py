"""PWD-3DNet (Nikan et al., IEEE Trans. Image Processing 30:739-753, 2021)."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from .architecture import Architecture, Level
from .upsampling import WHOLE, Box, enlarge, in_box

_REACH = 3  # How many half-size voxels away the classifier and the last enlargement can look.


def convolve(values: Tensor, weight: Tensor, bias: Tensor | None, stride: int, padding: int) -> Tensor:
    if weight.shape[2:] == (1, 1, 1):  # As a matrix product, it is several times faster on a CPU.
        return functional.linear(values.movedim(1, -1), weight.flatten(1), bias).movedim(-1, 1)
    if values.is_cpu and not torch.is_grad_enabled() and torch.backends.mkldnn.is_available():
        # Left to choose, torch gives small inputs to a kernel that is several times slower.
        return torch.mkldnn_convolution(values, weight, bias, [padding] * 3, [stride] * 3, [1] * 3, 1)
    return functional.conv3d(values, weight, bias, stride, padding)


class Conv(nn.Conv3d):
    def forward(self, values: Tensor) -> Tensor:
        return convolve(values, self.weight, self.bias, self.stride[0], int(self.padding[0]))


class _LeakyWithLearntSlope(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, values: Tensor, slope: Tensor) -> Tensor:
        context.save_for_backward(values, slope)
        return functional.leaky_relu(values, slope.item())

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, Tensor]:
        values, slope = context.saved_tensors
        gradient = gradient.contiguous(memory_format=torch.channels_last_3d)
        of_slope = values.clamp(max=0).mul_(gradient).sum(dtype=torch.float32)
        return torch.ops.aten.leaky_relu_backward(gradient, values, slope.item(), False), of_slope.reshape(1)


class PReLU(nn.PReLU):
    """On a CPU, torch's own gradient of this takes a fifth of a training step."""

    def forward(self, values: Tensor) -> Tensor:
        if values.is_cpu and torch.is_grad_enabled():
            return _LeakyWithLearntSlope.apply(values, self.weight)
        return super().forward(values)


class Unit(nn.Module):
    """Convolution, batch norm and activation."""

    def __init__(self, architecture: Architecture, inputs: int, outputs: int, kernel: int = 3, stride: int = 1) -> None:
        super().__init__()
        # One more voxel of padding, with the first output dropped, moves the padding's odd voxel to the end.
        self.dropped = int(architecture.pad_after and stride == 2)
        self.conv = Conv(inputs, outputs, kernel, stride, kernel // 2 + self.dropped, bias=False)
        self.norm: nn.Module = nn.BatchNorm3d(outputs, momentum=0.02)
        self.activation: nn.Module = PReLU(init=0.1) if architecture.activation == "prelu" else nn.ReLU(inplace=True)

    def forward(self, values: Tensor, bias: Tensor | None = None) -> Tensor:
        values = self.conv(values)
        values = self.norm(values[..., 1:, 1:, 1:] if self.dropped else values)
        return self.activation(values if bias is None else values.add_(bias))


def joined(maps: list[Tensor]) -> Tensor:
    """Concatenate along the channels. The result is channels-last, whatever the parts are."""
    return torch.cat([part.movedim(1, -1) for part in maps], -1).movedim(-1, 1)


class Stack(nn.Module):
    """Units that each read the stack's input and the output of every unit before them."""

    def __init__(self, architecture: Architecture, inputs: int, level: Level) -> None:
        super().__init__()
        self.units = nn.ModuleList(
            Unit(architecture, inputs + n * level.growth, level.growth) for n in range(level.units)
        )
        self.outputs = inputs + level.units * level.growth

    def forward(self, values: Tensor, skip: nn.Module) -> tuple[Tensor, Tensor]:
        """All the feature maps, and what the skip convolution makes of them."""
        for unit in self.units:
            values = torch.cat([values, unit(values)], 1)
        return values, skip(values)


class PWD3DNet(nn.Module):
    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        self.architecture = architecture
        levels, atlas_channels = architecture.levels, architecture.atlas_channels
        self.first = Unit(architecture, 1, levels[0].channels, architecture.first_kernel, 2)
        if not architecture.first_activation:
            self.first.activation = nn.Identity()
        self.image_norm = nn.BatchNorm3d(1) if architecture.pooled_image else None
        self.atlas = nn.Linear(atlas_channels, levels[0].channels, bias=False) if atlas_channels else None
        stacks = [
            Stack(architecture, level.channels + (architecture.pooled_image and n == 0), level)
            for n, level in enumerate(levels)
        ]
        self.stacks = nn.ModuleList(stacks)
        self.skips = nn.ModuleList(
            Unit(architecture, stack.outputs, level.skip) for stack, level in zip(stacks, levels, strict=True)
        )
        self.downs = nn.ModuleList(
            Unit(architecture, stack.outputs, level.channels, stride=2)
            for stack, level in zip(stacks, levels[1:], strict=False)
        )
        self.dropout = nn.Dropout3d(architecture.dropout)
        features = architecture.pooled_image + sum(level.skip for level in levels)
        self.mixing: nn.Module = nn.Identity()
        if architecture.mixing_channels:
            self.mixing = Unit(architecture, features, architecture.mixing_channels, 1)
            features = architecture.mixing_channels
        kernel = architecture.classifier_kernel
        self.classifier = Conv(features, architecture.classes, kernel, padding=kernel // 2)
        self.detail = nn.Linear(features, 8 * architecture.classes) if architecture.learned_detail else None
        if self.detail:
            nn.init.zeros_(self.detail.weight)
            nn.init.zeros_(self.detail.bias)

    def forward(self, image: Tensor, atlas: Tensor | None = None, within: Box | None = None) -> Tensor:
        """Logits for a (batch, 1, i, j, k) image, or a box of it. `atlas` holds probabilities at its even voxels."""
        prior = self.atlas(atlas.movedim(1, -1)).movedim(-1, 1) if self.atlas and atlas is not None else None
        values = self.first(image, prior)
        features = []
        half = tuple(slice(max(0, p.start // 2 - _REACH), p.stop // 2 + _REACH) for p in within) if within else WHOLE
        if self.image_norm:
            pooled = self.image_norm(functional.avg_pool3d(image, 3, 2, ceil_mode=True))
            values = joined([pooled, values])
            features = [in_box(pooled, half)]
        values = values.contiguous(memory_format=torch.channels_last_3d)
        for depth, (stack, skip) in enumerate(zip(self.stacks, self.skips, strict=True)):
            values, skipped = stack(self.downs[depth - 1](values) if depth else values, skip)
            skipped = self.dropout(skipped) if depth else skipped
            features.append(enlarge(skipped, 2**depth, self.architecture.upsampling, half))
        logits = self._classify(self.mixing(joined(features)))
        if within:
            pairs = zip(within, half, strict=True)
            return in_box(logits, tuple(slice(p.start - 2 * h.start, p.stop - 2 * h.start) for p, h in pairs))
        return logits

    def _classify(self, features: Tensor) -> Tensor:
        logits = enlarge(self.classifier(features), 2, self.architecture.upsampling)
        if self.detail:
            batch, _, i, j, k = features.shape
            offsets = self.detail(features.movedim(1, -1))
            offsets = offsets.reshape(batch, i, j, k, 2, 2, -1).permute(0, 1, 4, 2, 5, 3, 6)
            in_blocks = logits.movedim(1, -1).view(offsets.shape)
            # In place saves memory in inference, but would cost autograd two copies of the logits.
            in_blocks = in_blocks + offsets if logits.requires_grad else in_blocks.add_(offsets)
            logits = in_blocks.reshape(batch, 2 * i, 2 * j, 2 * k, -1).movedim(-1, 1)
        return logits
