"""What closes the middle ear and holds the ossicles. A CT shows little of either, so both are put in by rule."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from ...imaging.geometry import Array, Grid, Point, Volume
from ...imaging.masks import nearest_pair_mm
from ...structures import INCUS, MALLEUS, STAPES, Structure
from .fields import grown, largest_piece, on

# Model-labelled in the atlas frame, in which x runs from the skin to the midline.
_RIM_MM = (-13.5, -12.0)  # This span lies just outside the drum's ring, where bone is all round the ear canal.
_WIDEST_SKIN_MM = 2.5
_INTO_THE_BONE_MM = 0.05
_LONGEST_LIGAMENT_MM = 6.0  # A longer one is left out.


@dataclass(frozen=True, kw_only=True)
class Ligament:
    name: str
    ossicle: Structure
    direction: Point
    spread_deg: float = 40
    """It ends on the nearest bone within this angle of its direction."""
    from_the_middle: bool = False
    """Otherwise it leaves the ossicle where that reaches furthest in its direction."""


LIGAMENTS = (
    Ligament(name="superior ligament of the malleus", ossicle=MALLEUS, direction=(0, 0, 1)),
    Ligament(name="anterior ligament of the malleus", ossicle=MALLEUS, direction=(0, -1, -0.4), from_the_middle=True),
    Ligament(name="posterior ligament of the incus", ossicle=INCUS, direction=(-0.3, 1, 0.3)),
    Ligament(name="superior ligament of the incus", ossicle=INCUS, direction=(0, 0, 1)),
    Ligament(name="annular ligament of the stapes", ossicle=STAPES, direction=(0.8, 0.4, 0.4), spread_deg=180),
)
_JOINTS = {"incudomalleolar joint": (MALLEUS, INCUS), "incudostapedial joint": (INCUS, STAPES)}
_WIDEST_JOINT_MM = 1.0  # A wider joint gets no strut, so a chain that is broken stays broken.


def ear_canal_wall(ear_canal: Volume, grid: Grid, thinnest_mm: float) -> Array:
    """A sleeve outside the drum. The wall towards the mastoid cells is often too thin for a scan."""
    along_mm = grid.crop((slice(1), slice(1), slice(None))).points_mm()[..., 0].astype(np.float32)
    sleeve = np.minimum(grown(ear_canal, grid, thinnest_mm), -on(grid, ear_canal))
    return np.asarray(np.minimum(sleeve, _RIM_MM[1] - along_mm))


def eardrum(ear_canal: Volume, bone: Volume, tissue: Volume, thinnest_mm: float) -> Volume:
    """A cap on the ear canal's inner end, with a rim that reaches the bone across the gap that the skin leaves."""
    margin = int(_WIDEST_SKIN_MM / bone.grid.spacing_mm[0])
    grid = bone.grid.crop(bone.grid.box_around(ear_canal.grid.corners_mm, margin))
    along_mm = grid.points_mm()[..., 0].astype(np.float32)
    cap = np.minimum(grown(ear_canal, grid, thinnest_mm), along_mm - _RIM_MM[0])
    rim = np.minimum(grown(ear_canal, grid, _WIDEST_SKIN_MM), np.minimum(along_mm - _RIM_MM[0], _RIM_MM[1] - along_mm))
    rim = np.minimum(rim, on(grid, tissue))
    free = -on(grid, ear_canal, bone)
    return Volume(largest_piece(np.minimum(np.maximum(cap, rim), free + _INTO_THE_BONE_MM)), grid.index_to_mm)


def struts_mm(
    ossicles_mm: Mapping[Structure, Array], bone_mm: Array, drum_mm: Array | None
) -> Iterator[tuple[str, Array]]:
    """Each strut's name and its two ends. All that is given are points on surfaces."""
    for ligament in LIGAMENTS:
        if ligament.ossicle in ossicles_mm:
            ends_mm = _ends_mm(ligament, ossicles_mm[ligament.ossicle], bone_mm)
            if ends_mm is not None:
                yield ligament.name, ends_mm
    for name, (one, other) in _JOINTS.items():
        if one in ossicles_mm and other in ossicles_mm:
            ends_mm = nearest_pair_mm(ossicles_mm[one], ossicles_mm[other])
            if np.linalg.norm(ends_mm[1] - ends_mm[0]) < _WIDEST_JOINT_MM:
                yield name, ends_mm
    if MALLEUS in ossicles_mm and drum_mm is not None:
        malleus_mm = ossicles_mm[MALLEUS]
        ends_mm = nearest_pair_mm(malleus_mm[[malleus_mm[:, 2].argmin()]], drum_mm)
        if np.linalg.norm(ends_mm[1] - ends_mm[0]) < _WIDEST_SKIN_MM:
            yield "handle of the malleus to the eardrum", ends_mm


def _ends_mm(ligament: Ligament, ossicle_mm: Array, bone_mm: Array) -> Array | None:
    direction = np.divide(ligament.direction, np.linalg.norm(ligament.direction))
    if ligament.from_the_middle:
        start_mm = ossicle_mm[np.linalg.norm(ossicle_mm - ossicle_mm.mean(0) - direction / 2, axis=1).argmin()]
    else:
        start_mm = ossicle_mm[(ossicle_mm @ direction).argmax()]
    lengths_mm = np.linalg.norm(bone_mm - start_mm, axis=1)
    lengths_mm[(bone_mm - start_mm) @ direction < np.cos(np.radians(ligament.spread_deg)) * lengths_mm] = np.inf
    return np.array([start_mm, bone_mm[lengths_mm.argmin()]]) if lengths_mm.min() < _LONGEST_LIGAMENT_MM else None
