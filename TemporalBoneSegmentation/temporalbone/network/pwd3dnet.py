"""PWD-3DNet (Nikan et al., IEEE Trans. Image Processing 30:739-753, 2021)."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from .architecture import Architecture, Level
from .upsampling import enlarge


class Conv(nn.Conv3d):
    def forward(self, values: Tensor) -> Tensor:
        if self.kernel_size == (1, 1, 1):  # As a matrix product, it is several times faster on a CPU.
            return functional.linear(values.movedim(1, -1), self.weight.flatten(1), self.bias).movedim(-1, 1)
        return super().forward(values)


class Unit(nn.Module):
    """Convolution, batch norm and activation."""

    def __init__(self, plan: Architecture, inputs: int, outputs: int, kernel: int = 3, stride: int = 1) -> None:
        super().__init__()
        uneven = plan.pad_after and stride == 2
        self.padding = (kernel // 2 - 1, kernel // 2) * 3 if uneven else None
        self.conv = Conv(inputs, outputs, kernel, stride, 0 if uneven else kernel // 2, bias=False)
        self.norm: nn.Module = nn.BatchNorm3d(outputs, momentum=0.02)
        self.activation: nn.Module = nn.PReLU(init=0.1) if plan.activation == "prelu" else nn.ReLU(inplace=True)

    def forward(self, values: Tensor, bias: Tensor | None = None) -> Tensor:
        values = self.norm(self.conv(functional.pad(values, self.padding) if self.padding else values))
        return self.activation(values if bias is None else values + bias)


class Stack(nn.Module):
    """Units that each read the stack's input and the output of every unit before them."""

    def __init__(self, plan: Architecture, inputs: int, level: Level) -> None:
        super().__init__()
        self.units = nn.ModuleList(Unit(plan, inputs + n * level.growth, level.growth) for n in range(level.units))
        self.outputs = inputs + level.units * level.growth

    def forward(self, values: Tensor) -> Tensor:
        for unit in self.units:
            values = torch.cat([values, unit(values)], 1)
        return values


class PWD3DNet(nn.Module):
    def __init__(self, plan: Architecture) -> None:
        super().__init__()
        self.plan = plan
        self.first = Unit(plan, 1, plan.levels[0].channels, plan.first_kernel, 2)
        if not plan.first_activation:
            self.first.activation = nn.Identity()
        self.image_norm = nn.BatchNorm3d(1) if plan.pooled_image else None
        self.atlas = (
            nn.Linear(plan.atlas_channels, plan.levels[0].channels, bias=False) if plan.atlas_channels else None
        )
        stacks = [
            Stack(plan, level.channels + (plan.pooled_image and n == 0), level) for n, level in enumerate(plan.levels)
        ]
        self.stacks = nn.ModuleList(stacks)
        self.skips = nn.ModuleList(
            Unit(plan, s.outputs, level.skip) for s, level in zip(stacks, plan.levels, strict=True)
        )
        self.downs = nn.ModuleList(
            Unit(plan, stack.outputs, level.channels, stride=2)
            for stack, level in zip(stacks, plan.levels[1:], strict=False)
        )
        self.dropout = nn.Dropout3d(plan.dropout)
        features = plan.pooled_image + sum(level.skip for level in plan.levels)
        self.mixing = Unit(plan, features, plan.mixing_channels, 1) if plan.mixing_channels else nn.Identity()
        features = plan.mixing_channels or features
        self.classifier = Conv(features, plan.classes, plan.classifier_kernel, padding=plan.classifier_kernel // 2)
        self.detail = nn.Linear(features, 8 * plan.classes) if plan.learned_detail else None
        if self.detail:
            nn.init.zeros_(self.detail.weight)
            nn.init.zeros_(self.detail.bias)

    def forward(self, image: Tensor, atlas: Tensor | None = None) -> Tensor:
        """Logits for a (batch, 1, i, j, k) image. `atlas` holds the probabilities at its even voxels."""
        prior = self.atlas(atlas.movedim(1, -1)).movedim(-1, 1) if self.atlas and atlas is not None else None
        values = self.first(image, prior).contiguous(memory_format=torch.channels_last_3d)
        features = []
        if self.image_norm:
            features.append(self.image_norm(functional.avg_pool3d(image, 3, 2, ceil_mode=True)))
            values = torch.cat([features[0], values], 1)
        for depth, (stack, skip) in enumerate(zip(self.stacks, self.skips, strict=True)):
            values = stack(self.downs[depth - 1](values) if depth else values)
            coarse = self.dropout(skip(values)) if depth else skip(values)
            features.append(enlarge(coarse, 2**depth, self.plan.upsampling))
        values = self.mixing(torch.cat(features, 1))
        logits = enlarge(self.classifier(values), 2, self.plan.upsampling)
        if self.detail:
            batch, _, i, j, k = values.shape
            offsets = self.detail(values.movedim(1, -1)).reshape(batch, i, j, k, 2, 2, -1).permute(0, 1, 4, 2, 5, 3, 6)
            logits = logits + offsets.reshape(batch, 2 * i, 2 * j, 2 * k, -1).movedim(-1, 1)
        return logits
