"""The settings that define one PWD-3DNet."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Level:
    """A stride-2 convolution to `channels`, a dense stack of `units` that each add `growth`, and a skip convolution."""

    channels: int
    units: int
    growth: int
    skip: int


@dataclass(frozen=True)
class Architecture:
    """The defaults are the network of Nikan et al. 2021, with the channel counts of their release."""

    classes: int = 9
    levels: tuple[Level, ...] = (Level(24, 4, 4, 12), Level(24, 4, 8, 24), Level(24, 4, 16, 24))
    activation: Literal["prelu", "relu"] = "prelu"
    dropout: float = 0.05
    upsampling: Literal["bspline", "linear"] = "bspline"
    classifier_kernel: int = 1
    first_kernel: int = 3
    first_activation: bool = True
    pooled_image: bool = False
    """Feed the image, at half size, to the first stack and to the classifier."""
    pad_after: bool = False
    """Put the odd voxel of a stride-2 convolution's padding at the end, as TensorFlow does."""
    atlas_channels: int = 0
    """Atlas probabilities, at half size, that join the first convolution."""
    mixing_channels: int = 0
    """A 1³ unit ahead of the classifier, in which the levels can act on each other."""
    learned_detail: bool = False
    """Add a learned offset to each of the eight voxels that the last enlargement makes from one."""

    def __post_init__(self) -> None:
        for name, choices in (("activation", ("prelu", "relu")), ("upsampling", ("bspline", "linear"))):
            if getattr(self, name) not in choices:
                raise ValueError(f"{name} must be one of {', '.join(choices)}")
        if self.classes < 2 or not self.levels:
            raise ValueError("a network needs two classes and one level at least")

    @property
    def stride(self) -> int:
        """Each side of a window is a multiple of this."""
        return int(2 ** len(self.levels))
