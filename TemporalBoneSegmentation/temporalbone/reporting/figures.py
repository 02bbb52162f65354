"""An ear's pictures, and the archive that keeps them, so that a page can be written again without the scan."""

import json
import zipfile
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from ..structures import Side

SOLID = "3D view"
NERVE = "facial nerve, axial"


@dataclass(frozen=True)
class Figure:
    jpeg: bytes
    caption: str


@dataclass(frozen=True)
class Figures:
    by_subject: dict[str, Figure] = field(default_factory=dict)
    viewer_json: str = ""


def save_figures(path: Path, figures: Mapping[Side, Figures]) -> None:
    """Each side is a folder, in which `captions.json` lists the numbered pictures in their order."""
    with zipfile.ZipFile(path, "w") as archive:
        for side, own in figures.items():
            captions = {subject: figure.caption for subject, figure in own.by_subject.items()}
            archive.writestr(f"{side}/captions.json", json.dumps(captions))
            archive.writestr(f"{side}/viewer.json", own.viewer_json, zipfile.ZIP_DEFLATED, compresslevel=1)
            for n, figure in enumerate(own.by_subject.values()):
                archive.writestr(f"{side}/{n}.jpg", figure.jpeg)


def load_figures(path: Path, side: Side, only: Collection[str] | None = None) -> Figures:
    """With `only`, the viewer and the pictures of other subjects are not read."""
    with zipfile.ZipFile(path) as archive:
        captions = json.loads(archive.read(f"{side}/captions.json"))
        by_subject = {
            subject: Figure(archive.read(f"{side}/{n}.jpg"), caption)
            for n, (subject, caption) in enumerate(captions.items())
            if only is None or subject in only
        }
        return Figures(by_subject, archive.read(f"{side}/viewer.json").decode() if only is None else "")
