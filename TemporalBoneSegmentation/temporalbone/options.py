"""The choices that a user makes about a segmentation. Importing this needs only the standard library."""

from dataclasses import dataclass
from typing import Literal, get_args

from .catalogue import BUNDLED, NAMED
from .errors import UserError
from .structures import SIDES, Side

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
    """Add the five further structures, the pre-operative checklist and the plan of an implant."""

    def __post_init__(self) -> None:
        for name, choices in (("side", SideChoice), ("grid", GridChoice), ("device", DeviceChoice)):
            if getattr(self, name) not in get_args(choices):
                raise UserError(f"The {name} must be one of: {', '.join(get_args(choices))}.")

    @property
    def sides(self) -> tuple[Side, ...]:
        return SIDES if self.side == "both" else (self.side,)

    def for_report(self) -> dict[str, object]:
        """The choices that shape a result. A model's path is left out, like every path."""
        model, atlas = (name if name in (*NAMED, None) else "custom" for name in (self.model, self.atlas))
        return {
            "side": self.side,
            "model": model,
            "atlas": atlas,
            "overlap": self.overlap,
            "island_removal": self.remove_islands,
            "grid": self.grid,
            "plan": self.plan,
        }
