"""Extend a labelled cube with the CT of a real head, warped so that the skull runs on across the cube's faces."""

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from ...imaging.geometry import Array, Grid, Volume, apply
from ...imaging.resampling import resample
from .. import codes, fields
from . import linings
from .alignment import fit_warp
from .tissue_map import closed

GRID = Grid.over((-50, -36, -42), (40, 58, 34), 0.7)


def warped_around(name: str, tissue: Volume, head_name: str, head_hu: Volume) -> Array:
    """The head's values on `GRID`. The two sinus grooves are matched first, and then the surfaces of the bone."""
    code = resample(tissue, GRID, "nearest").array
    known = code != codes.MEASURED
    bone = _with_cells_filled(known & ~np.isin(code, (codes.SOFT, codes.CRANIAL, codes.EAR_CANAL)))
    points, normals = _surface(bone, ndimage.binary_erosion(known, iterations=3))
    chosen = np.unique(np.floor(points / 4), axis=0, return_index=True)[1]
    points = points[chosen]
    normals = normals[chosen]
    head_points, head_normals = _surface(_with_cells_filled(resample(head_hu, GRID).array > 400), True)
    tree = KDTree(np.hstack([head_points, 5 * head_normals]))

    groove = np.vstack([linings.sinus_course_mm(name)[::9], np.zeros(3)])
    groove_shifts = np.vstack([linings.sinus_course_mm(head_name)[::9], np.zeros(3)]) - groove
    anchors = groove
    weights = fit_warp(groove, groove_shifts, 0.1)
    for slack in (8, 4, 2, 1, 1, 0.5, 0.5):
        now = points + fields.shifts_mm(points, anchors, weights)
        gaps, nearest = tree.query(np.hstack([now, 5 * normals]))
        anchors = np.vstack([groove, points])
        slacks = np.r_[np.full(len(groove), 0.1), slack * (1 + (gaps / 3) ** 2)]
        weights = fit_warp(anchors, np.vstack([groove_shifts, head_points[nearest] - points]), slacks)
    lattice = fields.lattice_mm(GRID, 2.5)
    in_head = lattice + fields.shifts_mm(lattice, anchors, weights)
    index = fields.spread_points(in_head, GRID.shape, head_hu.grid.mm_to_index)
    return ndimage.map_coordinates(head_hu.array, index.numpy(), order=3, mode="nearest").astype(np.int16)


def _with_cells_filled(bone: Array) -> Array:
    return closed(bone, 2.0, GRID.spacing_mm[0])


def _surface(bone: Array, valid: Array | bool) -> tuple[Array, Array]:
    edge = bone & ~ndimage.binary_erosion(bone, border_value=1) & valid
    slopes = np.gradient(ndimage.gaussian_filter(bone.astype(np.float32), 2))
    normals = np.transpose([slope[edge] for slope in slopes[::-1]])
    return apply(GRID.index_to_mm, np.argwhere(edge)), normals / (np.linalg.norm(normals, axis=1, keepdims=True) + 1e-6)
