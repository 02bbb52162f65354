"""A dense stack rearranged for inference.

As trained, each unit is a narrow convolution of everything before it, which must be concatenated anew each time.
Here each feature map is convolved once, towards all the units after it and the skip, and the results are summed.
The arithmetic is the same, in fewer and wider steps.
"""

import torch
from torch import Tensor, nn

from .pwd3dnet import Stack, Unit, convolve, joined


class RegroupedStack(nn.Module):
    def __init__(self, stack: Stack, skip: Unit) -> None:
        """The units' batch norms must be folded into their convolutions already."""
        super().__init__()
        readers = [unit for unit in (*stack.units, skip) if isinstance(unit, Unit)]
        self.widths = [unit.conv.out_channels for unit in readers]
        self.activations = nn.ModuleList(unit.activation for unit in readers)
        self.bias = nn.Parameter(torch.cat([unit.conv.bias for unit in readers if unit.conv.bias is not None]), False)
        ends = [unit.conv.in_channels for unit in readers]
        self.weights = nn.ParameterList(
            nn.Parameter(torch.cat([unit.conv.weight[:, start:end] for unit in readers[n:]]), False)
            for n, (start, end) in enumerate(zip([0, *ends], ends, strict=False))
        )

    def forward(self, values: Tensor, skip: nn.Module) -> tuple[Tensor, Tensor]:
        maps = [values]
        sums = None
        for weight, width, activation in zip(self.weights, self.widths, self.activations, strict=True):
            new = convolve(maps[-1], weight, self.bias if sums is None else None, 1, 1)
            sums = new if sums is None else new.add_(sums)
            maps.append(activation(sums[:, :width].contiguous(memory_format=torch.channels_last_3d)))
            sums = sums[:, width:]
        return joined(maps[:-1]), maps[-1]
