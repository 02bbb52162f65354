"""Run on the GPU while it works, and on the CPU once it does not."""

import torch

from ..geometry import Volume
from ..progress import Progress, silent
from .devices import CPU
from .model import Model
from .prediction import Cloud, EarImage, Predictor


class GpuOrCpu:
    def __init__(
        self, model: Model, atlas_probabilities: Volume, device: torch.device, overlap: int | None = None
    ) -> None:
        self.model, self.probabilities, self.device, self.overlap = model, atlas_probabilities, device, overlap
        self.notes: list[str] = []
        self._predictor = Predictor(model, atlas_probabilities, CPU, overlap) if device == CPU else None

    def __call__(self, ear: EarImage, progress: Progress = silent) -> list[Cloud]:
        try:
            self._predictor = self._predictor or Predictor(self.model, self.probabilities, self.device, self.overlap)
            return self._predictor(ear, progress)
        except (RuntimeError, TypeError) as error:  # MPS reports some of what it lacks as a TypeError.
            if self.device == CPU:
                raise
            full = isinstance(error, torch.cuda.OutOfMemoryError) or "out of memory" in str(error)
        cause = "has too little free memory" if full else "is not supported by the installed PyTorch"
        self.notes.append(f"The GPU {cause}, so the CPU was used. This changes only the speed.")
        self.device, self._predictor = CPU, None
        return self(ear, progress)
