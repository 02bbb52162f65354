"""One binary glTF file, in metres, with y up."""

from pathlib import Path

import numpy as np
import trimesh
from trimesh.visual.material import PBRMaterial

from ..structures import Side
from .meshes import Part

_LPS_MM_TO_GLTF = np.array([(1, 0, 0), (0, 0, 1), (0, -1, 0)]) / 1000


def write_glb(parts: list[Part], side: Side, folder: Path) -> None:
    scene = trimesh.Scene()
    for part in parts:
        name, linear = f"{side}_{part.name.replace(' ', '_')}", np.power(part.colour, 2.2)
        material = PBRMaterial(name, baseColorFactor=[*linear, 1.0], metallicFactor=0.0, roughnessFactor=0.7)
        visual = trimesh.visual.TextureVisuals(material=material)
        mesh = trimesh.Trimesh(part.vertices_mm @ _LPS_MM_TO_GLTF.T, part.faces, visual=visual, process=False)
        scene.add_geometry(mesh, name, name)
    (folder / f"{side}.glb").write_bytes(trimesh.exchange.gltf.export_glb(scene, include_normals=True))
