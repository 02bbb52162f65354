"""Find the scans among the files and folders that a user names."""

import os
from collections.abc import Iterable
from pathlib import Path

from ..errors import UserError
from ..results.label_files import LABEL_ENDINGS
from ..scans.archives import is_zip, members_of
from ..scans.dicom_header import is_dicom, read_header
from ..scans.image_files import image_file_at, is_image_file


def find_scans(inputs: Iterable[Path], output: Path) -> list[Path]:
    """Each image file is a scan, and so is each zip of DICOM files and each folder that holds one DICOM study."""
    scans = []
    for path in inputs:
        found = _scans_under(path, output.resolve(), named=True)[0] if path.is_dir() else []
        scans += found or [path]  # What holds no scan still gets its row in the summary, with the reason.
    firsts: dict[object, Path] = {}
    for scan in (scan.resolve() for scan in scans):
        firsts.setdefault(_identity_of(scan), scan)
    return list(firsts.values())


def _identity_of(scan: Path) -> object:
    """The slices of one folder and study are one scan, however many of them are named."""
    header = read_header(scan) if os.access(scan, os.R_OK) else None
    if header and header.frames == 1:
        return scan.parent, header.heading.patient, header.heading.study
    return image_file_at(scan) or scan


def _scans_under(folder: Path, output: Path, named: bool = False) -> tuple[list[Path], set[object]]:
    """The scans under a folder, and the DICOM studies that they belong to."""
    if not os.access(folder, os.R_OK | os.X_OK):
        return [folder], set()
    entries = sorted(path for path in folder.iterdir() if not path.name.startswith(".") and path.resolve() != output)
    scans = [path for path in entries if _is_scan_file(path)]
    headers = (read_header(path) for path in entries if not is_image_file(path) and os.access(path, os.R_OK))
    headings = (each.heading for each in headers if each and (each.slices or each.heading.modality == "CT"))
    own = next(headings, None)
    studies: set[object] = {(own.patient, own.study)} if own else set()
    folders_with_dicom = 0
    for path in filter(Path.is_dir, entries):
        leads_back = path.is_symlink() and path.resolve() in (folder.resolve(), *folder.resolve().parents)
        if not leads_back:
            inner_scans, inner_studies = _scans_under(path, output)
            scans += inner_scans
            studies |= inner_studies
            folders_with_dicom += bool(inner_studies)
    cohort_of_one = named and not own and folders_with_dicom == 1
    if len(studies) == 1 and not cohort_of_one:
        return [folder, *filter(Path.is_file, scans)], studies
    return [folder, *scans] if own else scans, studies


def _is_scan_file(path: Path) -> bool:
    if is_zip(path):
        try:
            return any(map(is_dicom, members_of(path)))
        except (UserError, OSError):  # It gets its row, with the reason.
            return True
    return is_image_file(path) and not path.is_dir() and not path.name.lower().endswith(LABEL_ENDINGS)
