"""Where things usually lie in the atlas frame. The values are model-labelled, and stand in `atlas.json`."""

from dataclasses import dataclass

import numpy as np

from ..imaging.geometry import Array, Bounds, Point


@dataclass(frozen=True)
class Plane:
    point_mm: Point
    normal: Point
    up: Point


@dataclass(frozen=True)
class Mastoid:
    """Where air cells may be: lateral to the apex, behind or above the middle ear, and outside the otic capsule."""

    lateral_of_mm: float
    behind_mm: float
    above_mm: float
    capsule_centre_mm: Point
    capsule_radius_mm: float

    def contains(self, points_mm: Array) -> Array:
        x, y, z = np.moveaxis(points_mm, -1, 0)
        beyond_capsule = np.linalg.norm(points_mm - self.capsule_centre_mm, axis=-1) > self.capsule_radius_mm
        return (x < self.lateral_of_mm) & ((y > self.behind_mm) | (z > self.above_mm)) & beyond_capsule


@dataclass(frozen=True)
class Places:
    temporal_bone: Bounds
    """Pictures and exports show no more of a scan, so never the face."""
    labyrinth: Bounds
    petrous_bone: Bounds
    """What is registered to a lab's own micro-CT."""
    other_ear: Bounds
    """Where the head's other labyrinth may be."""
    bony_ear_canal: Bounds
    """The canal runs along x, through the middle of this box."""
    mastoid: Mastoid
    fundus_mm: Point
    """Where the facial nerve leaves the internal auditory canal."""
    picture_centre_mm: Point
    camera_focus_mm: Point
    axes_mm: dict[str, tuple[Point, Point]]
    """The two ends of each structure that the atlas has no probabilities for."""
    planes: dict[str, Plane]
    """The planes in which radiologists read an ear: Pöschl's holds the superior canal, Stenvers's stands upright at
    right angles to that, and the cochlear one holds the basal turn."""
