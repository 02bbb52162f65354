"""The loss and Dice of a run as it goes: for the panel's curves, and for TensorBoard if that is installed."""

import importlib.util
import json
from dataclasses import asdict, dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class Update:
    network: str
    step: int
    steps: int
    loss: float
    dice: dict[str, float] = field(default_factory=dict)
    """Each structure's Dice on the validation subjects. It is empty between validations."""


def read_history(folder: Path) -> list[Update]:
    """The updates in a `training` folder. Steps that were run again after a kill count once."""
    path = folder / "history.jsonl"
    lines = path.read_text().splitlines() if path.exists() else []
    updates = (Update(**json.loads(line)) for line in lines if line.endswith("}}"))
    return list({(update.network, update.step): update for update in updates}.values())


class History:
    def __init__(self, folder: Path) -> None:
        self.path = folder / "history.jsonl"
        self.board = None
        if importlib.util.find_spec("tensorboard"):
            from torch.utils.tensorboard import SummaryWriter

            self.board = SummaryWriter(str(folder / "logs"))

    def add(self, update: Update) -> None:
        with self.path.open("a") as file:
            file.write("\n" + json.dumps(asdict(update)))
        if self.board:
            for name, value in {"loss": update.loss, **{f"Dice, {k}": v for k, v in update.dice.items()}}.items():
                self.board.add_scalar(f"{update.network}/{name}", value, update.step)

    def close(self) -> None:
        if self.board:
            self.board.close()
