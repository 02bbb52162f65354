"""Slices and a 3D view of a result, drawn without OpenGL or a display."""

import numpy as np
from PIL import Image, ImageDraw, ImageFont
from scipy import ndimage

from ..geometry import Array, Grid, Volume, affine, apply, rotation
from ..resampling import inside, resample
from ..scans.reduction import part_for, value_range
from ..structures import CAROTID, SINUS, STRUCTURES
from .ear import Ear

_COLOURS = np.array([(0, 0, 0), *(structure.colour for structure in STRUCTURES)])
_TILE = 330
_PAPER = (24, 26, 32)
# The direction of view, then down and right in the picture, as radiologists hold them.
AXIAL = np.array([(0, 0, 1), (0, 1, 0), (1, 0, 0)], float).T
CORONAL = np.array([(0, 1, 0), (0, 0, -1), (1, 0, 0)], float).T


def _view(centre_mm: Array, axes: Array, width_mm: float, pixels: int, depth: int = 1) -> Grid:
    shape, steps = (depth, pixels, pixels), axes * width_mm / pixels
    return Grid(shape, affine(steps, centre_mm - steps @ np.subtract(shape, 1) / 2))


def slice_picture(
    scan: Volume, labels: Volume, centre_mm: Array, axes: Array, width_mm: float, pixels: int = _TILE
) -> Image.Image:
    """The scan in a bone window, with each structure tinted and outlined."""
    grid, (low, high) = _view(centre_mm, axes, width_mm, pixels), value_range(scan)
    part = part_for(scan, grid, low)
    values = resample(part, grid).array[0] if part else np.zeros((pixels, pixels))
    grey = np.clip((values - low) / (high - low), 0, 1) * inside(scan.grid, grid)[0].numpy()
    drawn = _labels_on(labels, grid)[0]
    edge = ndimage.grey_erosion(drawn, 3) != drawn
    opacity = ((drawn > 0) * np.where(edge, 1.0, 0.25))[..., None]
    return Image.fromarray(np.uint8(255 * (grey[..., None] * (1 - opacity) + _COLOURS[drawn] * opacity)))


def _labels_on(labels: Volume, grid: Grid) -> Array:
    """Labels with smooth outlines, on a grid that may be finer than their own."""
    drawn = np.zeros(grid.shape, np.uint8)
    for label, box in enumerate(ndimage.find_objects(labels.array), 1):
        if box:
            part = labels.crop(box)
            target = grid.box_around(part.grid.corners_mm)
            if drawn[target].size:
                mask = resample(part.having(part.array == label), grid.crop(target), padding="zeros").array
                drawn[target][mask > 0.5] = label
    return drawn


def solid_picture(ear: Ear, pixels: int = 2 * _TILE) -> Image.Image:
    """The structures seen from the side, and a little from behind and above."""
    pose, cells = ear.pose.atlas_to_patient, 300
    towards, down = (pose[:3, :3] @ rotation((0, 12, -8)) @ axis for axis in ((1, 0, 0), (0, 0, -1)))
    axes = np.transpose([towards, down, np.cross(down, towards)])
    drawn = _labels_on(ear.labels, _view(apply(pose, (-2, 8, -5)), axes, 64, cells, cells))
    solid, depth = drawn.any(0), (drawn > 0).argmax(0)
    hit = (depth, *np.indices(depth.shape))
    slopes = np.array([slope[hit] for slope in np.gradient(ndimage.gaussian_filter(drawn > 0, 1.5, output=np.float32))])
    light = np.tensordot((0.85, 0.45, 0.27), slopes / (np.linalg.norm(slopes, axis=0) + 1e-9), 1).clip(0)
    shaded = (_COLOURS[drawn[hit]] * (0.3 + 0.75 * light[..., None]) + 0.25 * light[..., None] ** 24).clip(0, 1)
    picture = Image.fromarray(np.uint8(np.where(solid[..., None], 255 * shaded, _PAPER)))
    return picture.resize((pixels, pixels), Image.Resampling.LANCZOS)


def overview(scan: Volume, ear: Ear, title: str) -> Image.Image:
    """The 3D view, beside six slices that between them cut every structure."""
    marks, pose = ear.landmarks_lps_mm, ear.pose.atlas_to_patient
    carotid, sinus = (
        _centre_mm(ear, s.label, apply(pose, usual)) for s, usual in ((CAROTID, (10, -8, -7)), (SINUS, (-10, 22, -5)))
    )
    slices = (
        ("Axial, ossicles", marks["top of malleus head"] + pose[:3, :3] @ (6, 5, -1.5), AXIAL, 32),
        ("Axial, stapes", marks["stapes footplate"], AXIAL, 24),
        ("Coronal, oval window", marks["oval window"], CORONAL, 32),
        ("Coronal, mastoid nerve", marks["stylomastoid foramen"] + pose[:3, :3] @ (0, -0.8, 6), CORONAL, 32),
        ("Axial, carotid", carotid, AXIAL, 44),
        ("Axial, sinus", sinus, AXIAL, 52),
    )
    sheet = Image.new("RGB", (5 * _TILE, 2 * _TILE), _PAPER)
    sheet.paste(solid_picture(ear))
    pen, font = ImageDraw.Draw(sheet), ImageFont.load_default(15)
    for n, (name, centre, axes, width_mm) in enumerate(slices):
        x, y = (2 + n % 3) * _TILE, n // 3 * _TILE
        sheet.paste(slice_picture(scan, ear.labels, centre, axes, width_mm, _TILE - 3), (x + 3, y + 1))
        pen.text((x + 10, y + 6), name, "white", font, stroke_width=2, stroke_fill="black")
    pen.text((12, 8), title, "white", ImageFont.load_default(20))
    for n, structure in enumerate(STRUCTURES):
        x, y = 12 + n // 2 * 150, 2 * _TILE - 50 + n % 2 * 22
        pen.rectangle((x, y + 2, x + 13, y + 15), tuple(round(255 * c) for c in structure.colour))
        pen.text((x + 20, y), structure.name, "white", font)
    return sheet


def _centre_mm(ear: Ear, label: int, otherwise_mm: Array) -> Array:
    index = np.argwhere(ear.labels.array == label)
    return apply(ear.labels.index_to_mm, np.median(index, 0)) if len(index) else otherwise_mm
