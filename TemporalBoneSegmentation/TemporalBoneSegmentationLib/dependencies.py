"""Install what the child process needs, without touching the packages that Slicer ships."""

import hashlib
import importlib.metadata
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import slicer
from packaging.requirements import Requirement
from packaging.version import Version

from temporalbone.errors import UserError

REQUIREMENTS = (
    "google-crc32c>=1.5",
    "highdicom>=0.25",
    "nibabel>=5.2",
    "pillow>=10.1",
    "platformdirs>=4",
    "pooch>=1.8",
    "pydicom>=3",
    "requests>=2.28",
    "safetensors>=0.4",
    "scikit-image>=0.22",
    "trimesh>=4",
)
_SLICERS_OWN = ("numpy", "scipy", "pydicom", "vtk", "SimpleITK", "pillow")
_FIRST_TORCH_FOR_NUMPY_2 = Version("2.3")


def installed(name: str) -> Version | None:
    """A package's version, without importing it."""
    try:
        return Version(importlib.metadata.version(name))
    except importlib.metadata.PackageNotFoundError:
        return None


def _wanted() -> list[str]:
    old_torch = (installed("torch") or _FIRST_TORCH_FOR_NUMPY_2) < _FIRST_TORCH_FOR_NUMPY_2
    return [*REQUIREMENTS, "numpy<2" if old_torch else "numpy>=1.26"]


def _met(text: str) -> bool:
    requirement = Requirement(text)
    version = installed(requirement.name)
    return version is not None and requirement.specifier.contains(version, prereleases=True)


def private_folder() -> Path:
    """Only the child process looks here. Each Python and each set of requirements has its own."""
    key = hashlib.sha256(repr((sys.version_info[:2], _wanted())).encode()).hexdigest()[:8]
    return Path(slicer.app.slicerUserSettingsFilePath).parent / "TemporalBoneSegmentation" / f"packages-{key}"


def missing() -> list[str]:
    torch = [] if _met("torch>=2.2") else ["torch"]
    return torch + (
        [] if private_folder().is_dir() else [Requirement(text).name for text in _wanted() if not _met(text)]
    )


def ensure(consent: Callable[[str], bool]) -> None:
    """Install whatever is missing if `consent`, given the question, agrees."""
    if not (names := missing()):
        return
    question = (
        f"These Python packages are needed: {', '.join(names)}.\n\nDownload and install them now? This happens once "
        "and may take several minutes; torch with GPU support is several GB. No scan leaves this computer."
    )
    if not consent(question):
        raise UserError(f"Nothing was installed, and these packages are needed: {', '.join(names)}.")
    try:
        if "torch" in names:
            _install_torch()
        if missing():
            _install_privately()
    except subprocess.CalledProcessError as error:
        raise UserError("The packages could not be installed. Check the connection and the free disk space.") from error


def _install_torch() -> None:
    try:
        import PyTorchUtils
    except ModuleNotFoundError as error:
        raise UserError("Install the PyTorch extension from the Extensions Manager, and restart Slicer.") from error
    earlier = os.environ.get("PIP_CONSTRAINT", "")
    with tempfile.TemporaryDirectory() as folder:
        pins = Path(folder, "constraints.txt")
        pins.write_text("".join(f"{name}=={version}\n" for name in _SLICERS_OWN if (version := installed(name))))
        os.environ["PIP_CONSTRAINT"] = f"{earlier} {pins.as_uri()}".strip()
        try:
            PyTorchUtils.PyTorchUtilsLogic().installTorch(askConfirmation=False, torchVersionRequirement=">=2.2")
        finally:
            os.environ["PIP_CONSTRAINT"] = earlier
    if not _met("torch>=2.2"):
        raise UserError("PyTorch 2.2 or newer could not be installed. Install it from the PyTorch Utils module.")


def _install_privately() -> None:
    folder = private_folder()
    unfinished = folder.with_suffix(".part")
    shutil.rmtree(unfinished, ignore_errors=True)
    unfinished.mkdir(parents=True)
    slicer.util.pip_install(["--target", str(unfinished), "--only-binary", ":all:", *_wanted()])
    unfinished.rename(folder)
