"""A binary STL file for each part. It is not written by trimesh, which cannot state the frame in the header."""

from pathlib import Path

import numpy as np

from ..structures import Side
from .formats import Export
from .meshes import Part, parts_of

_TRIANGLE = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("colour", "<u2")])
_LONGEST_NAME = 59  # The header's 80 bytes leave so many for the name.


def write_stl(export: Export) -> None:
    side = export.ear.side
    for part in parts_of(export.ear, export.scale):
        save_stl(part, side, export.folder / f"{side}_{part.stem}.stl")


def save_stl(part: Part, side: Side, path: Path) -> None:
    triangles = np.empty(len(part.mesh.faces), _TRIANGLE)
    triangles["normal"] = part.mesh.face_normals
    triangles["corners"] = part.mesh.triangles
    red, green, blue = (round(31 * value) for value in part.colour)
    triangles["colour"] = 1 << 15 | red << 10 | green << 5 | blue  # As VisCAM and MeshLab read it.
    header = f"{side} {part.name[:_LONGEST_NAME]}, mm, SPACE=LPS".encode("ascii", "replace").ljust(80)
    path.write_bytes(header + len(triangles).to_bytes(4, "little") + triangles.tobytes())
