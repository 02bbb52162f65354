"""The processes that train together under `torchrun`, or this one alone."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta

import torch
from torch import distributed

from ..errors import UserError
from ..network.devices import choose_device


@dataclass(frozen=True)
class Team:
    device: torch.device
    rank: int = 0
    size: int = 1

    @staticmethod
    def join(device_name: str) -> "Team":
        device = choose_device(device_name)
        size = int(os.environ.get("WORLD_SIZE", 1))
        if device_name == "auto" and device.type == "mps":  # It lacks the 3D operations that training needs.
            device = torch.device("cpu")
        if size == 1:
            return Team(device)
        if device.type == "cuda":
            torch.cuda.set_device(device := torch.device("cuda", int(os.environ["LOCAL_RANK"])))
        # The others wait while the leader prepares the cases, which can take hours.
        distributed.init_process_group("nccl" if device.type == "cuda" else "gloo", timeout=timedelta(days=1))
        return Team(device, distributed.get_rank(), size)

    def leader_first(self, work: Callable[[], None]) -> None:
        """Let the first process do something while the others wait. If it refuses, they all do."""
        refusal = [""]
        try:
            if self.rank == 0:
                work()
        except UserError as error:
            refusal = [str(error)]
        if self.size > 1:
            distributed.broadcast_object_list(refusal)
            distributed.barrier()
        if refusal[0]:
            raise UserError(refusal[0])

    def close(self) -> None:
        if self.size > 1:
            distributed.destroy_process_group()
