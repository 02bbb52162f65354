"""Make the model of the normal labyrinth: `python -m temporalbone.simulation.anatomy.labyrinth_model ANATOMY FILE`."""

import argparse
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist
from skimage.graph import route_through_array
from trimesh import Trimesh

from ...anatomy.cochlea import cochlear_frame
from ...atlas.atlas import Atlas
from ...atlas.labyrinth import LANDMARKS, LATERAL_WALL, SCALA, SPIRAL, SPIRAL_DEGREES, WALL, LabyrinthModel
from ...atlas.landmarks import read_landmarks
from ...imaging.geometry import MIRROR, Array, Volume, apply, cell_keys, fit_rigid, thin
from ...imaging.itk import read_volume
from ...imaging.masks import indices_of, surface_mm
from ...imaging.resampling import at_points
from ...imaging.tubes import evenly_spaced
from ...structures import INNER_EAR
from .alignment import align_from_any_pose
from .scala import read_scala, scala_lines_mm
from .sources import moved_mesh, read_labyrinths, read_openear
from .variants import donor_labels

_MODES = 30  # So many principal components of the shape are kept.
_WALL_SPACING_MM = 0.45  # The points of the wall lie about this far apart.
# CT outlines merge the cochlea's turns, so a wall with more lumen this near behind it is left out.
_THINNEST_SEEN_MM = (0.2, 0.35, 0.5)
_CARRIED_MM = 0.6  # A point inside the lumen moves with the wall that lies within about this distance.
_SNAP_MM = 0.9  # A canal's station moves to the deepest voxel within this distance.

# Model-labelled on the mean of the labyrinths. The spiral's stations lie in the atlas's cochlear frame.
_STATION_DEGREES = (0, 45, 90, 180, 225, 270, 315, 360, 450, 495, 585, 675, 810)
_STATION_RADII_MM = (4.8, 3.75, 3.2, 2.2, 1.8, 1.6, 1.6, 1.55, 1.65, 1.4, 0.6, 0.5, 1.0)
_STATION_HEIGHTS_MM = (0.25, 0.2, 0.1, 0.0, 0.0, 0.1, 0.45, 0.9, 1.3, 1.6, 1.7, 2.1, 2.5)
_CANAL_STATIONS_MM = {
    "superior": [(0.6, 4.3, 5.0), (-1.5, 1.3, 7.8), (-3.5, -1.3, 4.4)],
    "lateral": [(-2.6, 5.0, 0.4), (-6.3, 4.0, 1.0), (-5.5, 0.3, 1.5)],
    "posterior": [(-1.8, 5.9, -2.5), (-4.3, 8.0, 0.3), (-0.8, 5.8, 3.7)],
}


def labyrinth_model(anatomy: Path, specimens: Path, atlas: Atlas) -> LabyrinthModel:
    """The labyrinths have corresponding vertices. The specimens' authors placed the landmarks."""
    meshes = read_labyrinths(anatomy)
    shapes = _aligned(np.array([mesh.vertices for mesh in meshes]), atlas)
    mean = Trimesh(shapes.mean(0), meshes[0].faces, process=False)
    _, spreads, directions = np.linalg.svd((shapes - mean.vertices).reshape(len(shapes), -1), full_matrices=False)
    modes = (spreads[:, None] * directions / np.sqrt(len(shapes) - 1))[:_MODES].reshape(_MODES, -1, 3)
    lumen = donor_labels({1: mean})

    def with_parts(model: LabyrinthModel, parts_mm: dict[str, Array]) -> LabyrinthModel:
        carried = {name: _nearness(points, mean.vertices) @ modes for name, points in parts_mm.items()}
        return replace(model, mean_mm=model.mean_mm | parts_mm, modes_mm=model.modes_mm | carried)

    wall = _outer_vertices(mean, lumen)
    model = LabyrinthModel({WALL: mean.vertices[wall]}, {WALL: modes[:, wall]}, mean.vertex_normals[wall])
    lines = {name: _ridge_mm(lumen, np.array(stations)) for name, stations in _CANAL_STATIONS_MM.items()}
    model = with_parts(model, lines | {SPIRAL: _spiral_mm(atlas)})
    placed = np.mean([_landmarks_on(model, path) for path in sorted(specimens.glob("*.mrk.json"))], 0)
    model = with_parts(model, dict(zip(LANDMARKS, placed[:, None], strict=True)))
    return with_parts(model, _scala_on(model, anatomy))


def _aligned(shapes: Array, atlas: Atlas) -> Array:
    mean = shapes[0]
    for _ in range(2):
        shapes = np.array([apply(fit_rigid(shape, mean), shape) for shape in shapes])
        mean = shapes.mean(0)
    usual = atlas.probabilities[INNER_EAR]
    target_mm = surface_mm(usual.having(usual.array > 0.275 * 255))
    return apply(align_from_any_pose({1: thin(mean, 0.5)}, {1: target_mm}), shapes)


