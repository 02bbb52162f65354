"""What `model.json` says: how a model's networks are built, fed and run."""

import json
from dataclasses import asdict, dataclass
from typing import Any

from ..geometry import Grid
from .architecture import Architecture, Level

FORMAT = 1

Point = tuple[float, float, float]


@dataclass(frozen=True)
class Normalisation:
    """The network is given (clipped HU - centre) / scale."""

    low_hu: float = -1100
    high_hu: float = 3100
    centre_hu: float = 300
    scale_hu: float = 1000


@dataclass(frozen=True)
class Windows:
    size: int
    """Voxels a side. A region that is shorter gets a shorter window."""
    overlap: int
    """The border in voxels: neighbouring windows share twice as many."""


@dataclass(frozen=True)
class Pass:
    """One network, and the box of the atlas frame that it labels."""

    name: str
    labels: tuple[int, ...]
    """The label of each class after the background."""
    spacing_mm: float
    low_mm: Point
    high_mm: Point
    architecture: Architecture
    windows: Windows
    atlas_labels: tuple[int, ...] = ()
    """The structures whose atlas probabilities the network is given."""
    atlas_blur_mm: float = 0.0

    def __post_init__(self) -> None:
        if (len(self.labels) + 1, len(self.atlas_labels)) != (
            self.architecture.classes,
            self.architecture.atlas_channels,
        ):
            raise ValueError("the labels of a pass must match its network's classes and atlas channels")
        if self.windows.size % self.architecture.stride or not 0 <= 2 * self.windows.overlap < self.windows.size:
            raise ValueError("a window must be a multiple of the network's stride, and more than twice its overlap")
        if not self.spacing_mm > 0 or not all(low < high for low, high in zip(self.low_mm, self.high_mm, strict=True)):
            raise ValueError("a pass needs a positive spacing and a box that is not empty")

    @property
    def grid(self) -> Grid:
        return Grid.over(self.low_mm, self.high_mm, self.spacing_mm, self.architecture.stride)


@dataclass(frozen=True)
class Plan:
    labels: dict[str, int]
    passes: tuple[Pass, ...]
    normalisation: Normalisation = Normalisation()
    atlas: str = "bundled"

    @property
    def spacing_mm(self) -> float:
        return min(one.spacing_mm for one in self.passes)

    def to_json(self) -> str:
        return json.dumps({"format": FORMAT, **asdict(self)}, indent=1) + "\n"

    @staticmethod
    def from_dict(data: dict[str, Any]) -> "Plan":
        passes = tuple(_pass(one) for one in data["passes"])
        return Plan(dict(data["labels"]), passes, Normalisation(**data["normalisation"]), data["atlas"])


def _pass(data: dict[str, Any]) -> Pass:
    levels = tuple(Level(**level) for level in data["architecture"]["levels"])
    parts = {
        "architecture": Architecture(**data["architecture"] | {"levels": levels}),
        "windows": Windows(**data["windows"]),
    }
    fields: dict[str, Any] = {key: tuple(value) if isinstance(value, list) else value for key, value in data.items()}
    return Pass(**fields | parts)
