"""Read one DICOM series with its true geometry. A tilted gantry gives a sheared grid; uneven gaps are evened out."""

import tempfile
import warnings
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

import numpy as np
import pydicom
from pydicom.uid import UID, ImplicitVRLittleEndian, MultiFrameGrayscaleWordSecondaryCaptureImageStorage

from ..errors import UserError
from ..imaging.geometry import Array, Grid, Volume, affine
from ..imaging.itk import quiet_reading, read_volume
from .archives import File
from .dicom_header import frames_in
from .dicom_index import Series
from .polarity import with_bone_high
from .scan import Scan, check_grid
from .stored_values import rescaled

_PADDING_HU = -3024  # It replaces padding that could pass for tissue. Any value far below air would do.
_PIXEL_TAGS = ("Rows", "Columns", "BitsAllocated", "BitsStored", "HighBit", "PixelRepresentation", "PixelData")


def read_series(series: Series) -> Scan:
    corners = np.array([one.corner_mm for one in series.slices])
    direction = (corners[-1] - corners[0]) / np.linalg.norm(corners[-1] - corners[0])
    places = (corners - corners[0]) @ direction
    # How far slices may stray from one line, and from even gaps, are guesses.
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
            array = array.astype(np.float32, copy=False)
        for index in np.flatnonzero(before == n):
            share = float(wanted[index] - n)
            blend = previous if share == 0 else previous * (1 - share) + plane * share
            array[index] = np.rint(blend) if share and array.dtype == np.int16 else blend
        previous = plane
    if series.slices[0].monochrome1:
        array = with_bone_high(array)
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
        except (MemoryError, OSError, UserError):
            raise
        except Exception as error:  # A damaged file can fail in any way, in pydicom or in GDCM.
            problem = f"Slice {number} of series {series.id} is damaged, cut short or compressed in an unknown way."
            raise UserError(f"{problem} Copy or export the series again.") from error
        values = rescaled(stored[None], one.slope, one.intercept)[0]
        if values.dtype.kind == "u" and values.max() < 2**15:
            values = values.astype(np.int16)
        if padding and (unseen := (stored >= padding[0]) & (stored <= padding[1])).any():
            if one.monochrome1:
                values = np.where(unseen, np.nan, values.astype(np.float32))
            elif (values[unseen] > -900).any():
                values = np.where(unseen, _PADDING_HU, values.astype(np.float32))
        yield values


def _decode(path: File) -> tuple[Array, tuple[int, int] | None]:
    """The stored values of a file's frames, and the lowest and highest that mark padding."""
    with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
        data = pydicom.dcmread(file, force=True)
        syntax = data.file_meta.get("TransferSyntaxUID") or ImplicitVRLittleEndian
        # A decoder is shown the pixels alone, so it rescales nothing, turns nothing over and sees no identity.
        bare = pydicom.Dataset({data[key].tag: data[key] for key in _PIXEL_TAGS if key in data})
        bare.SamplesPerPixel = 1
        bare.PhotometricInterpretation = "MONOCHROME2"
        bare.NumberOfFrames = frames_in(data)
        bare.file_meta = pydicom.dataset.FileMetaDataset()
        bare.file_meta.TransferSyntaxUID = syntax
        stored = _with_gdcm(bare) if syntax.is_compressed else bare.pixel_array
        return stored, _padding(data, stored.dtype)


def _with_gdcm(bare: pydicom.Dataset) -> Array:
    """Decode compressed pixels with GDCM's codecs, which come with SimpleITK."""
    bare.SOPClassUID = bare.file_meta.MediaStorageSOPClassUID = MultiFrameGrayscaleWordSecondaryCaptureImageStorage
    bare.SOPInstanceUID = bare.file_meta.MediaStorageSOPInstanceUID = UID("2.25.1")
    with tempfile.TemporaryDirectory() as folder, quiet_reading():
        name = Path(folder, "pixels.dcm")
        pydicom.FileDataset(name, bare, b"\0" * 128, bare.file_meta, is_implicit_VR=False).save_as(name)
        return read_volume(name).array


def _padding(data: pydicom.Dataset, kind: np.dtype) -> tuple[int, int] | None:
    """The padding's range, by its bits, whether they are declared signed or not. 0 is also a value of the scan."""
    stated = (data.get("PixelPaddingValue"), data.get("PixelPaddingRangeLimit"))
    ends = np.array([value for value in stated if isinstance(value, int)], np.int64).astype(kind)
    return (int(ends.min()), int(ends.max())) if ends.any() else None
