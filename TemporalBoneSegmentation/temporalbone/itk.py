"""Conversions between the project's volumes and SimpleITK images."""

import numpy as np
import SimpleITK as sitk

from .geometry import Array, Volume, affine


def index_to_mm(image: sitk.Image | sitk.ImageFileReader) -> Array:
    axes = np.reshape(image.GetDirection(), (3, 3)) * image.GetSpacing()
    return affine(axes[:, ::-1], image.GetOrigin())


def from_itk(image: sitk.Image) -> Volume:
    return Volume(sitk.GetArrayFromImage(image), index_to_mm(image))


def to_itk(volume: Volume) -> sitk.Image:
    image = sitk.GetImageFromArray(volume.array)
    spacing = volume.grid.spacing_mm[::-1]
    image.SetSpacing(spacing.tolist())
    image.SetDirection((volume.index_to_mm[:3, 2::-1] / spacing).ravel().tolist())
    image.SetOrigin(volume.index_to_mm[:3, 3].tolist())
    return image
