"""One binary glTF file, in metres, with y up."""

import numpy as np
import trimesh
from trimesh.visual.material import PBRMaterial

from .formats import Export
from .meshes import parts_of
from .solids import mesh_of, simplified, solid_of

_LPS_MM_TO_GLTF = np.array([(1, 0, 0), (0, 0, 1), (0, -1, 0)]) / 1000
_MOST_TRIANGLES = 310_000  # At 24 bytes each, the file stays under 8 MB.
_TOLERANCE_MM = 0.05  # Simplifying may move a surface this far, or further if there are too many triangles.


def write_glb(export: Export) -> None:
    parts = parts_of(export.ear)
    solids = simplified([solid_of(part.mesh) for part in parts], _MOST_TRIANGLES, _TOLERANCE_MM)
    side = export.ear.side
    scene = trimesh.Scene()
    for part, solid in zip(parts, solids, strict=True):
        light = mesh_of(solid.scale((export.scale,) * 3))
        name = f"{side}_{part.stem}"
        linear = np.power(part.colour, 2.2)
        material = PBRMaterial(name, baseColorFactor=[*linear, 1.0], metallicFactor=0.0, roughnessFactor=0.7)
        visual = trimesh.visual.TextureVisuals(material=material)
        mesh = trimesh.Trimesh(light.vertices @ _LPS_MM_TO_GLTF.T, light.faces, visual=visual, process=False)
        scene.add_geometry(mesh, name, name)
    (export.folder / f"{side}.glb").write_bytes(trimesh.exchange.gltf.export_glb(scene, include_normals=True))
