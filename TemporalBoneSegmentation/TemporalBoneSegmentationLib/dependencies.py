"""Which of the packages are there, in Slicer or in the folder that only the child process sees."""

import hashlib
import importlib.metadata
import sys
from collections.abc import Callable
from pathlib import Path

import slicer
from packaging.requirements import Requirement
from packaging.version import Version

from . import packages
from .packages import REQUIREMENTS

__all__ = ["REQUIREMENTS", "ensure", "installed", "missing", "own_torch", "private_folder", "wanted"]


def installed(name: str) -> Version | None:
    """The version of one of Slicer's packages, without importing it."""
    try:
        return Version(importlib.metadata.version(name))
    except importlib.metadata.PackageNotFoundError:
        return None


def own_torch() -> Version | None:
    """Slicer's torch, if it will do."""
    return installed("torch") if _met(packages.TORCH) else None


def wanted() -> list[str]:
    return packages.wanted(own_torch(), packages.is_intel_mac())


def _met(text: str) -> bool:
    requirement = Requirement(text)
    version = installed(requirement.name)
    return version is not None and requirement.specifier.contains(version, prereleases=True)


def private_folder() -> Path:
    """Each Python and each set of requirements has its own."""
    key = hashlib.sha256(repr((sys.version_info[:2], wanted())).encode()).hexdigest()[:8]
    return Path(slicer.app.slicerUserSettingsFilePath).parent / "TemporalBoneSegmentation" / f"packages-{key}"


def missing() -> list[str]:
    return [] if private_folder().is_dir() else [Requirement(text).name for text in wanted() if not _met(text)]


def ensure(consent: Callable[[str], bool], wheels: Path | None = None) -> None:
    """Install whatever is missing if `consent`, given the question, agrees. It blocks."""
    from .installing import Installation  # That runs a child process, which is started with the private folder.

    Installation(wheels).run(consent)
