"""Where named models live. Importing this needs no torch."""

from pathlib import Path

from ..errors import ModelMissingError
from ..files import bundled

PLAN_FILE, WEIGHTS_FILE = "model.json", "weights.safetensors"
RELEASED = "nikan2021"


def added_folder(name: str) -> Path:
    """The folder of a model that the user adds: the same for the command line and for Slicer."""
    import platformdirs

    return platformdirs.user_data_path("temporalbone", appauthor=False) / name


def is_added(name: str) -> bool:
    return (added_folder(name) / PLAN_FILE).is_file()


def model_folder(name_or_folder: str | Path) -> Path:
    if name_or_folder == "bundled":
        return bundled("models", "bundled")
    if name_or_folder != RELEASED:
        return Path(name_or_folder)
    if not is_added(RELEASED):
        raise ModelMissingError(
            f"The model {RELEASED} is not on this computer yet. Get it with: temporalbone models add {RELEASED}"
        )
    return added_folder(RELEASED)