def _outer_vertices(mesh: Trimesh, lumen: Volume) -> Array:
    behind = [at_points(lumen.padded(1), mesh.vertices + depth * mesh.vertex_normals) for depth in _THINNEST_SEEN_MM]
    outer = np.flatnonzero(~np.any(behind, 0))
    return outer[np.unique(cell_keys(mesh.vertices[outer], _WALL_SPACING_MM), return_index=True)[1]]


def _nearness(points_mm: Array, vertices_mm: Array) -> Array:
    weights = np.exp(cdist(points_mm, vertices_mm, "sqeuclidean") / (-2 * _CARRIED_MM**2))
    return weights / weights.sum(1, keepdims=True)


def _spiral_mm(atlas: Atlas) -> Array:
    radius = np.interp(SPIRAL_DEGREES, _STATION_DEGREES, _STATION_RADII_MM)
    height = np.interp(SPIRAL_DEGREES, _STATION_DEGREES, _STATION_HEIGHTS_MM)
    angle = np.radians(SPIRAL_DEGREES)
    return apply(cochlear_frame(atlas.landmarks_mm), np.c_[radius * np.cos(angle), radius * np.sin(angle), height])


def _ridge_mm(lumen: Volume, stations_mm: Array) -> Array:
    """The line through the deepest voxels that passes near each station."""
    depth = ndimage.distance_transform_edt(lumen.array)
    index = indices_of(lumen.array)
    nearby = KDTree(apply(lumen.index_to_mm, index)).query_ball_point(stations_mm, _SNAP_MM)
    stops = [index[rows][depth[tuple(index[rows].T)].argmax()] for rows in nearby]
    deepest = depth[tuple(stops[1])]  # Without this cap, the way through the vestibule would be cheaper.
    cost = 1 / (depth.clip(max=deepest) + 0.01) ** 2
    route = np.vstack([route_through_array(cost, a, b)[0] for a, b in pairwise(stops)])
    return evenly_spaced(ndimage.gaussian_filter1d(apply(lumen.index_to_mm, route), 3, axis=0, mode="nearest"), 0.25)


def _landmarks_on(model: LabyrinthModel, path: Path) -> Array:
    """A specimen's landmarks, carried onto the mean shape."""
    name = path.name.removesuffix(".mrk.json")
    truth = read_volume(path.with_name(f"{name}-truth.nrrd"))
    to_right = MIRROR if name.endswith("left") else np.eye(4)
    outline_mm = apply(to_right, surface_mm(truth.having(truth.array == INNER_EAR.label)))
    to_atlas = align_from_any_pose({1: thin(outline_mm, 0.3)}, {1: model.mean_mm[WALL]})
    wall_mm = model.fitted(apply(to_atlas, outline_mm))[WALL]
    placed = read_landmarks(path)
    points_mm = apply(to_atlas @ to_right, [placed[landmark] for landmark in LANDMARKS])
    return points_mm + _nearness(points_mm, wall_mm) @ (model.mean_mm[WALL] - wall_mm)


def _scala_on(model: LabyrinthModel, anatomy: Path) -> dict[str, Array]:
    """OpenEar's lines, carried onto the mean shape. Its side is not stated, so both are tried."""
    outline_mm = thin(np.array(read_openear(anatomy)[INNER_EAR.label].vertices), 0.2)
    mean = {1: model.mean_mm[WALL]}
    to_atlas = min(
        (align_from_any_pose({1: apply(flip, outline_mm)}, mean) @ flip for flip in (np.eye(4), MIRROR)),
        key=lambda transform: KDTree(apply(transform, outline_mm)).query(mean[1])[0].mean(),
    )
    parts_mm = model.fitted(apply(to_atlas, outline_mm))
    frame = cochlear_frame({name: parts_mm[name][0] for name in LANDMARKS})
    lines = scala_lines_mm(moved_mesh(read_scala(anatomy), to_atlas), frame)
    return {
        name: line_mm + _nearness(line_mm, parts_mm[WALL]) @ (mean[1] - parts_mm[WALL])
        for name, line_mm in zip((SCALA, LATERAL_WALL), lines, strict=True)
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("anatomy", type=Path, help="the anatomy folder, with labyrinth-ct/ beside it")
    parser.add_argument("file", type=Path)
    arguments = parser.parse_args()
    specimens = arguments.anatomy.resolve().parent / "labyrinth-ct" / "train"
    labyrinth_model(arguments.anatomy, specimens, Atlas.shipped()).save(arguments.file)


if __name__ == "__main__":
    main()
