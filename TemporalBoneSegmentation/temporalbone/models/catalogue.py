"""The models that have a name. Anything else is a folder. Importing this needs no torch."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from ..options import BUNDLED
from ..support import first_release
from ..support.files import bundled, digest_of_file
from .files import WEIGHTS_FILE
from .nikan2021 import files as release


@dataclass(frozen=True, kw_only=True)
class NamedModel:
    summary: str
    caveat: str
    """What a report says of its accuracy."""
    folder: Callable[[], Path]
    is_ready: Callable[[], bool]


NAMED = {
    BUNDLED: NamedModel(
        summary="The default: eight structures, trained mostly on simulated CT",
        caveat="The bundled model learnt mostly from CT simulated from a few adult ears. Its accuracy on patients "
        "has not been measured, and its sigmoid sinus was learnt from model-labelled ears.",
        folder=lambda: bundled("models", BUNDLED),
        is_ready=lambda: True,
    ),
    release.NAME: NamedModel(
        summary="The paper's authors' own: nine structures",
        caveat="The model is the one released by Nikan et al. (2021). This project has not measured its accuracy.",
        folder=release.released_folder,
        is_ready=release.is_added,
    ),
}


def model_folder(name_or_folder: str) -> Path:
    return NAMED[name_or_folder].folder() if name_or_folder in NAMED else Path(name_or_folder)


def caveat_of(name: str) -> str:
    if name in NAMED:
        return NAMED[name].caveat
    return "The model was supplied by the user. This project has not measured its accuracy."


def first_bundled_model() -> Path:
    """It stays in the package, since the first release's runs hold no copy of it, and the recipe starts from it."""
    shipped = {digest_of_file(path): path for path in bundled("models").rglob(WEIGHTS_FILE)}
    return shipped[first_release.WEIGHTS_SHA256].parent
