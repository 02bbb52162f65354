"""Conversions between the project's volumes and SimpleITK images."""

import locale
import os
import re
import shutil
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import SimpleITK as sitk

from .geometry import Array, Volume, affine

# ITK's warnings name files, and a file's name may identify a patient.
sitk.ProcessObject.SetGlobalWarningDisplay(False)
_ONE_QUIET_READ = threading.RLock()
if sys.platform == "win32":
    # SimpleITK hands a path to the C library as UTF-8, which Windows reads as such only in this locale (its FAQ).
    locale.setlocale(locale.LC_CTYPE, ".UTF-8")


def index_to_mm(image: sitk.Image | sitk.ImageFileReader) -> Array:
    axes = np.reshape(image.GetDirection(), (image.GetDimension(), -1)) * image.GetSpacing()
    return affine(axes[:3, 2::-1], image.GetOrigin()[:3])


class _VoxelOwner:
    def __init__(self, image: sitk.Image) -> None:
        self.image = image
        self.view = sitk.GetArrayViewFromImage(image)
        self.__array_interface__ = self.view.__array_interface__ | {"data": (self.view.ctypes.data, False)}


def shared_array(image: sitk.Image) -> Array:
    """The image's own voxels, kept alive by the array. A copy would double the memory that a scan takes."""
    return np.asarray(_VoxelOwner(image))


def from_itk(image: sitk.Image) -> Volume:
    return Volume(shared_array(image), index_to_mm(image))


def to_itk(volume: Volume) -> sitk.Image:
    image = sitk.GetImageFromArray(volume.array)
    spacing = volume.grid.spacing_mm[::-1]
    image.SetSpacing(spacing.tolist())
    image.SetDirection((volume.index_to_mm[:3, 2::-1] / spacing).ravel().tolist())
    image.SetOrigin(volume.index_to_mm[:3, 3].tolist())
    return image


@contextmanager
def plain_name(path: Path) -> Iterator[str]:
    """A name for the file that ITK can open in any locale. The files beside it stay beside it."""
    if os.name == "nt" or (str(path).isascii() and path.suffix.islower()):
        yield str(path)
        return
    with tempfile.TemporaryDirectory() as folder:
        link = Path(folder, "link.to.image" + (".nii.gz" if path.suffix.lower() == ".gz" else path.suffix.lower()))
        link.symlink_to(path.absolute())
        if link.suffix in (".nhdr", ".mhd"):
            for sibling in path.absolute().parent.iterdir():
                Path(folder, sibling.name).symlink_to(sibling)
        yield str(link)


@contextmanager
def quiet_reading() -> Iterator[None]:
    """ITK's readers and codecs write to standard error themselves, and report a lack of memory as any other fault."""
    with _ONE_QUIET_READ, Path(os.devnull).open("wb") as nowhere:
        kept = os.dup(2)
        os.dup2(nowhere.fileno(), 2)
        try:
            yield
        except RuntimeError as error:
            if re.search("allocate|bad_alloc|bad allocation", str(error)):
                raise MemoryError from error
            raise
        finally:
            os.dup2(kept, 2)
            os.close(kept)


def read_volume(path: Path) -> Volume:
    with plain_name(path) as name:
        return from_itk(sitk.ReadImage(name))


def write_volume(volume: Volume, path: Path, suffix: str = ".nrrd") -> None:
    """Write in the format of `suffix`, whatever the path's own."""
    with tempfile.TemporaryDirectory() as folder:
        sitk.WriteImage(to_itk(volume), name := str(Path(folder, f"volume{suffix}")), True)
        shutil.copyfile(name, path)
