"""How a network's weights are moved."""

import math
from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Schedule:
    """The defaults suit training from scratch."""

    steps: int
    learning_rate: float = 0.004
    warm_up_steps: int = 100
    decay_share: float = 0.6
    """The rate falls linearly to zero over this last share of the steps."""
    frozen_norm_share: float = 0.25
    """Over this last share, batch norm uses its running statistics, as it will at inference."""
    weight_decay: float = 0.03
    beta2: float = 0.99
    longest_gradient: float = 1.0
    averaging: float = 0.005
    """The newest weights' share in the running mean that is the result."""
    cross_entropy: float = 2.0
    thin_cores: float = 0.0
    rare_classes: tuple[int, ...] = ()
    """Each of these gets a cross-entropy of its own, in which a small lesion counts nearly as much as a large one."""
    memory: float = 0.0
    """The weight of agreeing with the starting network on whatever a window does not label."""
    pull: float = 0.0
    """Weight decay towards the starting network, which bounds how far a long run can drift."""
    loss_stride: int = 3
    """The loss looks at every so-manyth voxel. Neighbours say much the same, and cost as much."""
    bfloat16_on_cpu: bool = False
    """It is about twice as fast on a processor that has the type, and far slower on any other."""

    def rate(self, step: int) -> float:
        decay = (1 - step / self.steps) / self.decay_share if self.decay_share else 1
        return self.learning_rate * min(1, (step + 1) / self.warm_up_steps, decay)

    def for_fine_tuning(self) -> "Schedule":
        return replace(self, warm_up_steps=10, frozen_norm_share=1.0, weight_decay=0.0, memory=10.0, pull=20.0)

    def as_plain_adam(self) -> "Schedule":
        """Adam at a constant rate on the squared Dice loss alone, as in the paper."""
        constant = replace(self, warm_up_steps=1, decay_share=0.0, frozen_norm_share=0.0, averaging=1.0)
        adam = replace(constant, weight_decay=0.0, beta2=0.999, longest_gradient=math.inf)
        return replace(adam, cross_entropy=0.0, thin_cores=0.0, loss_stride=1)
