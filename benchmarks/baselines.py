"""The DeepMedic-style network that the paper compares itself with (after Kamnitsas et al. 2017)."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from temporalbone.network.upsampling import Box, enlarge


def _unit(inputs: int, outputs: int, kernel: int = 3) -> nn.Module:
    return nn.Sequential(
        nn.Conv3d(inputs, outputs, kernel, padding=kernel // 2, bias=False), nn.BatchNorm3d(outputs), nn.PReLU()
    )


def _path(widths: tuple[int, ...]) -> nn.Module:
    return nn.Sequential(*map(_unit, (1, *widths), widths))


class TwoPaths(nn.Module):
    """One path at full size and one at a quarter, joined by 1³ layers. It is narrow, to cost what PWD-3DNet costs."""

    def __init__(self, classes: int) -> None:
        super().__init__()
        self.near, self.far = _path((8, 8, 8)), _path((16, 24, 24, 32, 32, 16))
        self.classifier = nn.Sequential(_unit(24, 16, 1), nn.Conv3d(16, classes, 1))
        self.classifier[-1].bias.data[0] = 4

    def forward(self, image: Tensor, atlas: Tensor | None = None, within: Box | None = None) -> Tensor:
        far = enlarge(self.far(functional.avg_pool3d(image, 5, 4, 2, count_include_pad=False)), 4, "linear")
        logits = self.classifier(torch.cat([self.near(image), far], 1))
        return logits[(..., *within)] if within else logits
