"""Which packages the child process needs, and what to tell pip. Nothing here needs Slicer."""

import platform
import re
import sys
from dataclasses import dataclass
from pathlib import Path

from packaging.version import Version

from temporalbone.worker.serving import Request

REQUIREMENTS = (
    "connected-components-3d>=3.18",
    "filelock>=3.15",
    "google-crc32c>=1.5",
    "highdicom>=0.27",
    "jinja2>=3.1",
    "manifold3d>=4",
    "nibabel>=5.2",
    "pillow>=10.1",
    "platformdirs>=4",
    "pooch>=1.8",
    "pydantic>=2.6",
    "pydicom>=3",
    "requests>=2.28",
    "safetensors>=0.4",
    "scikit-image>=0.22",
    "trimesh>=4.8.3",
)
TORCH = "torch>=2.2"
_NUMPY = "numpy>=1.26,<2.5"
"""Slicer's own SimpleITK and VTK use what numpy 2.5 deprecates."""
ONLY_WHEELS = ("--only-binary", ":all:")
_FIRST_TORCH_FOR_NUMPY_2 = Version("2.3")
_LINES_OF_A_FAILURE = 6
_TIME_OF_A_LOGGED_LINE = re.compile(r"^\d{4}-\d\d-\d\dT\S+", re.MULTILINE)


@dataclass(frozen=True)
class RunPip(Request):
    arguments: list[str]
    temporary_folder: Path


def is_intel_mac() -> bool:
    """Slicer is an Intel program on Apple's own chips too. torch stops at 2.2 there."""
    return sys.platform == "darwin" and platform.machine() == "x86_64"


def wanted(torch: Version | None, intel_mac: bool) -> list[str]:
    """All that goes into the private folder. `torch` is Slicer's own, if it has one that will do."""
    needs_numpy_1 = torch < _FIRST_TORCH_FOR_NUMPY_2 if torch else intel_mac
    return [*REQUIREMENTS, "numpy<2" if needs_numpy_1 else _NUMPY, *([] if torch else [TORCH])]


def question(missing: list[str], offline: bool) -> str:
    """What the user is asked before anything is installed."""
    how = "Install them from the folder" if offline else "Download and install them"
    cost = "may take several minutes; torch with GPU support is several GB" if "torch" in missing else "takes a minute"
    return (
        f"These Python packages are needed: {', '.join(missing)}.\n\n"
        f"{how} now? This happens once, and {cost}. No scan leaves this computer."
    )


def install_arguments(requirements: list[str], target: Path, wheels: Path | None) -> list[str]:
    """With a folder of wheels, the network is not used."""
    source = ["--no-index", "--find-links", wheels.resolve().as_uri()] if wheels else []
    return ["install", "--disable-pip-version-check", "--target", str(target), *source, *ONLY_WHEELS, *requirements]


def failure_of(transcript: str) -> str:
    """A message with pip's own cause. A failed connection is only a warning to pip, before an error that hides it."""
    lines = [line.strip() for line in _TIME_OF_A_LOGGED_LINE.sub("", transcript).splitlines() if line.strip()]
    retries = [line for line in lines if line.startswith("WARNING: Retrying")]
    first_error = next((n for n, line in enumerate(lines) if line.startswith("ERROR")), None)
    causes = lines[-_LINES_OF_A_FAILURE:] if first_error is None else lines[first_error:][:_LINES_OF_A_FAILURE]
    said = re.sub(r"://[^/@\s]+@", "://", "\n".join([*retries[-1:], *causes]))  # An index's password.
    advice = "\nCheck the connection, or install from a folder under Advanced." if retries else ""
    return f"The packages could not be installed. pip says:\n{said}{advice}"
