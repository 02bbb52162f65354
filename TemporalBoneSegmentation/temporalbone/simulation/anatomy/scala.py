"""The scala tympani of OpenEar's specimen, as two lines. No other source parts the scalae."""

from pathlib import Path

import numpy as np
import trimesh
from scipy import ndimage
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import breadth_first_order
from trimesh import Trimesh

from ...imaging.geometry import Array, apply

_STEP_DEGREES = 7.5
_OUTERMOST_MM = 0.08  # The lateral wall is what lies within this of a section's greatest radius.
_SMOOTHING_STEPS = 1.5


def read_scala(anatomy: Path) -> Trimesh:
    return trimesh.load_mesh(anatomy / "openear-alpha" / "scala-tympani.ply")


def scala_lines_mm(scala: Trimesh, frame: Array) -> tuple[Array, Array]:
    """The scala's centre line and its lateral wall, at even angles about the z axis of a cochlear frame."""
    points_mm = apply(np.linalg.inv(frame), scala.vertices)
    degrees = _unwrapped_degrees(points_mm, scala.edges_unique)
    radius_mm = np.hypot(points_mm[:, 0], points_mm[:, 1])
    stations = np.arange(0, degrees.max() - _STEP_DEGREES, _STEP_DEGREES)
    sections = [np.c_[radius_mm, points_mm[:, 2]][np.abs(degrees - each) < _STEP_DEGREES] for each in stations]
    centres = [(section.min(0) + section.max(0)) / 2 for section in sections]
    walls = [section[section[:, 0] > section[:, 0].max() - _OUTERMOST_MM].mean(0) for section in sections]

    def line_mm(profile: list[Array]) -> Array:
        radius, height = ndimage.gaussian_filter1d(profile, _SMOOTHING_STEPS, axis=0, mode="nearest").T
        angle = np.radians(stations)
        return apply(frame, np.c_[radius * np.cos(angle), radius * np.sin(angle), height])

    return line_mm(centres), line_mm(walls)


def _unwrapped_degrees(points_mm: Array, edges: Array) -> Array:
    """Each vertex's angle, counted on along the surface from the outermost vertex, which lies at the round window."""
    wrapped = np.degrees(np.arctan2(points_mm[:, 1], points_mm[:, 0]))
    graph = coo_matrix((np.ones(len(edges)), tuple(edges.T)), (len(points_mm), len(points_mm)))
    order, previous = breadth_first_order(graph, int(points_mm[:, 0].argmax()), directed=False)
    degrees = np.full(len(points_mm), -np.inf)
    degrees[order[0]] = wrapped[order[0]]
    for vertex in order[1:]:
        before = previous[vertex]
        degrees[vertex] = degrees[before] + (wrapped[vertex] - wrapped[before] + 180) % 360 - 180
    return degrees
