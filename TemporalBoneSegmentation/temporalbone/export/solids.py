"""Meshes as solids, which stay closed when they are simplified or joined."""

from collections.abc import Sequence

import numpy as np
import trimesh
from manifold3d import Manifold, Mesh64

_COARSER = 1.3  # The tolerance grows by this factor until the triangles are few enough.
_APART_MM = 0.002  # Vertices that share a place are each moved this far.


def solid_of(mesh: trimesh.Trimesh) -> Manifold:
    return Manifold(Mesh64(np.array(mesh.vertices, np.float64), np.array(mesh.faces, np.uint64)))


def mesh_of(solid: Manifold) -> trimesh.Trimesh:
    """Vertices that share a place are drawn apart, since a reader of STL would merge them and pinch the surface."""
    data = solid.to_mesh64()
    vertices = np.array(data.vert_properties)
    faces = np.array(data.tri_verts, np.int64)
    _, place, counts = np.unique(vertices.round(4), axis=0, return_inverse=True, return_counts=True)
    shared = counts[place.ravel()] > 1
    towards = np.zeros_like(vertices)
    np.add.at(towards, faces, vertices[faces].mean(1, keepdims=True) - vertices[faces])
    vertices[shared] += _APART_MM * trimesh.unitize(towards[shared])
    return trimesh.Trimesh(vertices, faces, process=False)


def without_specks(mesh: trimesh.Trimesh, least_piece_mm3: float, least_hollow_mm3: float) -> Manifold:
    shell = trimesh.graph.connected_component_labels(mesh.edges, len(mesh.vertices))[mesh.faces[:, 0]]
    volumes_mm3 = np.bincount(shell, np.linalg.det(mesh.triangles)) / 6
    kept = (volumes_mm3 >= least_piece_mm3) | (volumes_mm3 <= -least_hollow_mm3)
    return solid_of(trimesh.Trimesh(mesh.vertices, mesh.faces[kept[shell]], process=False))


def simplified(solids: Sequence[Manifold], most_triangles: int, tolerance_mm: float) -> list[Manifold]:
    """Simplify to the tolerance, or to a coarser one if the solids would have too many triangles between them."""
    while True:
        solids = [solid.simplify(tolerance_mm) for solid in solids]
        if sum(solid.num_tri() for solid in solids) <= most_triangles:
            return solids
        tolerance_mm *= _COARSER
