"""Closed surfaces of the structures and the bone, which keep their volumes and do not overlap."""

from dataclasses import dataclass

import numpy as np
import trimesh
from vtkmodules.util import numpy_support
from vtkmodules.vtkFiltersCore import vtkFlyingEdges3D

from ..anatomy.ear import Ear
from ..imaging.geometry import Array, Volume, apply
from ..imaging.resampling import smooth
from ..imaging.runs import Runs
from ..imaging.surfaces import vtk_image
from ..structures import BONE_COLOUR
from .bone import SPACING_MM, bone_field, region_grid
from .names import BONE_NAME, own_stems

_OFF_ZERO = 0.02  # No voxel is left on the surface itself, where triangles would shrink to points.


@dataclass(frozen=True, eq=False)
class Part:
    name: str
    stem: str
    """The name as one word, which is safe for a file and is no other part's."""
    colour: tuple[float, ...]
    mesh: trimesh.Trimesh
    """It lies in patient space (LPS mm), and faces outwards."""


def parts_of(ear: Ear, scale: float = 1.0) -> list[Part]:
    """The bone first, then each structure that is drawn, and then the user's own segments."""
    bone = bone_field(ear, region_grid(ear, SPACING_MM))
    parts = [Part(BONE_NAME, BONE_NAME, BONE_COLOUR, surface(bone))] if (bone.array > 0).any() else []
    fields = structure_fields(ear.labels)
    parts += [Part(each.name, each.id, each.colour, surface(fields[each.label])) for each in ear.masks]
    for segment, stem in own_stems(ear).items():
        (field,) = structure_fields(segment.mask.having(segment.mask.array.view(np.uint8))).values()
        parts.append(Part(segment.name, stem, segment.colour, surface(field)))
    for part in parts:
        part.mesh.apply_scale(scale)
    return parts


def structure_fields(labels: Volume) -> dict[int, Volume]:
    """For each label, a smooth field that is positive at exactly its voxels, so that no thin part is lost."""
    labels = labels.padded(4)
    counts = np.bincount(labels.array[labels.array > 0])
    room = np.full(labels.array.shape, np.inf, np.float32)
    fields = {}
    boxes = Runs.of(labels.array).boxes()
    for label in sorted(boxes, key=counts.__getitem__):  # The smallest has first choice of the space.
        box = tuple(slice(part.start - 4, part.stop + 4) for part in boxes[label])
        mask = labels.crop(box).having(labels.array[box] == label)
        fields[label] = field = _true_to_volume(mask, room[box])
        # Two fields that never add up to more than 0 cannot both be positive, even between the voxels.
        room[box] = np.minimum(room[box], -field.array * np.where(field.array > 0, 1.2, 0.8))
    return fields


def _true_to_volume(mask: Volume, room: Array) -> Volume:
    blurred = smooth(mask, 0.9 * mask.grid.spacing_mm).array
    wanted = mask.array.sum() * mask.grid.voxel_mm3
    low, high = 0.0, 0.6
    for _ in range(10):
        level = (low + high) / 2
        values = np.where(mask.array, np.maximum(blurred - level, _OFF_ZERO), np.minimum(blurred - level, -_OFF_ZERO))
        field = mask.having(np.minimum(values, room))
        error = surface(field).volume / wanted - 1
        if abs(error) < 0.01:
            break
        low, high = (level, high) if error > 0 else (low, level)
    return field


def surface(field: Volume) -> trimesh.Trimesh:
    """The closed surface around a field's positive voxels."""
    values = np.where(field.array > 0, np.maximum(field.array, _OFF_ZERO / 2), np.minimum(field.array, -_OFF_ZERO / 2))
    values = np.pad(values.astype(np.float32), 1, constant_values=-1)
    contour = vtkFlyingEdges3D()
    contour.SetInputData(vtk_image(values))
    contour.SetValue(0, 0.0)
    contour.ComputeNormalsOff()
    contour.Update()
    indices = numpy_support.vtk_to_numpy(contour.GetOutput().GetPoints().GetData())[:, ::-1] - 1
    faces = numpy_support.vtk_to_numpy(contour.GetOutput().GetPolys().GetConnectivityArray()).reshape(-1, 3).copy()
    mesh = trimesh.Trimesh(apply(field.index_to_mm, indices), faces, process=False)
    if mesh.volume < 0:
        mesh.invert()
    return mesh
