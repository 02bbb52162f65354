"""The training loop. It needs only torch and numpy, and a stopped run resumes from its checkpoint."""

import copy
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import torch
from torch import nn
from torch.utils.data import DataLoader

from ..errors import UserError
from ..files import replacing
from .batches import Batch, Batches
from .loss import segmentation_loss

CHECKPOINT_FORMAT = 1


@dataclass(frozen=True)
class Schedule:
    steps: int
    learning_rate: float = 0.004
    warm_up_steps: int = 100
    decay_share: float = 0.6
    """The rate falls linearly to zero over this last share of the steps."""
    frozen_norm_share: float = 0.25
    """Over this last share, batch norm uses its running statistics, as it will at inference."""
    weight_decay: float = 0.03
    cross_entropy: float = 2.0
    loss_stride: int = 3
    """The loss looks at every so-manyth voxel. Neighbours say much the same, and cost as much."""

    def rate(self, step: int) -> float:
        return self.learning_rate * min(1, (step + 1) / self.warm_up_steps, (1 - step / self.steps) / self.decay_share)


@dataclass(frozen=True)
class StepDone:
    step: int
    steps: int
    loss: float
    dice: list[float]


class Trainer:
    def __init__(self, network: nn.Module, schedule: Schedule, checkpoint: Path, device: torch.device) -> None:
        self.network = network.to(device, memory_format=torch.channels_last_3d)  # type: ignore[call-overload]
        self.schedule, self.checkpoint, self.device, self.step = schedule, checkpoint, device, 0
        self.average = copy.deepcopy(self.network).eval().requires_grad_(False)
        """A running mean of the network's recent weights: the result of training."""
        kernels = [p for p in network.parameters() if p.ndim > 1]
        others = {"params": [p for p in network.parameters() if p.ndim <= 1], "weight_decay": 0.0}
        self.optimiser = torch.optim.AdamW(
            [{"params": kernels}, others], betas=(0.9, 0.99), weight_decay=schedule.weight_decay
        )
        if checkpoint.exists():
            self._load()

    def run(self, batches: Batches, workers: int = 0, save_every_s: float = 60) -> Iterator[StepDone]:
        """Train to the end of the schedule, yielding after each step. Closing the iterator saves and stops."""
        steps = range(self.step, self.schedule.steps)
        saved = time.monotonic()
        for batch in DataLoader(batches, None, sampler=steps, num_workers=workers):  # type: ignore[arg-type, var-annotated]
            torch.manual_seed(batches.seed * 10**7 + self.step)
            done = self._step(batch)
            if time.monotonic() - saved > save_every_s:
                saved = time.monotonic()
                self.save()
            try:
                yield done
            except GeneratorExit:
                break
        self.save()

    def _step(self, batch: Batch) -> StepDone:
        schedule, (image, prior, truth, known) = self.schedule, (part.to(self.device) for part in batch)
        for group in self.optimiser.param_groups:
            group["lr"] = schedule.rate(self.step)
        self.network.train()
        if self.step >= schedule.steps * (1 - schedule.frozen_norm_share):
            for module in self.network.modules():
                if isinstance(module, nn.BatchNorm3d):
                    module.eval()
        with torch.autocast("cuda", torch.bfloat16, enabled=self.device.type == "cuda"):
            logits = self.network(image, prior)
        some = slice(self.step % schedule.loss_stride, None, schedule.loss_stride)
        logits = logits.movedim(1, -1).flatten(1, 3)[:, some].movedim(-1, 1)
        loss, dice = segmentation_loss(logits, truth.flatten(1)[:, some], known, schedule.cross_entropy)
        self.optimiser.zero_grad()
        loss.backward()  # type: ignore[no-untyped-call]
        nn.utils.clip_grad_norm_(self.network.parameters(), 1.0, error_if_nonfinite=True)
        self.optimiser.step()
        self.step += 1
        for mean, now in zip(self.average.state_dict().values(), self.network.state_dict().values(), strict=True):
            if mean.is_floating_point():
                mean.lerp_(now, max(0.005, min(1.0, 10 / self.step)))
        return StepDone(self.step, schedule.steps, loss.item(), dice.tolist())

    def save(self) -> None:
        parts = {name: getattr(self, name).state_dict() for name in ("network", "average", "optimiser")}
        with replacing(self.checkpoint) as path:
            torch.save({"format": CHECKPOINT_FORMAT, "step": self.step, **parts}, path)

    def _load(self) -> None:
        state = torch.load(self.checkpoint, self.device, weights_only=True)
        if state["format"] > CHECKPOINT_FORMAT:
            raise UserError("The checkpoint comes from a newer release. Update the software to resume it.")
        self.step = state["step"]
        for name in ("network", "average", "optimiser"):
            getattr(self, name).load_state_dict(state[name])
