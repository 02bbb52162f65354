"""A binary STL file for each part, in LPS millimetres."""

from pathlib import Path

import numpy as np

from ..structures import Side
from .meshes import Part

_TRIANGLE = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("colour", "<u2")])


def write_stl(parts: list[Part], side: Side, folder: Path) -> None:
    for part in parts:
        triangles, corners = np.empty(len(part.faces), _TRIANGLE), part.vertices_mm[part.faces]
        normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
        triangles["normal"], triangles["corners"] = normals / np.linalg.norm(normals, axis=1, keepdims=True), corners
        red, green, blue = (round(31 * value) for value in part.colour)
        triangles["colour"] = 1 << 15 | red << 10 | green << 5 | blue  # As VisCAM and MeshLab read it.
        header = f"{side} {part.name}, mm, SPACE=LPS".encode().ljust(80)
        path = folder / f"{side}_{part.name.replace(' ', '_')}.stl"
        path.write_bytes(header + len(triangles).to_bytes(4, "little") + triangles.tobytes())
