"""Which of the packages are there, in Slicer or in the folder that only the child process sees."""

import hashlib
import importlib.metadata
import sys
from pathlib import Path

import qt
import slicer
from packaging.requirements import Requirement
from packaging.version import Version

from . import packages

_OWNER = "slicer-home.txt"
"""In a private folder, the home of the Slicer that uses it. It is written last, so with it the folder is whole."""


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


def missing() -> list[str]:
    if (private_folder() / _OWNER).is_file():
        return []
    return [Requirement(text).name for text in wanted() if not _met(text)]


def _met(text: str) -> bool:
    requirement = Requirement(text)
    version = installed(requirement.name)
    return version is not None and requirement.specifier.contains(version, prereleases=True)


def private_root() -> Path:
    """On Windows this is outside the roaming profile, and short: torch's own paths take 171 of the 259 letters."""
    return Path(qt.QStandardPaths.writableLocation(qt.QStandardPaths.GenericDataLocation), "temporalbone", "py")


def private_folder() -> Path:
    """Each installation of Slicer has one for each set of requirements."""
    key = (slicer.app.slicerHome, sys.version_info[:2], wanted())
    return private_root() / hashlib.sha256(repr(key).encode()).hexdigest()[:8]


def mark_as_whole(folder: Path) -> None:
    (folder / _OWNER).write_text(slicer.app.slicerHome, "utf-8")


def superseded_folders() -> list[Path]:
    """This Slicer's earlier private folders, and those of any Slicer that has been removed."""
    homes = {path.parent: path.read_text("utf-8") for path in private_root().glob(f"*/{_OWNER}")}
    unused = [folder for folder, home in homes.items() if home == slicer.app.slicerHome or not Path(home).exists()]
    # Releases up to 0.4.2 kept them beside Slicer's settings.
    unused += Path(slicer.app.slicerUserSettingsFilePath).parent.glob("TemporalBoneSegmentation/packages-*")
    return [folder for folder in unused if folder != private_folder()]
