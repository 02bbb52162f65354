"""The released files: where they are, and how each is recognised. Importing this needs no torch."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

from ...errors import ModelMissingError, UserError
from ...support.files import digest_of_file, users_folder
from ..files import SPEC_FILE

NAME = "nikan2021"
_REPOSITORY = "Auditory-Biophysics-Lab/temporal-bone-segmentation"
_WEIGHTS = (
    f"https://raw.githubusercontent.com/{_REPOSITORY}/ef1f9e57852a656f5f2b7e36fee878ad36ef1f9a"
    "/niftynet/models/Temporal_Bone_segmentation/models"
)
_ATLASES = f"https://github.com/{_REPOSITORY}/releases/download/v1.0"

NOTICE = (
    f"The model {NAME} and its two micro-CT atlases come from github.com/{_REPOSITORY}. "
    "Their authors state no licence, so check that your use is allowed. "
    "This project has never run these weights or atlases, only stand-ins for them."
)


@dataclass(frozen=True)
class ReleasedFile:
    name: str
    folder_url: str
    digest: str
    """A SHA-256, or a git blob ID, which is shorter."""

    def matches(self, path: Path) -> bool:
        if len(self.digest) == 64:
            return digest_of_file(path) == self.digest
        blob_header = b"blob %d\0" % path.stat().st_size
        with path.open("rb") as file:
            return hashlib.file_digest(file, lambda: hashlib.sha1(blob_header)).hexdigest() == self.digest


ATLAS_FILES = {"left": "Atlas_L.mha", "right": "Atlas_R.mha"}
FILES = (
    ReleasedFile(
        "model.ckpt-20200.index", _WEIGHTS, "af6d1b7cd36c158915b92a1eac2738dca9dad3eeca548ecee68434b79dc8c5be"
    ),
    ReleasedFile("model.ckpt-20200.data-00000-of-00001", _WEIGHTS, "c28ed4ce0066da781331e62df17d63411e7a4a64"),
    ReleasedFile(ATLAS_FILES["left"], _ATLASES, "594d78fdd47b9e4e78b9edfe605eebdb11cdbb0aec690c89d2d3fe9b634a389f"),
    ReleasedFile(ATLAS_FILES["right"], _ATLASES, "258c1c140438134d15bca09c6289335248bb2a6dc415edd677fcf55f29e644a3"),
)


def added_folder() -> Path:
    """Where the model is kept once the user has added it: the same for the command line and for Slicer."""
    return users_folder() / NAME


def is_added() -> bool:
    return (added_folder() / SPEC_FILE).is_file()


def released_folder() -> Path:
    if not is_added():
        raise ModelMissingError(
            f"The model {NAME} is not on this computer yet. Get it with: temporalbone models add {NAME}"
        )
    return added_folder()


def missing_package(error: ImportError) -> UserError:
    return UserError(
        f"The authors' files need the package '{error.name}'. Install temporalbone with its 'release' or 'all' extra."
    )
