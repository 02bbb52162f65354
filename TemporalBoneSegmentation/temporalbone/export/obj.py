"""One OBJ file with its materials, in LPS millimetres."""

import numpy as np

from .formats import Export
from .meshes import parts_of


def write_obj(export: Export) -> None:
    parts = parts_of(export.ear, export.scale)
    side = export.ear.side
    with (
        (export.folder / f"{side}.obj").open("w", encoding="utf-8") as mesh,
        (export.folder / f"{side}.mtl").open("w", encoding="utf-8") as materials,
    ):
        mesh.write(f"# {side} ear, mm, SPACE=LPS\nmtllib {side}.mtl\n")
        first = 1
        for part in parts:
            name = f"{side}_{part.stem}"
            materials.write(f"newmtl {name}\nKd {' '.join(map(str, part.colour))}\n\n")
            mesh.write(f"o {name}\nusemtl {name}\n")
            np.savetxt(mesh, part.mesh.vertices, "v %.9g %.9g %.9g")
            np.savetxt(mesh, part.mesh.faces + first, "f %d %d %d")
            first += len(part.mesh.vertices)
