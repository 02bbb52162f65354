"""For scripts: install the packages that the logic classes need."""

from collections.abc import Callable
from pathlib import Path

from .install.installation import Installation


def ensure(consent: Callable[[str], bool], wheels: Path | None = None) -> None:
    """Install whatever is missing if `consent`, given the question, agrees. It blocks."""
    Installation(wheels).run(consent)
