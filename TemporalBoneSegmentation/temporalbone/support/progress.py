"""How long work reports to its caller."""

from collections.abc import Callable

# Called with the stage and the share done, from 0 to 1. To cancel the work, raise `errors.Cancelled` from it.
Progress = Callable[[str, float], None]


def silent(stage: str, share: float) -> None:
    """Report nowhere."""


def portion(progress: Progress, start: float, end: float) -> Progress:
    """Progress for a step that takes one part of the whole."""
    return lambda stage, share: progress(stage, start + share * (end - start))
