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
_AROUND_A_LINE_MM = 25
_SHORTEST_LINE_MM = 0.05
"""A shorter one has no direction to speak of."""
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
    _mark_the_sides()
    for node in nodes_of("vtkMRMLViewNode"):
        node.SetUseDepthPeeling(False)  # It draws the faint dura and bone no better, and five times as slowly.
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
    width_mm = float(np.linalg.norm(entry - target)) + _AROUND_THE_PATH_MM
    _turn_along(ear, entry, target, target + _WINDOW_TO_NERVE_MM * outwards, width_mm)


def look_at_line(ear: EarNode, points_ras_mm: Array) -> None:
    """Turn the slices so that a straight line lies in them. For a curve, they only go to its middle."""
    start, end = points_ras_mm[[0, -1]]
    if len(points_ras_mm) == 2 and np.linalg.norm(end - start) > _SHORTEST_LINE_MM:
        _turn_along(ear, start, end, (start + end) / 2, _AROUND_A_LINE_MM + float(np.linalg.norm(end - start)))
    else:
        centre_slices(points_ras_mm[len(points_ras_mm) // 2])


def _turn_along(ear: EarNode, start: Array, end: Array, crossing: Array, width_mm: float) -> None:
    """The red and green views hold the line, the red as nearly axial as it can be. The yellow one cuts it."""
    along = (end - start) / np.linalg.norm(end - start)
    _, posterior, superior = ear.atlas_to_world[:3, :3].T
    sideways = np.cross(superior if abs(along @ superior) < 0.99 else posterior, along)
    upwards = np.cross(along, sideways)
    slices.turn("Red", (start + end) / 2, along, sideways, width_mm)
    slices.turn("Green", (start + end) / 2, along, upwards, width_mm)
    slices.turn("Yellow", crossing, sideways, upwards, width_mm / 2)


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
            slices.zoom(node)
    if ear:
        centre_slices(ear.landmark_ras_mm("oval window"))


def _stored(ear: EarNode, hu: float) -> float:
    """The scan's own value for a CT number."""
    return float((hu - ear.record.to_hu.offset) / ear.record.to_hu.gain)
