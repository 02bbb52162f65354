"""The settings of a training run, from a TOML file."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal

from pydantic import ConfigDict, Field
from pydantic.dataclasses import dataclass

from ...errors import UserError
from ...support.files import bundled
from ...support.settings import read_settings
from ..samplers import SamplerName

Augmentation = Literal["scanners", "paper", "none"]
MOST_STEPS = 10**7 - 1


@dataclass(frozen=True, config=ConfigDict(extra="forbid"))
class Config:
    """docs/training.md explains each setting. The limits only catch a slip of the hand."""

    network: Literal["bundled", "paper"] = "bundled"
    spacing_mm: Annotated[float, Field(strict=True, ge=0.1, le=1)] = 0.154
    window: Annotated[int, Field(strict=True, ge=16, le=256, multiple_of=8)] = 56
    overlap: Annotated[int, Field(strict=True, ge=0, le=96)] = 12
    sampler: SamplerName = "balanced"
    windows_per_volume: Annotated[int, Field(strict=True, ge=1, le=10**4)] = 32
    augmentation: Augmentation = "scanners"
    layers: tuple[Literal["blurred", "resampled", "clinical"], ...] = ()
    validation_share: Annotated[float, Field(strict=True, ge=0, le=0.5)] = 0.1
    steps: Annotated[int, Field(strict=True, ge=1, le=MOST_STEPS)] = 2000
    batch: Annotated[int, Field(strict=True, ge=1, le=256)] = 3
    learning_rate: Annotated[float, Field(strict=True, ge=0, le=1)] = 0.0
    """0 takes a rate that suits the start: 0.0003 from a model, and 0.004 from scratch."""
    plain_adam: Annotated[bool, Field(strict=True)] = False
    seed: Annotated[int, Field(strict=True, ge=0, le=2**31)] = 0
    workers: Annotated[int, Field(strict=True, ge=0, le=256)] = 0

    def __post_init__(self) -> None:
        if self.network == "paper" and 8 * self.overlap > 3 * self.window:
            raise ValueError("overlap must be at most three eighths of window")

    @staticmethod
    def load(name_or_path: str | Path) -> "Config":
        """'paper' names the config that ships with the software."""
        path = bundled("Resources", "Configs", "paper.toml") if str(name_or_path) == "paper" else Path(name_or_path)
        if not path.is_file():
            raise UserError("The config must be 'paper', or a TOML file.")
        return read_settings(path, Config, "The config")

    def with_steps(self, steps: int | None) -> "Config":
        """The same settings with another number of steps. With None, the number stays."""
        if steps is not None and not 1 <= steps <= MOST_STEPS:
            raise UserError(f"The steps must be from 1 to {MOST_STEPS}.")
        return replace(self, steps=steps or self.steps)
