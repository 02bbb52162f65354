"""The atlases that come with the software: today's, and each earlier one that a model or a result may rest on."""

import hashlib
import json
from functools import cache
from pathlib import Path

from ..errors import UserError
from ..support.files import bundled
from ..support.typed_json import from_json
from .places import Places

DESCRIPTION = "atlas.json"
TEMPLATE = "template.nrrd"
PROBABILITIES = "probabilities.nrrd"
MICRO_CT = "micro-ct.nrrd"  # Only today's atlas has this large file. No result depends on it.


def digest_of(folder: Path) -> str:
    """The SHA-256 of all that a network is given or posed by: the two images and the landmarks."""
    digest = hashlib.sha256(json.dumps(landmarks_in(folder), sort_keys=True).encode())
    for name in (TEMPLATE, PROBABILITIES):
        digest.update((folder / name).read_bytes())
    return digest.hexdigest()


@cache
def atlas_folder(sha256: str | None = None) -> Path:
    """The atlas with a digest, or today's."""
    if sha256 is None:
        return bundled("models", "atlas")
    for path in sorted(bundled("models").rglob(DESCRIPTION)):
        if digest_of(path.parent) == sha256:
            return path.parent
    raise UserError("The model or result rests on an atlas that this release lacks. Update the software to use it.")


def places_in(folder: Path) -> Places:
    return from_json(Places, json.loads((folder / DESCRIPTION).read_bytes())["places"])


def landmarks_in(folder: Path) -> dict[str, list[float]]:
    return dict(json.loads((folder / DESCRIPTION).read_bytes())["landmarks_lps_mm"])
