"""Prepare the library, and the real cases that go with it, from the source data."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import SimpleITK as sitk
import torch
from scipy import ndimage
from trimesh import Trimesh

from ...atlas.atlas import Atlas
from ...atlas.finder import find_ears
from ...atlas.landmarks import read_landmarks
from ...atlas.shipped import atlas_folder, places_in
from ...imaging.geometry import MIRROR, Array, Grid, Volume, affine, apply, fit_rigid, thin
from ...imaging.itk import from_itk
from ...imaging.resampling import resample, smooth
from ...structures import CORE_STRUCTURES, INNER_EAR, SIGMOID_SINUS, STAPES
from .. import codes, fields
from ..library import FullEar, Library, Variant
from ..tissue import typical_palette
from . import landmarks, sinus, sources, surroundings
from .alignment import Surfaces, align, align_from_any_pose, fit_warp, match, moved, surfaces_of
from .frame import ALIGNED_ON, aligned_volumes
from .sources import moved_mesh, surface_points_mm
from .tissue_map import structure_labels, tissue_map
from .variants import donor_labels, reshaping, variant

_RIM_VOXELS = 4


@dataclass(frozen=True)
class Sources:
    anatomy: Path
    head: Path
    """A whole-head CT, which teaches what lies around the cubes."""
    labyrinth_ct: Path
    """Real crops with `-truth.nrrd` and `.mrk.json` beside them."""


@dataclass(frozen=True, eq=False)
class RealEar:
    """Real CT in the atlas frame, with one structure labelled."""

    hu: Volume
    labels: Volume


def prepare(data: Sources) -> tuple[Library, list[Variant], dict[str, RealEar]]:
    """The library, the variants that give the mean shape, and the real cases."""
    cubes = {name: _cube(volume) for name, volume in aligned_volumes(data.anatomy).items()}
    heads = _head_ears(data.head, cubes)
    ears = {name: _full_ear(name, cube, heads) for name, cube in cubes.items()}
    surfaces = {name: _surfaces(ear) for name, ear in ears.items()}
    mean = _mean_shape([{label: ear[label] for label in ALIGNED_ON} for ear in surfaces.values()])

    donors = {}
    variants = [variant(name, ear, "", {n: ear[n] for n in ALIGNED_ON}) for name, ear in surfaces.items()]
    for n, (name, meshes) in enumerate(_donor_meshes(data.anatomy, mean).items()):
        donors[name] = donor_labels(meshes)
        shape = {label: surface_points_mm(mesh) for label, mesh in meshes.items()}
        hosts = list(ears) if len(meshes) > 1 else [list(ears)[n % len(ears)]]
        variants += [variant(host, surfaces[host], name, shape) for host in hosts]

    cases, placed = _labyrinth_cases(data.labyrinth_ct, mean)
    cases |= {name: _head_case(name, hu) for name, hu in heads.items()}
    named = landmarks.mean_of(placed) | landmarks.mean_of([landmarks.from_shape(ear) for ear in surfaces.values()])
    whole = _mean_shape([{n: points for n, points in ear.items() if n != STAPES.label} for ear in surfaces.values()])
    return (
        Library(ears, donors, variants, named),
        [reshaping(name, ear, whole) for name, ear in surfaces.items()],
        cases,
    )


def _cube(source: Volume) -> Volume:
    labels = structure_labels(source)
    packed = tissue_map(source, labels).array + 256 * labels.array.astype(np.uint16)
    inner = source.having(packed).crop((slice(_RIM_VOXELS - 1, 1 - _RIM_VOXELS),) * 3)
    return inner.having(np.pad(inner.array[1:-1, 1:-1, 1:-1], 1, constant_values=codes.MEASURED))


def _head_ears(path: Path, cubes: dict[str, Volume]) -> dict[str, Volume]:
    """Each ear of the head in the atlas frame, found with the mean of the bare cubes."""
    grid = Grid.over(np.full(3, -24), np.full(3, 24), 0.5)
    palette = typical_palette()
    packed = {cube: torch.from_numpy(cube.array.astype(np.int16)) for cube in cubes.values()}
    images = [cube.having(palette.paint(both & 255, both >> 8).numpy()) for cube, both in packed.items()]
    template = Volume(np.mean([resample(smooth(image, 0.25), grid).array for image in images], 0), grid.index_to_mm)
    head = from_itk(sitk.ReadImage(str(path)))
    ears = {}
    for pose in find_ears(head, Atlas(template, {}, {}, places_in(atlas_folder())), torch.device("cpu")).values():
        ear = head.moved(np.linalg.inv(pose.atlas_to_patient))
        ears[f"head {pose.side}"] = ear.crop(ear.grid.box_around(surroundings.GRID.corners_mm, 4))
    return dict(sorted(ears.items()))


def _full_ear(name: str, cube: Volume, heads: dict[str, Volume]) -> FullEar:
    tissue = cube.having(cube.array & 255)
    around = np.stack([surroundings.warped_around(name, tissue, head, hu) for head, hu in heads.items()])
    bone, known = surroundings.cube_bone(tissue)
    outside = surroundings.head_bone(Volume(around.mean(0), surroundings.GRID.index_to_mm))
    course = sinus.seated(sinus.course_mm(name), outside.having(np.where(known, bone, outside.array)))
    return FullEar(cube, sinus.tube(course), outside.having(around))


def _surfaces(ear: FullEar) -> Surfaces:
    in_cube = surfaces_of(
        ear.cube.having(ear.cube.array >> 8), [s.label for s in CORE_STRUCTURES if s is not SIGMOID_SINUS]
    )
    return in_cube | surfaces_of(ear.sinus.having((ear.sinus.array < 0).astype(np.uint8)), [SIGMOID_SINUS.label])


def _mean_shape(ears: list[Surfaces]) -> Surfaces:
    matches = [match(ears[1], ear) for ear in ears]
    anchors = matches[0][0]
    weights = fit_warp(anchors, np.mean([shifts for _, shifts in matches], 0), 0.03)
    return {label: points + fields.shifts_mm(points, anchors, weights) for label, points in ears[1].items()}


def _donor_meshes(anatomy: Path, mean: Surfaces) -> dict[str, dict[int, Trimesh]]:
    donors = {}
    for name in sorted(path.name for path in (anatomy / "meshes").iterdir()):
        meshes = sources.read_meshes(anatomy, name)
        del meshes[STAPES.label]  # Too coarse to have an arch; the full ear lends its own.
        donors[name] = _aligned(meshes, mean)
    labyrinths = sources.read_labyrinths(anatomy)
    label = INNER_EAR.label
    first = apply(align_from_any_pose({label: thin(labyrinths[0].vertices, 0.5)}, mean), labyrinths[0].vertices)
    for n, mesh in enumerate(labyrinths):
        to_atlas, _ = align({label: mesh.vertices}, mean, fit_rigid(mesh.vertices, first))
        donors[f"labyrinth {n}"] = {label: moved_mesh(mesh, to_atlas)}
    return donors


def _aligned(meshes: dict[int, Trimesh], mean: Surfaces) -> dict[int, Trimesh]:
    points = {label: surface_points_mm(mesh) for label, mesh in meshes.items()}
    to_atlas, gap_mm = align(points, mean)
    transforms = dict.fromkeys(meshes, to_atlas)
    if gap_mm > 0.8:  # The labyrinth of one source ear lies 4 mm from where its nerve and ossicles need it.
        labyrinth = {INNER_EAR.label: points.pop(INNER_EAR.label)}
        start = (
            affine(None, mean[INNER_EAR.label].mean(0) - apply(to_atlas, labyrinth[INNER_EAR.label]).mean(0)) @ to_atlas
        )
        transforms = dict.fromkeys(points, align(points, mean)[0]) | {INNER_EAR.label: align(labyrinth, mean, start)[0]}
    return {label: moved_mesh(mesh, transforms[label]) for label, mesh in meshes.items()}


def _labyrinth_cases(folder: Path, mean: Surfaces) -> tuple[dict[str, RealEar], list[dict[str, Array]]]:
    cases = {}
    placed = []
    for path in sorted(folder.glob("*.mrk.json")):
        name = path.name.removesuffix(".mrk.json")
        hu, truth = (from_itk(sitk.ReadImage(str(folder / f"{name}{end}.nrrd"))) for end in ("", "-truth"))
        to_right = MIRROR if name.endswith("left") else np.eye(4)
        to_atlas = align_from_any_pose(moved(surfaces_of(truth, [INNER_EAR.label]), to_right), mean) @ to_right
        cases[name] = RealEar(hu.moved(to_atlas), truth.moved(to_atlas))
        placed.append({landmark: apply(to_atlas, point) for landmark, point in read_landmarks(path).items()})
    return cases, placed


def _head_case(name: str, head_hu: Volume) -> RealEar:
    bone = surroundings.head_bone(head_hu)
    tube = sinus.tube(sinus.seated(sinus.course_mm(name), bone))
    grid = Grid.over(tube.grid.corners_mm.min(0), tube.grid.corners_mm.max(0), 0.5)
    hu = resample(head_hu, grid).array
    inside = ndimage.binary_opening((resample(tube, grid).array < 0) & (hu > -150) & (hu < 450), iterations=2)
    return RealEar(head_hu, Volume(inside.astype(np.uint8) * np.uint8(SIGMOID_SINUS.label), grid.index_to_mm))
