"""What `model.json` says: how a model's networks are built, fed and run."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any, ClassVar, Literal

import numpy as np

from ..imaging.geometry import Array, Grid, Point, affine
from ..structures import BY_LABEL, Structure
from ..support import first_release
from ..support.typed_json import from_json
from .architecture import Architecture

FORMAT = 2
DEFAULT_CONFIDENCE_LIMIT = 0.8  # For a structure whose model states no limit. A guess.

IslandRuleName = Literal["by anatomy", "by volume", "largest"]


@dataclass(frozen=True)
class Normalisation:
    """The network is given (clipped HU - centre) / scale or, if there are targets, the paper's standardised values."""

    low_hu: float = -1100
    high_hu: float = 3100
    centre_hu: float = 300
    scale_hu: float = 1000
    histogram_targets: tuple[float, ...] = ()
    """Where histogram standardisation puts each of `standardisation.PERCENTILES`. Whitening follows."""


@dataclass(frozen=True)
class Windows:
    size: int
    """The voxels along each side. Blended windows are shorter where that is enough to cover the region."""
    overlap: int
    """The border in voxels: neighbouring windows share twice as many."""
    merge: Literal["blend", "discard"] = "blend"
    """Blend the shared voxels, or discard each window's border as the authors' release does."""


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
    interpolation: Literal["linear", "bspline"] = "linear"
    FURTHER_ATLAS_CHANNELS: ClassVar[int] = 0

    def __post_init__(self) -> None:
        network = self.architecture
        atlas_channels = len(self.atlas_labels) + self.FURTHER_ATLAS_CHANNELS
        if len(self.labels) + 1 != network.classes or atlas_channels != network.atlas_channels:
            raise ValueError("the labels of a pass must match its network's classes and atlas channels")
        if self.windows.size % network.stride or not 0 <= 2 * self.windows.overlap < self.windows.size:
            raise ValueError("a window must be a multiple of the network's stride, and more than twice its overlap")
        if self.windows.merge != "blend" and (self.windows.merge != "discard" or self.atlas_labels):
            raise ValueError("windows are merged by 'blend' or, without atlas channels, by 'discard'")
        if not self.spacing_mm > 0 or not all(low < high for low, high in zip(self.low_mm, self.high_mm, strict=True)):
            raise ValueError("a pass needs a positive spacing and a box that is not empty")

    @property
    def grid(self) -> Grid:
        return Grid.over(self.low_mm, self.high_mm, self.spacing_mm, self.architecture.stride)

    def turned_grid(self, axes: Array) -> Grid:
        """A grid with the given array axes, as columns, around the ellipsoid that fits the box."""
        low, high = np.array(self.low_mm), np.array(self.high_mm)
        reach = np.linalg.norm(axes.T * (high - low) / 2, axis=1)[::-1]
        upright = Grid.over(-reach, reach, self.spacing_mm, self.architecture.stride)
        return upright.moved(affine(axes[:, ::-1], (low + high) / 2))


@dataclass(frozen=True)
class ModelSpec:
    labels: dict[str, int]
    passes: tuple[Pass, ...]
    atlas_sha256: str
    """The digest of the atlas that ears were registered to in training, and whose probabilities the networks take."""
    confidence_limits: dict[str, float]
    """The model is unsure of a structure whose confidence is below its limit here."""
    normalisation: Normalisation = Normalisation()
    atlas: str = "bundled"
    """The named model in whose atlas's pose the networks see an ear."""
    islands: IslandRuleName = "by volume"
    further_labels: tuple[int, ...] = ()
    """Classes that the networks have, but that a plain segmentation leaves out."""
    grid_mm: float | None = None
    """The voxel size of its results, if that is not the finest pass's."""
    log_odds: bool = False
    """Whether its log odds are interpolated onto the result's grid, and not its probabilities."""
    ends_the_carotid: bool = False
    """Whether its carotid is cut at two planes of the atlas, so that volumes can be compared."""

    def __post_init__(self) -> None:
        named = {label for each in self.passes for label in (*each.labels, *each.atlas_labels)}
        if not self.passes or not named <= BY_LABEL.keys():
            raise ValueError("a model needs a pass, and labels that are known")

    @property
    def spacing_mm(self) -> float:
        return self.grid_mm or min(network_pass.spacing_mm for network_pass in self.passes)

    @property
    def structures(self) -> list[Structure]:
        """The structures of a plain segmentation."""
        labels = {label for network_pass in self.passes for label in network_pass.labels}
        return [BY_LABEL[label] for label in sorted(labels.difference(self.further_labels))]

    def unsure_of(self, confidence: Mapping[int, float]) -> frozenset[Structure]:
        """The structures whose confidence, given by label, is under the model's limit."""
        return frozenset(
            BY_LABEL[label]
            for label, value in confidence.items()
            if value < self.confidence_limits.get(BY_LABEL[label].name, DEFAULT_CONFIDENCE_LIMIT)
        )

    def to_json(self) -> str:
        return json.dumps({"format": FORMAT, **asdict(self)}, indent=1) + "\n"

    @staticmethod
    def from_dict(data: dict[str, Any]) -> "ModelSpec":
        if data["format"] == 1:
            data = data | {
                "atlas_sha256": first_release.ATLAS_SHA256,
                "confidence_limits": first_release.CONFIDENCE_LIMITS,
            }
        return from_json(ModelSpec, data)
