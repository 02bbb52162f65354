"""The settings of a training run, from a TOML file."""

import tomllib
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, Literal, get_args

from ...errors import UserError
from ...files import bundled
from ..samplers import SamplerName

Augmentation = Literal["scanners", "paper", "none"]
LAYERS = ("blurred", "resampled", "clinical")
_CHOICES = {
    "network": ("bundled", "paper"),
    "sampler": get_args(SamplerName),
    "augmentation": get_args(Augmentation),
}
_LIMITS = {
    "spacing_mm": (0.1, 1),
    "window": (16, 256),
    "overlap": (0, 96),
    "windows_per_volume": (1, 10**4),
    "validation_share": (0, 0.5),
    "steps": (1, 10**7 - 1),
    "batch": (1, 256),
    "learning_rate": (0, 1),
    "seed": (0, 2**31),
    "workers": (0, 256),
}


@dataclass(frozen=True)
class Config:
    network: str = "bundled"
    spacing_mm: float = 0.154
    window: int = 56
    overlap: int = 12
    sampler: SamplerName = "balanced"
    windows_per_volume: int = 32
    augmentation: Augmentation = "scanners"
    layers: tuple[str, ...] = ()
    validation_share: float = 0.1
    steps: int = 2000
    batch: int = 3
    learning_rate: float = 0.0
    """0 takes a rate that suits the start: 0.0003 from a model, and 0.004 from scratch."""
    plain_adam: bool = False
    seed: int = 0
    workers: int = 0

    def __post_init__(self) -> None:
        faults = [
            fault for field in fields(self) if (fault := _fault(field.name, getattr(self, field.name), field.default))
        ]
        if not faults and (self.window % 8 or (self.network == "paper" and 8 * self.overlap > 3 * self.window)):
            faults.append("window must be a multiple of 8, and overlap at most three eighths of it")
        if faults:
            raise UserError(f"The training settings are wrong: {'; '.join(faults)}.")

    @staticmethod
    def load(name_or_path: str | Path) -> "Config":
        """'paper' names the config that ships with the software."""
        path = bundled("Resources", "Configs", "paper.toml") if name_or_path == "paper" else Path(name_or_path)
        if not path.is_file() or path.stat().st_size > 10**6:
            raise UserError("The config must be 'paper', or a TOML file of at most 1 MB.")
        try:
            values = tomllib.loads(path.read_text("utf-8-sig", "replace"))
        except (tomllib.TOMLDecodeError, RecursionError) as error:
            raise UserError(f"The config is not TOML saved as UTF-8: {error}") from error
        names = [field.name for field in fields(Config)]
        if unknown := [key for key in values if key not in names]:
            raise UserError(f"The config has no setting '{unknown[0]}'. The settings are: {', '.join(names)}.")
        settings: dict[str, Any] = {
            key: tuple(value) if isinstance(value, list) else value for key, value in values.items()
        }
        return Config(**settings)


def _fault(name: str, value: Any, default: object) -> str:
    if type(value) is not type(default) and (type(value), type(default)) != (int, float):
        kinds = {
            int: "a whole number",
            float: "a number",
            str: "text in quotes",
            bool: "true or false",
            tuple: "a list",
        }
        return f"{name} must be {kinds[type(default)]}"
    if name in _CHOICES and value not in _CHOICES[name]:
        return f"{name} must be one of {', '.join(_CHOICES[name])}"
    if name == "layers" and not all(layer in LAYERS for layer in value):
        return f"layers may hold only {', '.join(LAYERS)}"
    if name in _LIMITS and not _LIMITS[name][0] <= value <= _LIMITS[name][1]:
        return f"{name} must be from {_LIMITS[name][0]} to {_LIMITS[name][1]}"
    return ""
