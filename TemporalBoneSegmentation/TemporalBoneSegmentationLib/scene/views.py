"""Turn Slicer's views to an ear. These act on the views' nodes, so they are harmless without a window."""

import numpy as np

from temporalbone.atlas.shipped import places_in
from temporalbone.imaging.geometry import Array, apply, rotation

from . import slices
from .ear_nodes import EarNode
from .nodes import nodes_of

_BONE_WINDOW_HU = (-1000, 2600)
_WINDOW_TO_NERVE_MM = 7
_AROUND_THE_PATH_MM = 16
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
        slices.zoom(node)
    _mark_the_sides()
    turn_back(ear)
    look(ear, "lateral")


def _mark_the_sides() -> None:
    """Slicer's own letters stand on a box around the head, where the R shows behind a left ear."""
    for node in nodes_of("vtkMRMLViewNode"):
        node.SetBoxVisible(False)
        node.SetAxisLabelsVisible(False)
    for node in nodes_of("vtkMRMLViewNode") + nodes_of("vtkMRMLSliceNode"):
        if node.GetOrientationMarkerType() == node.OrientationMarkerTypeNone:
            is_3d = node.IsA("vtkMRMLViewNode")
            node.SetOrientationMarkerType(node.OrientationMarkerTypeCube if is_3d else node.OrientationMarkerTypeAxes)


def look(ear: EarNode, view: str) -> None:
    """Point the 3D cameras: 'lateral' or 'surgical'."""
    ear.node.SetDisplayVisibility(True)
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
    centre_slices(apply(ear.to_world, place_lps_mm))


def centre_slices(place_ras_mm: Array) -> None:
    for node in nodes_of("vtkMRMLSliceNode"):
        node.JumpSliceByCentering(*place_ras_mm.tolist())


def look_along(ear: EarNode, entry_lps_mm: list[float], target_lps_mm: list[float]) -> None:
    """Point the cameras down the path. The red and green views hold it whole, and the yellow cuts it at the nerve."""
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
    sideways = np.cross(ear.atlas_to_world[:3, 2], outwards)
    upwards = np.cross(outwards, sideways)
    middle = (entry + target) / 2
    width_mm = float(np.linalg.norm(entry - target)) + _AROUND_THE_PATH_MM
    slices.turn("Red", middle, outwards, sideways, width_mm)
    slices.turn("Green", middle, outwards, upwards, width_mm)
    slices.turn("Yellow", target + _WINDOW_TO_NERVE_MM * outwards, sideways, upwards, width_mm / 2)


def turn_slices(ear: EarNode, name: str) -> None:
    """Turn the red view to the 'Pöschl', 'Stenvers' or 'cochlear' plane, and the other two at right angles."""
    plane = places_in(ear.atlas_folder).planes[name]
    normal, up = (ear.atlas_to_world[:3, :3] @ axis for axis in (plane.normal, plane.up))
    across = np.cross(up, normal)
    up = np.cross(normal, across)
    centre = apply(ear.atlas_to_world, plane.point_mm)
    slices.turn("Red", centre, across, up)
    slices.turn("Yellow", centre, normal, up)
    slices.turn("Green", centre, across, normal)


def turn_back(ear: EarNode | None) -> None:
    """To each slice view's usual plane, and through the ear if there is one."""
    for node in nodes_of("vtkMRMLSliceNode"):
        node.SetOrientationToDefault()
    if ear:
        centre_slices(ear.landmark_ras_mm("oval window"))


def _stored(ear: EarNode, hu: float) -> float:
    """The scan's own value for a CT number."""
    scale = ear.entry["to_hu"]
    return float((hu - scale["offset"]) / scale["gain"])
