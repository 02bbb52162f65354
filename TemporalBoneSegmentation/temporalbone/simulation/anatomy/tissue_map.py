"""Sort the voxels of a source volume, in which air, marrow and soft tissue share one label, into tissues."""

import numpy as np
import SimpleITK as sitk
from scipy import ndimage
from skimage.measure import block_reduce
from trimesh import Trimesh

from ...imaging.geometry import Array, Volume, apply
from ...imaging.masks import largest_piece_of, pieces_of
from ...structures import (
    CAROTID,
    CORE_STRUCTURES,
    EAR_CANAL,
    FACIAL_NERVE,
    INNER_EAR,
    INTERNAL_AUDITORY_CANAL,
    OSSICLES,
)
from .. import codes
from . import sources

_CHORDA_FROM_NERVE_MM = 4.2


def distance_mm(mask: Array, spacing_mm: float) -> Array:
    """The distance from each voxel to the nearest one of the mask."""
    image = sitk.GetImageFromArray(mask.astype(np.uint8))
    return sitk.GetArrayFromImage(sitk.SignedMaurerDistanceMap(image, squaredDistance=False)).clip(0) * spacing_mm


def closed(mask: Array, radius_mm: float, spacing_mm: float) -> Array:
    """The mask with its narrow gaps and its holes filled. It is worked out at half size, which is ample."""
    rim = int(radius_mm / spacing_mm / 2) + 2
    half = np.pad(block_reduce(mask, 2, np.max), rim)
    grown = ndimage.binary_fill_holes(distance_mm(half, 2 * spacing_mm) <= radius_mm)
    half = distance_mm(~grown, 2 * spacing_mm)[rim:-rim, rim:-rim, rim:-rim] > radius_mm + spacing_mm
    return mask | half.repeat(2, 0).repeat(2, 1).repeat(2, 2)[tuple(map(slice, mask.shape))]


def mend_nerve(source: Volume, nerve: Trimesh) -> Volume:
    """Where the nerve's label covers the ear canal and chorda too, take the nerve from its mesh."""
    array = source.array.copy()
    marked = array == sources.SOURCE_NERVE
    to_nerve = distance_mm(sources.filled(nerve, source.grid), source.grid.spacing_mm[0])
    near = to_nerve < 0.6
    canal = largest_piece_of(ndimage.binary_opening(marked & ~near, iterations=2))
    rest = marked & ~near & (distance_mm(canal, source.grid.spacing_mm[0]) > 0.6)
    array[marked & ~near] = 0
    array[canal] = sources.EAR_CANAL
    pieces, _ = pieces_of(rest & (to_nerve < _CHORDA_FROM_NERVE_MM))
    heights = [box[0].stop - box[0].start for box in ndimage.find_objects(pieces)]
    array[pieces == np.argmax(heights) + 1] = sources.CHORDA
    return source.having(array)


def structure_labels(source: Volume) -> Volume:
    """The product's labels, less the stray voxels of the large structures."""
    labels = sources.TO_LABEL[source.array]
    for structure in (FACIAL_NERVE, CAROTID, INTERNAL_AUDITORY_CANAL, EAR_CANAL):
        mask = labels == structure.label
        if not mask.any():
            continue
        box = ndimage.find_objects(mask.astype(np.uint8))[0]
        part = labels[box]
        part[mask[box] & ~largest_piece_of(mask[box])] = 0
        if structure is INTERNAL_AUDITORY_CANAL:  # It is the union of four source labels, with pinholes between them.
            part[ndimage.binary_closing(part == structure.label) & (part == 0)] = structure.label
    return source.having(labels)


def tissue_map(source: Volume, labels: Volume) -> Volume:
    """The tissue that would fill each voxel if the structures were taken out. Both volumes are in the atlas frame."""
    raw = source.array
    label = labels.array
    spacing = float(source.grid.spacing_mm[0])
    ossicles = np.isin(label, [s.label for s in OSSICLES])
    walled = np.isin(label, [s.label for s in CORE_STRUCTURES]) & ~ossicles
    bone = raw == sources.BONE
    dura = raw == sources.DURA
    free = (raw == 0) & (label == 0)
    hard = bone | (label > 0) | (raw == sources.EAR_CANAL)
    to_ossicles = distance_mm(ossicles, spacing)

    tissue = np.full(raw.shape, codes.SOFT, np.uint8)
    # The dura bounds the cells where a wall is too thin to have been labelled.
    envelope = closed(hard, 2.2, spacing) | (closed(hard | dura, 4.0, spacing) & (to_ossicles < 9))
    tissue[envelope & free] = codes.MASTOID
    cells = np.argwhere(tissue == codes.MASTOID)
    x, y, z = apply(source.index_to_mm, cells).T
    # The border wavers, so that the network cannot take a flat one for a landmark.
    tissue[tuple(cells[x > 2 + 1.5 * np.sin(0.7 * y + 0.3 * z) + 1.5 * np.sin(0.6 * z)].T)] = codes.APEX
    tissue[ossicles | (free & (to_ossicles < 4.5) & (envelope | (to_ossicles < 3)))] = codes.CAVITY

    to_walled = distance_mm(walled, spacing)
    to_bone = distance_mm(bone, spacing)
    tissue[free & (to_walled + to_bone < 0.65) & (to_ossicles > 0.8)] = codes.GAP
    tissue[free & (distance_mm(dura, spacing) < 0.45)] = codes.SOFT
    tissue[dura] = codes.CRANIAL
    tissue[raw == sources.EAR_CANAL] = codes.EAR_CANAL

    labyrinth = label == INNER_EAR.label
    depth = np.minimum(distance_mm(labyrinth, spacing) / codes.BONE_STEP_MM, codes.BONE_STEPS - 1).astype(np.uint8)
    solid = bone | labyrinth | np.isin(raw, (sources.MANDIBLE, sources.CHORDA, sources.AQUEDUCT))
    tissue[solid] = codes.BONE + depth[solid]
    box = ndimage.find_objects(ndimage.binary_dilation(label == FACIAL_NERVE.label, iterations=3).astype(np.uint8))[0]
    unknown = (label[box] == FACIAL_NERVE.label) | (tissue[box] == codes.GAP)
    nearest = ndimage.distance_transform_edt(unknown, return_distances=False, return_indices=True)
    tissue[box] = np.where(label[box] == FACIAL_NERVE.label, tissue[box][tuple(nearest)], tissue[box])
    tissue[np.isin(label, (INTERNAL_AUDITORY_CANAL.label, CAROTID.label))] = codes.SOFT
    return source.having(tissue)
