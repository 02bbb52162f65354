"""The atlas frame: a right ear, with the origin in the labyrinth and the mean orientation of the full ears."""

from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from ...imaging.geometry import Volume, affine
from ...structures import FACIAL_NERVE, INCUS, INNER_EAR, MALLEUS
from . import sources
from .alignment import align, moved, surfaces_of
from .sources import moved_mesh, surface_points_mm
from .tissue_map import mend_nerve, structure_labels

ALIGNED_ON = (FACIAL_NERVE.label, INNER_EAR.label, MALLEUS.label, INCUS.label)


def aligned_volumes(anatomy: Path) -> dict[str, Volume]:
    """The source volumes, moved into the atlas frame without being resampled."""
    volumes = {name: sources.read_full_ear(anatomy, name) for name in sources.FULL_EARS}
    for name, volume in volumes.items():
        if not (volume.array == sources.EAR_CANAL).any():
            meshes = sources.read_meshes(anatomy, name)
            trusted = surfaces_of(structure_labels(volume), ALIGNED_ON[1:])
            to_volume, _ = align({label: surface_points_mm(mesh) for label, mesh in meshes.items()}, trusted)
            volumes[name] = mend_nerve(volume, moved_mesh(meshes[FACIAL_NERVE.label], to_volume))
    surfaces = [surfaces_of(structure_labels(volume), ALIGNED_ON) for volume in volumes.values()]
    to_first = [align(ear, surfaces[0])[0] for ear in surfaces]
    turn = Rotation.from_matrix(np.array(to_first)[:, :3, :3]).mean().inv().as_matrix()
    to_atlas = affine(turn, -turn @ surfaces[0][INNER_EAR.label].mean(0))
    in_atlas = [moved(ear, to_atlas @ transform) for ear, transform in zip(surfaces, to_first, strict=True)]
    pooled = {label: np.vstack([ear[label] for ear in in_atlas]) for label in ALIGNED_ON}
    return {name: volumes[name].moved(align(ear, pooled)[0]) for name, ear in zip(volumes, surfaces, strict=True)}
