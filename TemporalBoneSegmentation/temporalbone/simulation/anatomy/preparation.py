"""Prepare the library, and the real cases that go with it, from the source data."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from scipy import ndimage
from scipy.spatial import KDTree
from trimesh import Trimesh

from ...atlas.atlas import Atlas
from ...atlas.finder import find_ears
from ...atlas.landmarks import read_landmarks
from ...atlas.shipped import atlas_folder, places_in
from ...imaging.geometry import MIRROR, Array, Grid, Volume, affine, apply, fit_rigid, thin
from ...imaging.itk import read_volume
from ...imaging.resampling import resample, smooth
from ...structures import CORE_STRUCTURES, FACIAL_NERVE, INNER_EAR, SIGMOID_SINUS, STAPES
from .. import codes, fields
from ..library import FullEar, Library, Variant
from ..phantom import SOFT_TISSUE_HU
from ..tissue import typical_palette
from . import landmarks, linings, sources, surroundings
from .alignment import Surfaces, align, align_from_any_pose, fit_warp, match, moved, surfaces_of
from .frame import ALIGNED_ON, aligned_volumes
from .guides import guides_of
from .sources import moved_mesh, surface_points_mm
from .tissue_map import structure_labels, tissue_map
from .variants import donor_labels, reshaping, variant

_RIM_VOXELS = 4
_NERVE_OVERRUN_MM = 2.0  # OpenEar's nerve is cut where it lies this far from the mean nerve.


@dataclass(frozen=True, eq=False)
class RealEar:
    """Real CT in the atlas frame, with some structures labelled."""

    hu: Volume
    labels: Volume


def prepare(anatomy: Path, head: Path, labyrinth_ct: Path) -> tuple[Library, list[Variant], dict[str, RealEar]]:
    """The library, the variants that give the mean shape, and the real cases.

    `head` is a whole-head CT, which teaches what lies around the cubes. `labyrinth_ct` is a folder of real crops, each
    with its `-truth.nrrd` and `.mrk.json`.
    """
    cubes = {name: _cube(volume) for name, volume in aligned_volumes(anatomy).items()}
    heads = _head_ears(head, cubes)
    ears = {name: _full_ear(name, cube, heads) for name, cube in cubes.items()}
    surfaces = {name: _surfaces(ear) for name, ear in ears.items()}
    mean = _mean_shape([{label: ear[label] for label in ALIGNED_ON} for ear in surfaces.values()])

    donors = {}
    variants = [variant(name, ear, "", {n: ear[n] for n in ALIGNED_ON}) for name, ear in surfaces.items()]
    for n, (name, meshes) in enumerate(_donor_meshes(anatomy, mean).items()):
        donors[name] = donor_labels(meshes)
        shape = {label: surface_points_mm(mesh) for label, mesh in meshes.items()}
        hosts = list(ears) if len(meshes) > 1 else [list(ears)[n % len(ears)]]
        variants += [variant(host, surfaces[host], name, shape) for host in hosts]

    donors["OpenEar"] = _openear(anatomy, mean)
    shape = surfaces_of(donors["OpenEar"], ALIGNED_ON)
    variants += [variant(host, surfaces[host], "OpenEar", shape) for host in ears]

    cases, placed = _labyrinth_cases(labyrinth_ct, mean)
    cases |= {name: RealEar(hu, real_linings(name, hu)) for name, hu in heads.items()}
    named = landmarks.mean_of(placed) | landmarks.mean_of([landmarks.from_shape(ear) for ear in surfaces.values()])
    whole = _mean_shape([{n: points for n, points in ear.items() if n != STAPES.label} for ear in surfaces.values()])
    mean_shapes = [reshaping(name, ear, whole) for name, ear in surfaces.items()]
    return Library(ears, donors, variants, named), mean_shapes, cases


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
    head = read_volume(path)
    ears = {}
    for pose in find_ears(head, Atlas(template, {}, {}, places_in(atlas_folder())), torch.device("cpu")).values():
        ear = head.moved(np.linalg.inv(pose.atlas_to_patient))
        ears[f"head {pose.side}"] = ear.crop(ear.grid.box_around(surroundings.GRID.corners_mm, 4))
    return dict(sorted(ears.items()))


def _full_ear(name: str, cube: Volume, heads: dict[str, Volume]) -> FullEar:
    tissue = cube.having(cube.array & 255)
    around = np.stack([surroundings.warped_around(name, tissue, head, hu) for head, hu in heads.items()])
    around_hu = Volume(around, surroundings.GRID.index_to_mm)
    packed = resample(cube, linings.GRID, "nearest").array
    soft_in_cube = np.isin(packed, (codes.SOFT, codes.CRANIAL))
    channels = [
        linings.linings_of(name, np.where(packed == codes.MEASURED, _is_soft(hu), soft_in_cube)).array
        for hu in resample(around_hu, linings.GRID).array
    ]
    guides = guides_of(name, cube.having(cube.array >> 8), places_in(atlas_folder()))
    return FullEar(cube, around_hu, Volume(np.stack(channels), linings.GRID.index_to_mm), guides)


def _is_soft(hu: Array) -> Array:
    return (hu > SOFT_TISSUE_HU[0]) & (hu < SOFT_TISSUE_HU[1])


def real_linings(name: str, hu: Volume) -> Volume:
    """The sinus, bulb and dura of a real ear that `linings` has guides for."""
    soft = _is_soft(resample(hu, linings.GRID).array)
    labels = linings.linings_of(name, soft)
    return labels.having(labels.array * soft)


def _surfaces(ear: FullEar) -> Surfaces:
    in_cube, around = ear.label_volumes()
    others = [structure.label for structure in CORE_STRUCTURES if structure is not SIGMOID_SINUS]
    return surfaces_of(in_cube, others) | surfaces_of(around, [SIGMOID_SINUS.label])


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
        inner_ear = INNER_EAR.label
        labyrinth = {inner_ear: points.pop(inner_ear)}
        shift_mm = mean[inner_ear].mean(0) - apply(to_atlas, labyrinth[inner_ear]).mean(0)
        transforms = dict.fromkeys(points, align(points, mean)[0])
        transforms[inner_ear] = align(labyrinth, mean, affine(None, shift_mm) @ to_atlas)[0]
    return {label: moved_mesh(mesh, transforms[label]) for label, mesh in meshes.items()}


def _labyrinth_cases(folder: Path, mean: Surfaces) -> tuple[dict[str, RealEar], list[dict[str, Array]]]:
    cases = {}
    placed = []
    for path in sorted(folder.glob("*.mrk.json")):
        name = path.name.removesuffix(".mrk.json")
        hu, truth = (read_volume(folder / f"{name}{end}.nrrd") for end in ("", "-truth"))
        to_right = MIRROR if name.endswith("left") else np.eye(4)
        to_atlas = align_from_any_pose(moved(surfaces_of(truth, [INNER_EAR.label]), to_right), mean) @ to_right
        cases[name] = RealEar(hu.moved(to_atlas), truth.moved(to_atlas))
        placed.append({landmark: apply(to_atlas, point) for landmark, point in read_landmarks(path).items()})
    return cases, placed


def _openear(anatomy: Path, mean: Surfaces) -> Volume:
    """OpenEar's specimen as a right ear in the atlas frame, with its nerve cut to the other sources' length."""
    meshes = sources.read_openear(anatomy)
    points = {label: surface_points_mm(mesh) for label, mesh in meshes.items() if label != FACIAL_NERVE.label}
    fits = [(*align(moved(points, flip), mean), flip) for flip in (np.eye(4), MIRROR)]
    to_atlas, _, flip = min(fits, key=lambda fit: fit[1])
    labels = donor_labels({label: moved_mesh(mesh, to_atlas @ flip) for label, mesh in meshes.items()})
    array = labels.array
    array[ndimage.binary_closing(array == INNER_EAR.label) & (array == 0)] = INNER_EAR.label  # Between the scalae.
    nerve = np.argwhere(array == FACIAL_NERVE.label)
    astray = KDTree(mean[FACIAL_NERVE.label]).query(apply(labels.index_to_mm, nerve))[0] > _NERVE_OVERRUN_MM
    array[tuple(nerve[astray].T)] = 0
    return labels
