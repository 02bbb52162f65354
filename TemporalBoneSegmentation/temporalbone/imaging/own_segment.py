"""A segment that a user has added, and that is none of the structures."""

from dataclasses import dataclass

from .geometry import Volume


@dataclass(frozen=True, eq=False)
class OwnSegment:
    name: str
    """The user's own text, on one line. It may name a patient, so it enters no report."""
    colour: tuple[float, ...]
    mask: Volume
    """It lies in patient space, and is cropped to its box."""
