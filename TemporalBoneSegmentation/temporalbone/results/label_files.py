"""Find the label files in a folder of cases or results, by the name of their case."""

import json
from collections import defaultdict
from pathlib import Path

from ..errors import UserError
from ..scans.image_files import SUFFIXES
from ..structures import SIDES

LABEL_ENDINGS = (".seg.nrrd", *(f"-truth{suffix}" for suffix in SUFFIXES))


def stem_of(path: Path, endings: tuple[str, ...] = SUFFIXES) -> str:
    ending = max((ending for ending in endings if path.name.lower().endswith(ending)), key=len, default="")
    return path.name[: len(path.name) - len(ending)]


def entries_of(folder: Path) -> list[Path]:
    return sorted(folder.glob("[!.]*"))


def label_files(folder: Path) -> dict[str, tuple[Path, ...]]:
    """The label files by their case's name: `NAME.seg.nrrd`, `NAME-truth.nrrd`, and those in result folders."""
    found: dict[str, list[Path]] = defaultdict(list)
    for path in (folder, *entries_of(folder)):
        if path.is_dir():
            found[path.resolve().name] += [file for side in SIDES if (file := path / f"{side}.seg.nrrd").is_file()]
        elif path.name.lower().endswith(LABEL_ENDINGS) and stem_of(path, LABEL_ENDINGS) not in SIDES:
            found[stem_of(path, LABEL_ENDINGS)].append(path)
    return {name: tuple(paths) for name, paths in found.items() if paths}


def label_names(dataset: Path) -> dict[int, str] | None:
    """What the values in an nnU-Net dataset's label volumes stand for, if it says."""
    if not (dataset / "dataset.json").is_file():
        return None
    try:
        labels = json.loads((dataset / "dataset.json").read_bytes())["labels"]
        return dict((int(key), value) if key.isdigit() else (int(value), key) for key, value in labels.items())
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise UserError("dataset.json is damaged, or its 'labels' do not give one number for each name.") from error
