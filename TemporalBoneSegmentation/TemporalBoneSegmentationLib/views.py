"""Turn Slicer's views to an ear. These act on the views' nodes, so they are harmless without a window."""

from typing import Any

import numpy as np

from temporalbone.atlas.shipped import places_in
from temporalbone.imaging.geometry import Array, apply, rotation

from .ear_nodes import EarNode, ears_in_scene
from .volumes import nodes_of

_BONE_WINDOW_HU = (-1000, 2600)
_SLICE_WIDTH_MM = 60
_WINDOW_TO_NERVE_MM = 7
# In the atlas frame, where -x is lateral for both ears: where the camera stands, and which way is up.
_CAMERAS = {
    "lateral": ((-1, 0, 0), (0, 0, 1)),
    # The patient lies supine with the head turned, and the surgeon sits behind the ear.
    "surgical": (rotation((0, 0, -15)) @ (-1, 0, 0), (0, -1, 0)),
}


def show_ear(ear: EarNode) -> None:
    """Centre the views on the ear, in a bone window."""
    if scan := ear.scan:
        scan.CreateDefaultDisplayNodes()
        scan.GetDisplayNode().SetAutoWindowLevel(False)
        scan.GetDisplayNode().SetWindowLevelMinMax(*(_stored(ear, hu) for hu in _BONE_WINDOW_HU))
        for composite in nodes_of("vtkMRMLSliceCompositeNode"):
            composite.SetBackgroundVolumeID(scan.GetID())
    for node in nodes_of("vtkMRMLSliceNode"):
        _zoom(node)
        node.JumpSliceByCentering(*ear.landmark_ras_mm("oval window").tolist())
    look(ear, "lateral")


def look(ear: EarNode, view: str) -> None:
    """Point the 3D cameras: 'lateral' or 'surgical'."""
    ear.node.SetDisplayVisibility(True)
    for other in ears_in_scene():  # The far ear would show through, and could be taken for a part of this one.
        if display := other.node.GetDisplayNode():
            display.SetVisibility3D(other.node is ear.node)
    pose = ear.atlas_to_world
    focus = apply(pose, places_in(ear.atlas_folder).camera_focus_mm)
    (away, up) = (pose[:3, :3] @ axis for axis in _CAMERAS[view])
    for node in nodes_of("vtkMRMLCameraNode"):
        camera = node.GetCamera()
        camera.SetFocalPoint(focus.tolist())
        camera.SetPosition((focus + 140 * away).tolist())
        camera.SetViewUp(up.tolist())
        camera.OrthogonalizeViewUp()
        camera.SetParallelScale(38)
        camera.SetClippingRange(1, 1000)
        node.ResetClippingRange()


def go_to(ear: EarNode, place_lps_mm: list[float]) -> None:
    for node in nodes_of("vtkMRMLSliceNode"):
        node.JumpSliceByCentering(*apply(ear.to_world, place_lps_mm).tolist())


def look_along(ear: EarNode, entry_lps_mm: list[float], target_lps_mm: list[float]) -> None:
    """Point the 3D cameras down the path, and turn the first slice view across it, where it passes the nerve."""
    look(ear, "surgical")
    entry, target = apply(ear.to_world, [entry_lps_mm, target_lps_mm])
    outwards = (entry - target) / np.linalg.norm(entry - target)
    for node in nodes_of("vtkMRMLCameraNode"):
        camera = node.GetCamera()
        camera.SetFocalPoint(target.tolist())
        camera.SetPosition((target + 70 * outwards).tolist())
        camera.OrthogonalizeViewUp()
        camera.SetParallelScale(18)
        node.ResetClippingRange()
    _turn_to(target + _WINDOW_TO_NERVE_MM * outwards, outwards, ear.atlas_to_world[:3, 2])


def turn_slices(ear: EarNode, name: str) -> None:
    """Turn the first slice view to the 'Pöschl', 'Stenvers' or 'cochlear' plane, and the next two at right angles."""
    plane = places_in(ear.atlas_folder).planes[name]
    normal, up = (ear.atlas_to_world[:3, :3] @ axis for axis in (plane.normal, plane.up))
    _turn_to(apply(ear.atlas_to_world, plane.point_mm), normal, up)


def turn_back(ear: EarNode) -> None:
    """To each slice view's usual plane, through the ear."""
    for node in nodes_of("vtkMRMLSliceNode"):
        node.SetOrientationToDefault()
        node.JumpSliceByCentering(*ear.landmark_ras_mm("oval window").tolist())


def _turn_to(point: Array, normal: Array, up: Array) -> None:
    up = up - normal * (up @ normal) / (normal @ normal)
    right, up, normal = (axis / np.linalg.norm(axis) for axis in (np.cross(up, normal), up, normal))
    # As in Slicer's own planes, the patient's right is on the left of the picture.
    right, normal = (-right, -normal) if right[0] > 0 else (right, normal)
    frames = ((right, up, normal), (normal, up, -right), (right, normal, -up))
    for node, axes in zip(nodes_of("vtkMRMLSliceNode"), frames, strict=False):
        matrix: Array = np.eye(4)
        matrix[:3] = np.transpose([*axes, point])
        node.SetXYZOrigin(0, 0, 0)
        node.GetSliceToRAS().DeepCopy(matrix.ravel().tolist())
        _zoom(node)
        node.UpdateMatrices()


def _zoom(node: Any) -> None:
    width, height, depth = node.GetFieldOfView()
    factor = _SLICE_WIDTH_MM / max(min(width, height), 1e-3)
    node.SetFieldOfView(width * factor, height * factor, depth)


def _stored(ear: EarNode, hu: float) -> float:
    """The scan's own value for a CT number."""
    scale = ear.entry["to_hu"]
    return float((hu - scale["offset"]) / scale["gain"])
