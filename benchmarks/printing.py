"""How true, how thick and how light a print is: `printing.py RESULT SCAN SIDE filament|resin`."""

import sys
import time
from pathlib import Path

import numpy as np
from scipy.spatial import KDTree

from temporalbone.export.bone import bone_field, region_grid
from temporalbone.export.meshes import Part, structure_fields, surface
from temporalbone.export.printing.fields import on
from temporalbone.export.printing.model import print_model
from temporalbone.export.processes import PROCESSES
from temporalbone.imaging.geometry import Array, apply
from temporalbone.imaging.masks import only_labels
from temporalbone.imaging.resampling import at_points
from temporalbone.results.reopening import reopen
from temporalbone.segmentation.labeller import with_structures
from temporalbone.structures import EAR_CANAL, PLANNING_STRUCTURES

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "Testing"))
from support.meshes import outside_mm

POINTS = 5000


def tell(part: Part, true_mm: Array) -> None:
    """A point of the true surface that lies inside the print has been built over."""
    off_mm = outside_mm(part.mesh, true_mm[:: len(true_mm) // POINTS + 1])
    shares = (np.mean(np.abs(off_mm) <= 0.1), np.mean(off_mm < -0.1), np.mean(off_mm > 0.1))
    print("{:24} within 0.1 mm {:6.1%}, built over {:6.1%}, cut into {:6.1%}".format(part.name, *shares))


def main(result: str, scan: str, side: str, process: str) -> None:
    (opened,) = reopen(Path(result), Path(scan), (side,))
    ear = with_structures(opened.ear, PLANNING_STRUCTURES)
    started = time.process_time()
    model = print_model(ear, PROCESSES[process], 1.0)
    print(f"{time.process_time() - started:.0f} s of one core, {model.bone.drains} drains")
    triangles = sum(len(part.mesh.faces) for part in model.parts)
    print(f"triangles: {triangles:,}; in one material {len(model.whole.mesh.faces):,}")
    parts = {part.name: part for part in model.parts}
    for structure in ear.masks.keys() - {EAR_CANAL}:
        field = structure_fields(only_labels(ear.labels, [structure.label]))[structure.label]
        tell(parts[structure.name], surface(field).vertices)

    # The bone of the other mesh formats, where it is neither cut by its box nor moulded on a structure.
    materials = model.materials
    bone_mm = surface(bone_field(ear, region_grid(ear, 0.25), clear=False)).vertices[::20]
    drawn = KDTree(np.vstack([part.mesh.vertices for name, part in parts.items() if name in opened.structures]))
    atlas_mm = apply(np.linalg.inv(ear.atlas_to_patient), bone_mm)
    free = (drawn.query(bone_mm)[0] > 1) & (np.abs(at_points(materials.block.hu, atlas_mm) - 500) < 250)
    tell(parts["bone"], bone_mm[free & materials.grid.crop((slice(4, -4),) * 3).contains(atlas_mm)])

    solid = materials.bone.having(
        on(materials.grid, model.bone.field, *materials.parts.values(), *filter(None, [materials.drum]))
    )
    skin = surface(solid)
    some = slice(None, None, len(skin.faces) // (10 * POINTS))
    starts_mm, inwards = skin.triangles_center[some, None], -skin.face_normals[some, None]
    rays_mm = starts_mm + inwards * np.linspace(0.05, materials.thinnest_mm - 0.1, 12)[:, None]
    thin = (at_points(solid, rays_mm) < 0).any(1)
    print(f"over 0.1 mm too thin, straight in from the surface: {np.average(thin, weights=skin.area_faces[some]):.1%}")


if __name__ == "__main__":
    main(*sys.argv[1:])
