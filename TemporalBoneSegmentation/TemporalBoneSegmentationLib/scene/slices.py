"""Turn the slice views to any plane, the right way round."""

from typing import Any

import numpy as np
import slicer

from temporalbone.imaging.geometry import Array
from temporalbone.imaging.sections import NEARLY_AXIAL

WIDTH_MM = 60.0
_NEARLY_SAGITTAL = 0.35
"""With less of the left-right axis than this across the picture, about 20°, a plane is shown as a sagittal one."""


def turn(view_name: str, centre_ras_mm: Array, first: Array, second: Array, width_mm: float = WIDTH_MM) -> None:
    """To the plane of two axes at right angles, which become the picture's own in some order and direction."""
    node = slicer.mrmlScene.GetSingletonNode(view_name, "vtkMRMLSliceNode")
    if node is None:
        return
    # Users can set Slicer to show the patient's right on the right.
    right_is_on_the_left = node.GetSliceOrientationPreset("Axial").GetElement(0, 0) < 0
    right, up = picture_axes(first, second, right_is_on_the_left)
    matrix: Array = np.eye(4)
    matrix[:3] = np.transpose([right, up, np.cross(right, up), centre_ras_mm])
    node.SetXYZOrigin(0, 0, 0)
    node.GetSliceToRAS().DeepCopy(matrix.ravel().tolist())
    zoom(node, width_mm)
    node.UpdateMatrices()


def picture_axes(first: Array, second: Array, right_is_on_the_left: bool = True) -> tuple[Array, Array]:
    """The directions in RAS of the picture's right and top, as in the most similar of Slicer's own three planes."""
    axes = [axis / np.linalg.norm(axis) for axis in (first, second)]
    is_axial = abs(np.cross(*axes)[2]) > NEARLY_AXIAL
    top = 1 if is_axial else 2  # Anterior, or else superior.
    across, up = sorted(axes, key=lambda axis: abs(axis[top]))
    up = up if up[top] > 0 else -up
    if not is_axial and abs(across[0]) < _NEARLY_SAGITTAL:
        return (across if across[1] < 0 else -across), up
    towards_the_left = across if across[0] < 0 else -across
    return (towards_the_left if right_is_on_the_left else -towards_the_left), up


def zoom(node: Any, width_mm: float = WIDTH_MM) -> None:
    """So that the view's shorter side spans that width."""
    width, height, depth = node.GetFieldOfView()
    factor = width_mm / max(min(width, height), 1e-3)
    node.SetFieldOfView(width * factor, height * factor, depth)
