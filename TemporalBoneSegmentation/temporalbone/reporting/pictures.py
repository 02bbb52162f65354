"""Slices and a 3D view of a result, drawn without OpenGL or a display."""

import numpy as np
from PIL import Image, ImageDraw, ImageFont
from scipy import ndimage

from ..ear import Ear
from ..imaging.geometry import Array, Grid, affine, apply, rotation
from ..imaging.masks import indices_of, surface_mm
from ..imaging.resampling import inside, resample
from ..structures import BY_NAME, DURA, EAR_CANAL, FACIAL_NERVE

_TILE = 300
_PAPER = (136, 148, 178)
_MARK = (255, 70, 200)
_RECESS_MM = 14
_WINDOW_HU = (-1000, 2400)
# The direction of view, then down and right in the picture, as radiologists hold them.
_PLANES = {
    "axial": np.array([(0, 0, 1), (0, 1, 0), (1, 0, 0)], float).T,
    "coronal": np.array([(0, 1, 0), (0, 0, -1), (1, 0, 0)], float).T,
}


def structure_slices(ear: Ear) -> list[tuple[str, Image.Image]]:
    """A captioned slice through the fullest section of each structure, in each of its planes."""
    slices = []
    for structure, mask in ear.masks.items():
        points = apply(mask.index_to_mm, indices_of(mask.array)[:: mask.array.size // 10**5 + 1])
        for plane in structure.picture_planes:
            layers = np.floor(points @ _PLANES[plane][:, 0] / 0.6)
            levels, counts = np.unique(layers, return_counts=True)
            centre = points[layers == levels[counts.argmax()]].mean(0)
            width = structure.picture_mm
            slices.append((f"{structure.name.capitalize()}, {plane}", _slice(ear, centre, _PLANES[plane], width)))
    return slices


def place_slice(ear: Ear, place_mm: Array, plane: str, width_mm: float) -> Image.Image:
    """With the place ringed."""
    picture = _slice(ear, place_mm, _PLANES[plane], width_mm)
    _ring(picture, 2 * _TILE / width_mm)
    return picture


def path_slices(ear: Ear, entry_mm: Array, target_mm: Array, drill_mm: float) -> list[tuple[str, Image.Image]]:
    """Along the drill's path, and across it where it is nearest to the facial nerve."""
    depth_mm = np.linalg.norm(target_mm - entry_mm)
    inwards = (target_mm - entry_mm) / depth_mm
    down = inwards * inwards[2] - (0, 0, 1)
    down /= np.linalg.norm(down)
    to_the_left = inwards * np.sign(inwards[0])
    backwards = np.cross(to_the_left, down)
    width_mm = 1.3 * depth_mm
    along = _slice(ear, (entry_mm + target_mm) / 2, np.transpose([-down, backwards, to_the_left]), width_mm)
    corner = np.array([depth_mm, drill_mm]) * _TILE / width_mm / 2
    ImageDraw.Draw(along).rectangle([*(_TILE / 2 - corner), *(_TILE / 2 + corner)], outline=_MARK)
    nerve_mm = surface_mm(ear.masks[FACIAL_NERVE]) - entry_mm
    nearest_mm = nerve_mm[np.linalg.norm(np.cross(nerve_mm, inwards), axis=1).argmin()]
    axes = np.transpose([inwards, down, np.cross(down, inwards)])
    across = _slice(
        ear, entry_mm + inwards * (nearest_mm @ inwards), axes, _RECESS_MM, "PA" if inwards[0] > 0 else "AP"
    )
    _ring(across, drill_mm / 2 * _TILE / _RECESS_MM)
    return [("Along the path", along), ("Across it at the facial nerve, as the surgeon looks", across)]


def electrode_picture(ear: Ear, line_mm: Array) -> Image.Image:
    """The densest value through the cochlea's height, in a window for metal, with the line that was found."""
    plane = ear.atlas.places.planes["cochlear"]
    normal, up = (ear.pose.atlas_to_patient[:3, :3] @ axis for axis in (plane.normal, plane.up))
    axes = np.linalg.qr(np.transpose([normal, -up, np.cross(normal, up)]))[0]
    steps = axes * (0.2, _RECESS_MM / _TILE, _RECESS_MM / _TILE)
    shape = (25, _TILE, _TILE)
    grid = Grid(shape, affine(steps, line_mm.mean(0) - steps @ np.subtract(shape, 1) / 2))
    densest = resample(ear.hu, grid).array.max(0)
    picture = Image.fromarray(np.interp(densest, (0, densest.max()), (0, 255)).astype(np.uint8)).convert("RGB")
    ImageDraw.Draw(picture).line(apply(grid.mm_to_index, line_mm)[:, [2, 1]].ravel().tolist(), _MARK, 2)
    return picture


def _ring(picture: Image.Image, radius: float) -> None:
    ImageDraw.Draw(picture).ellipse([_TILE / 2 - radius] * 2 + [_TILE / 2 + radius] * 2, outline=_MARK, width=2)


def _slice(ear: Ear, centre_mm: Array, axes: Array, width_mm: float, sides: str = "RL") -> Image.Image:
    """The scan in a bone window, with each structure tinted and outlined, and a letter for each side."""
    shape = (1, _TILE, _TILE)
    steps = axes * width_mm / _TILE
    grid = Grid(shape, affine(steps, centre_mm - steps @ np.subtract(shape, 1) / 2))
    grey = np.interp(resample(ear.hu, grid).array[0], _WINDOW_HU, (0, 1)) * inside(ear.hu.grid, grid)[0].numpy()
    drawn = np.zeros(shape[1:], np.uint8)
    tint = np.zeros((*shape[1:], 3))
    for structure, mask in ear.masks.items():
        part = mask.crop(mask.grid.box_around(grid.corners_mm, 1))
        if part.array.any():
            section = resample(part, grid, padding="zeros").array[0] > 0.5
            drawn[section] = structure.label
            tint[section] = structure.colour
    edge = ndimage.grey_erosion(drawn, 3) != drawn
    opacity = ((drawn > 0) * np.where(edge, 1.0, 0.25))[..., None]
    colours = np.where(edge[..., None], 0.3 + 0.7 * tint, tint)
    picture = Image.fromarray((255 * (grey[..., None] * (1 - opacity) + colours * opacity)).astype(np.uint8))
    pen = ImageDraw.Draw(picture)
    for letter, x in zip(sides, (6, _TILE - 16), strict=True):
        _write(pen, (x, _TILE // 2 - 8), letter)
    pen.line([(10, _TILE - 10), (10 + round(5 * _TILE / width_mm), _TILE - 10)], "white", 2)
    _write(pen, (10, _TILE - 30), "5 mm")
    return picture


def solid_picture(ear: Ear, pixels: int = 2 * _TILE) -> Image.Image:
    """The structures seen from the side, and a little from behind and above, drawn as a dot for each voxel face."""
    pose = ear.pose.atlas_to_patient
    width_mm = 66
    towards, down = (pose[:3, :3] @ rotation((0, 12, -8)) @ axis for axis in ((1, 0, 0), (0, 0, -1)))
    cells = min(330, int(width_mm / ear.labels.grid.spacing_mm.max()))
    steps = np.transpose([towards, down, np.cross(down, towards)]) * width_mm / cells
    to_view = np.linalg.inv(
        affine(steps, apply(pose, ear.atlas.places.picture_centre_mm) - steps @ np.full(3, cells / 2))
    )
    image = np.full((cells, cells, 3), _PAPER, float)
    nearest = np.full((cells, cells), np.inf, np.float32)
    for structure, mask in ear.masks.items():
        if structure in (EAR_CANAL, DURA):  # They would hide the rest.
            continue
        depths = _depths(apply(to_view, surface_mm(mask)), cells)
        in_front = depths < nearest
        nearest[in_front] = depths[in_front]
        light = _light(depths)[in_front][:, None]
        image[in_front] = 255 * (structure.colour * (0.3 + 0.75 * light) + 0.22 * light**24).clip(0, 1)
    return Image.fromarray(image.astype(np.uint8)).resize((pixels, pixels), Image.Resampling.BICUBIC)


def _depths(points: Array, cells: int) -> Array:
    """How far the nearest point lies behind each cell of the picture. Infinite where there is none."""
    depth, *place = points.T
    depths = np.full((cells, cells), np.inf, np.float32)
    np.minimum.at(depths, tuple(np.clip(place, 0, cells - 1).astype(int)), depth.astype(np.float32))
    return ndimage.grey_opening(depths, 2)  # Closes the pinholes between dots.


def _light(depths: Array) -> Array:
    """The brightness of a surface under a lamp at the upper left."""
    solid = np.isfinite(depths)
    weight = ndimage.gaussian_filter(solid.astype(np.float32), 1.6) + 1e-6
    down, right = np.gradient(ndimage.gaussian_filter(np.where(solid, depths, 0), 1.6) / weight)
    return ((0.85 - 0.45 * down - 0.27 * right) / np.sqrt(1 + down**2 + right**2)).clip(0)


def overview(ear: Ear, title: str) -> Image.Image:
    """The 3D view with a key, beside the slices."""
    sheet = Image.new("RGB", (6 * _TILE, 3 * _TILE), _PAPER)
    sheet.paste(solid_picture(ear, 3 * _TILE))
    pen = ImageDraw.Draw(sheet)
    for n, (caption, picture) in enumerate(structure_slices(ear)[:9]):
        x, y = (3 + n % 3) * _TILE, n // 3 * _TILE
        sheet.paste(picture.crop((0, 0, _TILE - 2, _TILE - 2)), (x + 2, y + 1))
        _write(pen, (x + 10, y + 6), caption)
    _write(pen, (16, 12), title, 26)
    for n, name in enumerate(ear.structures):
        x, y = 16 + n // 2 * 200, 3 * _TILE - 64 + n % 2 * 28
        pen.rectangle((x, y + 3, x + 17, y + 20), tuple(round(255 * c) for c in BY_NAME[name].colour))
        _write(pen, (x + 26, y), name, 20)
    return sheet


def _write(pen: ImageDraw.ImageDraw, place: tuple[int, int], text: str, size: int = 15) -> None:
    pen.text(place, text, "white", ImageFont.load_default(size), stroke_width=1, stroke_fill="black")
