"""One OBJ file with its materials, in LPS millimetres."""

from pathlib import Path

import numpy as np

from ..structures import Side
from .meshes import Part


def write_obj(parts: list[Part], side: Side, folder: Path) -> None:
    with (folder / f"{side}.obj").open("w") as mesh, (folder / f"{side}.mtl").open("w") as materials:
        mesh.write(f"# {side} ear, mm, SPACE=LPS\nmtllib {side}.mtl\n")
        first = 1
        for part in parts:
            name = f"{side}_{part.name.replace(' ', '_')}"
            materials.write(f"newmtl {name}\nKd {' '.join(map(str, part.colour))}\n\n")
            mesh.write(f"o {name}\nusemtl {name}\n")
            np.savetxt(mesh, part.vertices_mm, "v %.9g %.9g %.9g")
            np.savetxt(mesh, part.faces + first, "f %d %d %d")
            first += len(part.vertices_mm)
