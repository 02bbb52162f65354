"""The choices that a user makes about a segmentation. Importing this needs only the standard library."""

from dataclasses import dataclass
from typing import Literal, get_args

from .errors import UserError
from .structures import SIDES, Side

BUNDLED = "bundled"
DEFAULT_OPERATION = "cochlear-implant"

SideChoice = Literal["both", "left", "right"]
GridChoice = Literal["fine", "scan"]
DeviceChoice = Literal["auto", "cpu", "cuda", "mps"]


@dataclass(frozen=True)
class Options:
    side: SideChoice = "both"
    model: str = BUNDLED
    """A name, or a model folder."""
    atlas: str | None = None
    """A name, or a folder with a lab's micro-CT and its landmarks. None takes the model's own."""
    overlap: int | None = None
    """The windows' border in voxels. None takes the model's own."""
    remove_islands: bool = True
    grid: GridChoice = "fine"
    device: DeviceChoice = "auto"
    plan: bool = False
    """Plan a cochlear implant, with the structures and findings that it needs."""
    operations: tuple[str, ...] = ()
    """Plan these operations instead, by name."""

    def __post_init__(self) -> None:
        # A caller may give a folder as a Path, and the operations as a list.
        object.__setattr__(self, "model", str(self.model))
        object.__setattr__(self, "atlas", self.atlas and str(self.atlas))
        object.__setattr__(self, "operations", tuple(self.operations))
        for name, choices in (("side", SideChoice), ("grid", GridChoice), ("device", DeviceChoice)):
            if getattr(self, name) not in get_args(choices):
                raise UserError(f"The {name} must be one of: {', '.join(get_args(choices))}.")

    @property
    def sides(self) -> tuple[Side, ...]:
        return SIDES if self.side == "both" else (self.side,)

    @property
    def planned(self) -> tuple[str, ...]:
        """The names of the operations that are to be planned."""
        if self.plan and not self.operations:
            return (DEFAULT_OPERATION,)
        return tuple(dict.fromkeys(self.operations))
