"""Which files are whole scans, and which reader takes each."""

import re
from concurrent.futures import Executor, Future
from importlib import import_module
from pathlib import Path

from . import itk_files, nifti_files
from .scan import Scan

_NIFTI = (".nii", ".nii.gz", ".hdr", ".hdr.gz")
SUFFIXES = (".nrrd", ".nhdr", ".mha", ".mhd", *_NIFTI)
DETACHED_HEADERS = (".nhdr", ".mhd", ".hdr", ".hdr.gz")


def is_image_file(path: Path) -> bool:
    return path.name.lower().endswith(SUFFIXES)


def image_file_at(path: Path) -> Path | None:
    """The file itself, or the header of an .img file. Without one, that may be a DICOM slice."""
    header = path.parent / re.sub(r"\.img(\.gz)?$", r".hdr\1", re.sub(r"\.IMG$", ".HDR", path.name))
    return header if is_image_file(header) and header.is_file() else None


def read_image_file(path: Path) -> Scan:
    return nifti_files.read(path) if _is_nifti(path) else itk_files.read(path)


def read_ahead(path: Path, threads: Executor) -> Future[Scan] | None:
    """Start reading an image file in another thread. Return None for anything else."""
    image_file = image_file_at(path)
    if image_file and _is_nifti(image_file):
        import_module("nibabel")  # Two threads that import at once can each see the other's module half made.
    return threads.submit(read_image_file, image_file) if image_file else None


def states_orientation(path: Path) -> bool:
    """Only an image file can fail this, if its header does not say which way the patient lies."""
    if not (is_image_file(path) and path.is_file()):
        return True
    return nifti_files.states_orientation(path) if _is_nifti(path) else itk_files.states_orientation(path)


def _is_nifti(path: Path) -> bool:
    return path.name.lower().endswith(_NIFTI)
