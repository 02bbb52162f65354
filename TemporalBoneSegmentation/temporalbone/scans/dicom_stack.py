"""Read one DICOM series with its true geometry. A tilted gantry gives a sheared grid; uneven gaps are evened out."""

import tempfile
import warnings
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

import numpy as np
import pydicom
from pydicom.uid import ImplicitVRLittleEndian

from ..errors import UserError
from ..imaging.geometry import Array, Grid, Volume, affine
from ..imaging.itk import read_volume
from .dicom_index import Series
from .image_files import rescaled
from .scan import Scan, check_grid

_PADDING = -3024


def read_series(series: Series) -> Scan:
    corners = np.array([one.corner_mm for one in series.slices])
    direction = (corners[-1] - corners[0]) / np.linalg.norm(corners[-1] - corners[0])
    places = (corners - corners[0]) @ direction
    if np.abs(corners - corners[0] - places[:, None] * direction).max() > 0.5 * series.voxel_mm.min() + 0.05:
        raise UserError(
            f"The slices of series {series.id} do not lie along one line. Export one reconstruction, or use --series."
        )
    gaps = np.diff(places)
    even = np.abs(places - np.linspace(0, places[-1], len(places))).max() < 0.1 * np.median(gaps)
    count = len(places) if even else round(places[-1] / max(gaps.min(), np.median(gaps) / 3)) + 1
    axes = np.vstack([direction * places[-1] / (count - 1), series.slices[0].steps_mm]).T
    grid = Grid((count, *series.slices[0].shape), affine(axes, corners[0]))
    check_grid(grid)

    # Each plane of the result lies at a fractional slice number.
    wanted = np.arange(count) if even else np.interp(np.linspace(0, places[-1], count), places, np.arange(len(places)))
    before = np.minimum(wanted.astype(int), len(gaps) - 1)
    array = np.empty(grid.shape, np.int16)
    planes = _planes(series)
    previous = next(planes)
    for n, plane in enumerate(planes):
        if not (np.can_cast(plane.dtype, array.dtype) and np.can_cast(previous.dtype, array.dtype)):
            array = array.astype(np.float32)
        for index in np.flatnonzero(before == n):
            share = float(wanted[index] - n)
            blend = previous if share == 0 else previous * (1 - share) + plane * share
            array[index] = np.rint(blend) if share and array.dtype == np.int16 else blend
        previous = plane
    return Scan(
        Volume(array, grid.index_to_mm),
        series=series.id,
        gaps_mm=None if even else gaps[before],
        thickness_mm=series.thickness_mm,
    )


def _planes(series: Series) -> Iterator[Array]:
    decoded = lru_cache(maxsize=1)(_decode)
    for number, one in enumerate(series.slices, 1):
        try:
            frames, padding = decoded(one.path)
            stored = frames.reshape(-1, *one.shape)[one.frame]
        except (MemoryError, OSError):
            raise
        except Exception as error:  # A damaged file can fail in any way, in pydicom or in GDCM.
            problem = f"Slice {number} of series {series.id} is damaged, cut short or compressed in an unknown way."
            raise UserError(f"{problem} Copy or export the series again.") from error
        values = rescaled(stored[None], one.slope, one.intercept)[0]
        if values.dtype.kind == "u" and values.max() < 2**15:
            values = values.astype(np.int16)
        if padding is not None and (values[stored == padding] > -900).any() and padding != 0:
            values = np.where(stored == padding, _PADDING, values.astype(np.float32))
        yield values


def _decode(path: Path) -> tuple[Array, int | None]:
    """The stored values of a file's frames, and the value that marks padding."""
    with warnings.catch_warnings(action="ignore"):
        data = pydicom.dcmread(path, force=True)
        if "TransferSyntaxUID" not in data.file_meta:
            data.file_meta.TransferSyntaxUID = ImplicitVRLittleEndian
        padding = data.get("PixelPaddingValue")
        if not data.file_meta.TransferSyntaxUID.is_compressed:
            return data.pixel_array, padding
        # SimpleITK carries GDCM's codecs. It is shown the pixels alone, so it rescales nothing and sees no identity.
        bare = data.group_dataset(0x0028)
        for key in ("RescaleSlope", "RescaleIntercept", "ModalityLUTSequence"):
            bare.pop(key, None)
        bare.add(data["PixelData"])
        bare.SOPClassUID = "1.2.840.10008.5.1.4.1.1.7.3"  # Multi-frame greyscale secondary capture.
        bare.SOPInstanceUID = "2.25.1"
        meta = pydicom.dataset.FileMetaDataset()
        meta.TransferSyntaxUID = data.file_meta.TransferSyntaxUID
        meta.MediaStorageSOPClassUID = bare.SOPClassUID
        meta.MediaStorageSOPInstanceUID = bare.SOPInstanceUID
        with tempfile.TemporaryDirectory() as folder:
            name = Path(folder, "pixels.dcm")
            pydicom.FileDataset(name, bare, b"\0" * 128, meta, is_implicit_VR=False).save_as(name)
            return read_volume(name).array, padding
