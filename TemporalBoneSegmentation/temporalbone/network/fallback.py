"""Run on the GPU while it works, and on the CPU once it does not."""

from collections.abc import Callable
from typing import TypeVar

import torch

from .devices import CPU

T = TypeVar("T")


class GpuOrCpu:
    def __init__(self, device: torch.device) -> None:
        self.device = device
        self.notes: list[str] = []
        self._chosen = device  # Tensors may still lie there after the work has moved to the CPU.

    @property
    def most_threads(self) -> int:
        """Two threads that share Apple's GPU abort the process (PyTorch issue 197805)."""
        return 1 if self._chosen.type == "mps" else torch.get_num_threads()

    def run(self, work: Callable[[torch.device], T]) -> T:
        device = self.device  # Another thread may give the GPU up meanwhile.
        try:
            return work(device)
        except (RuntimeError, TypeError) as error:  # MPS reports some of what it lacks as a TypeError.
            if device == CPU:
                raise
            full = isinstance(error, torch.cuda.OutOfMemoryError) or "out of memory" in str(error)
        cause = "has too little free memory" if full else "is not supported by the installed PyTorch"
        self.notes[:] = [f"The GPU {cause}, so the CPU was used. This changes only the speed."]
        self.device = CPU
        return work(CPU)
