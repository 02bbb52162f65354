"""Turn the files and folders that a user names into cases."""

import hashlib
import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from ..scans.dicom_index import read_header
from ..scans.image_files import is_image_file

_LABEL_FILES = (".seg.nrrd", "-truth.nrrd")


@dataclass(frozen=True)
class BatchCase:
    scan: Path
    id: str
    """The name of its result folder. It does not show the scan's name, and it changes when the scan does."""


def find_cases(inputs: Iterable[Path], output: Path) -> list[BatchCase]:
    """Each image file is a case, and so is each folder that holds one DICOM study."""
    scans = []
    for path in inputs:
        found = _within(path, output.resolve())[0] if path.is_dir() else []
        scans += found or [path]  # What holds no scan still gets its row in the summary, with the reason.
    return [BatchCase(scan, _id_of(scan, output.resolve())) for scan in dict.fromkeys(scan.resolve() for scan in scans)]


def _within(folder: Path, output: Path) -> tuple[list[Path], set[object]]:
    """The cases under a folder, and the DICOM studies that they belong to."""
    if not os.access(folder, os.R_OK | os.X_OK):
        return [folder], set()
    entries = sorted(path for path in folder.iterdir() if not path.name.startswith(".") and path.resolve() != output)
    cases = [path for path in entries if _is_scan_file(path)]
    headers = (read_header(path) for path in entries if not is_image_file(path) and os.access(path, os.R_OK))
    own = next((header[0] for header in headers if header), None)
    studies: set[object] = {(own.patient, own.study)} if own else set()
    for path in entries:
        if path.is_dir() and not (
            path.is_symlink() and path.resolve() in (folder.resolve(), *folder.resolve().parents)
        ):
            inner_cases, inner_studies = _within(path, output)
            cases = cases + inner_cases
            studies = studies | inner_studies
    if len(studies) == 1:
        return [folder, *filter(Path.is_file, cases)], studies
    return [folder, *cases] if own else cases, studies


def _is_scan_file(path: Path) -> bool:
    return is_image_file(path) and not path.is_dir() and not path.name.lower().endswith(_LABEL_FILES)


def _id_of(scan: Path, output: Path) -> str:
    files = [path for path in scan.rglob("*") if output not in path.parents] if scan.is_dir() else [scan]
    stats = [path.stat() for path in files if path.is_file() and not path.name.startswith(".")]
    state = f"{sum(stat.st_size for stat in stats)} {max((int(stat.st_mtime) for stat in stats), default=0)}"
    return "case-" + hashlib.sha256(os.fsencode(scan) + state.encode()).hexdigest()[:12]
