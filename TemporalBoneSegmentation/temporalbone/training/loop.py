"""The training loop. It needs only torch and numpy, and a stopped run resumes from its checkpoint."""

import copy
import pickle
import time
from collections.abc import Generator
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, distributed, nn
from torch.utils.data import DataLoader

from ..errors import UserError
from ..support.files import replacing
from .batches import Batch, Batches
from .loss import core_loss, memory_loss, rare_class_loss, segmentation_loss, thin_cores
from .schedule import Schedule

CHECKPOINT_FORMAT = 1
_SAVE_EVERY_S = 60


@dataclass(frozen=True)
class StepDone:
    step: int
    steps: int
    loss: float


class Trainer:
    def __init__(self, network: nn.Module, schedule: Schedule, checkpoint: Path, device: torch.device) -> None:
        self.network = network.to(device, memory_format=torch.channels_last_3d)  # type: ignore[call-overload]
        self.schedule = schedule
        self.checkpoint = checkpoint
        self.device = device
        self.step = 0
        self.average = copy.deepcopy(self.network).eval().requires_grad_(False)
        """A running mean of the network's recent weights: the result of training."""
        self.start = copy.deepcopy(self.average) if schedule.memory else None
        kernels = [p for p in network.parameters() if p.ndim > 1]
        others = {"params": [p for p in network.parameters() if p.ndim <= 1], "weight_decay": 0.0}
        groups: list[dict[str, Any]] = [{"params": kernels}, others]
        self.optimiser = torch.optim.AdamW(groups, betas=(0.9, schedule.beta2), weight_decay=schedule.weight_decay)
        if checkpoint.exists():
            self._load()
        together = distributed.is_available() and distributed.is_initialized()
        self.leads = not together or distributed.get_rank() == 0
        self._forward = nn.parallel.DistributedDataParallel(self.network) if together else self.network

    def run(self, batches: Batches, workers: int = 0, stop_at: int | None = None) -> Generator[StepDone, None, None]:
        """Train to the end of the schedule, yielding after each step. Closing the iterator saves and stops."""
        steps = range(self.step, self.schedule.steps if stop_at is None else min(stop_at, self.schedule.steps))
        saved = time.monotonic()
        for batch in DataLoader(batches, None, sampler=steps, num_workers=workers):  # type: ignore[arg-type]
            torch.manual_seed((batches.seed * 10**7 + self.step) * batches.ranks + batches.rank)
            done = self._step(batch)
            if time.monotonic() - saved > _SAVE_EVERY_S:
                saved = time.monotonic()
                self.save()
            try:
                yield done
            except GeneratorExit:
                break
        self.save()

    def _step(self, batch: Batch) -> StepDone:
        schedule = self.schedule
        rate = schedule.rate(self.step)
        for group in self.optimiser.param_groups:
            group["lr"] = rate
        self.network.train()
        if self.step >= schedule.steps * (1 - schedule.frozen_norm_share):
            for module in self.network.modules():
                if isinstance(module, nn.BatchNorm3d):
                    module.eval()
        loss = self._loss(*(part.to(self.device) for part in batch))
        if not loss.isfinite():
            raise UserError("Training has diverged. Start again in a new folder, with a lower learning_rate.")
        self.optimiser.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(self.network.parameters(), schedule.longest_gradient)
        self.optimiser.step()
        self.step += 1
        with torch.no_grad():
            if self.start:
                for weights, first in zip(self.network.parameters(), self.start.parameters(), strict=True):
                    weights.lerp_(first, min(1.0, rate * schedule.pull))
            for mean, now in zip(self.average.state_dict().values(), self.network.state_dict().values(), strict=True):
                if mean.is_floating_point():
                    mean.lerp_(now, max(schedule.averaging, min(1.0, 10 / self.step)))
        return StepDone(self.step, schedule.steps, loss.item())

    def _loss(self, image: Tensor, prior: Tensor, truth: Tensor, known: Tensor) -> Tensor:
        schedule = self.schedule
        some = slice(self.step % schedule.loss_stride, None, schedule.loss_stride)

        def logits_of(network: nn.Module) -> Tensor:
            # Cards before Ampere have no bfloat16, and train in float32.
            on_cuda = self.device.type == "cuda"
            mixed = torch.cuda.get_device_capability(self.device)[0] >= 8 if on_cuda else schedule.bfloat16_on_cpu
            with torch.autocast(self.device.type, torch.bfloat16) if mixed else nullcontext():
                return network(image, prior).movedim(1, -1).flatten(1, 3)[:, some].movedim(-1, 1)

        logits = logits_of(self._forward)
        wanted = truth.flatten(1)[:, some]
        loss, _ = segmentation_loss(logits, wanted, known, schedule.cross_entropy)
        if schedule.thin_cores:
            cores = thin_cores(truth).flatten(1)[:, some] & known.gather(1, wanted.long())
            loss = loss + schedule.thin_cores * core_loss(logits, wanted, cores)
        if schedule.rare_classes:
            loss = loss + rare_class_loss(logits, wanted, known, schedule.rare_classes)
        if self.start:
            loss = loss + schedule.memory * memory_loss(logits, logits_of(self.start), known)
        return loss

    def save(self) -> None:
        if self.leads:
            parts = {name: getattr(self, name).state_dict() for name in ("network", "average", "optimiser")}
            with replacing(self.checkpoint) as path, path.open("wb") as file:
                torch.save({"format": CHECKPOINT_FORMAT, "step": self.step, **parts}, file)

    def _load(self) -> None:
        try:
            state = torch.load(self.checkpoint, "cpu", weights_only=True)
            if state["format"] > CHECKPOINT_FORMAT:
                raise UserError("The checkpoint comes from a newer release. Update the software to resume it.")
            self.step = state["step"]
            for name in ("network", "average", "optimiser"):
                getattr(self, name).load_state_dict(state[name])
        except (RuntimeError, EOFError, KeyError, ValueError, pickle.UnpicklingError) as error:
            raise UserError("The checkpoint is damaged or of another network. Start again in a new folder.") from error
