"""What the print is made of, as fields in the atlas frame: the structures, the bone around them, the eardrum."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...anatomy.ear import Ear
from ...imaging.geometry import Array, Grid, Volume
from ...imaging.masks import voxels_mm
from ...imaging.own_segment import OwnSegment
from ...structures import DURA, EAR_CANAL, INCUS, JUGULAR_BULB, MALLEUS, OSSICLES, SIGMOID_SINUS, Structure
from .block import SPACING_MM, Block
from .fields import OUTSIDE_MM, around, grown, largest_piece, on, thickened
from .middle_ear import ear_canal_wall, eardrum
from .openings import DRAIN_MM, closed_cells, drains_of

OSSICLE_GAP_MM = 0.3
_FUSING_MM = 0.04  # The bone reaches this far into a structure, so that no slicing program finds a gap between them.
_LARGEST_FINE_BOX_MM3 = 8000  # A part whose box is smaller gets a grid of half the spacing.
_WIDEST_GAP_MM = 0.7  # Blur leaves up to this gap between an outline and the bone, or the dura and a vein.
_ROUND_WINDOW_MM = 1.3  # No bone is added within this distance of the round window.
_VEINS = (SIGMOID_SINUS, JUGULAR_BULB)
_IN_A_GROOVE = (DURA, *_VEINS)


@dataclass(frozen=True, eq=False)
class Body:
    field: Volume
    drains: int


@dataclass(frozen=True, eq=False)
class Materials:
    block: Block
    thinnest_mm: float
    """The thinnest wall that can be printed, in the ear's own mm, before the scale."""
    scale: float
    masks: dict[Structure | OwnSegment, Volume]
    parts: dict[Structure | OwnSegment, Volume]
    """The field of each mask but the ear canal, which is air."""
    bone: Volume
    """It still fills the places of the parts that it holds."""
    drum: Volume | None

    @staticmethod
    def of(ear: Ear, thinnest_mm: float, scale: float) -> "Materials":
        block = Block.of(ear)
        to_atlas = ear.scan.patient_to_atlas
        drawn: list[tuple[Structure | OwnSegment, Volume]] = [*ear.masks.items()]
        drawn += [(each, each.mask) for each in ear.own_segments]
        masks = {each: mask.moved(to_atlas) for each, mask in drawn}
        parts = {each: part_of(mask, block.grid, thinnest_mm) for each, mask in masks.items()}
        parts = {each: field for each, field in parts.items() if (field.array > 0).any()}
        ear_canal = parts.pop(EAR_CANAL, None)
        if DURA in parts:
            parts[DURA] = _against_the_veins(parts[DURA], [parts[each] for each in _VEINS if each in parts])
        bone = _bone(block, parts, ear_canal, thinnest_mm, ear.atlas.landmarks_mm["round window"])
        drum = eardrum(ear_canal, bone, block.hu.having(block.tissue()), thinnest_mm) if ear_canal else None
        return Materials(block, thinnest_mm, scale, masks, parts, bone, drum if drum and drum.array.max() > 0 else None)

    @property
    def grid(self) -> Grid:
        return self.block.grid

    def bone_between_the_parts(self, drained: bool) -> Body:
        others = on(self.grid, *self.parts.values())
        return self.finished(largest_piece(np.minimum(self.bone.array, _FUSING_MM - others)), others, drained)

    @cached_property
    def _spared(self) -> Volume:
        """Where a drain's axis would take it into a structure or the eardrum."""
        delicate = self.bone.having(on(self.grid, *self.parts.values(), *filter(None, [self.drum])))
        return self.bone.having(grown(delicate, self.grid, self.thinnest_mm + max(0.4, DRAIN_MM / 2 / self.scale)))

    def finished(self, body: Array, others: Array | None, drained: bool) -> Body:
        """`others` are the parts that are printed beside the body. A cell that no drain reaches is filled."""
        if not drained:
            return Body(self.bone.having(body), 0)
        beside = on(self.grid, *filter(None, [self.drum]))
        beside = beside if others is None else np.maximum(beside, others)
        drains = drains_of(self.bone.having(np.maximum(body, beside)), self._spared, self.scale)
        body = np.minimum(body, -drains.holes)
        body = np.maximum(body, closed_cells(np.maximum(body, beside)))
        return Body(self.bone.having(largest_piece(body)), drains.count)


def part_of(mask: Volume, block: Grid, thinnest_mm: float) -> Volume:
    """The mask's field, as far as it lies in the block. A small part gets a finer grid."""
    points_mm = voxels_mm(mask)
    margin_mm = thinnest_mm + 2 * mask.grid.spacing_mm.max()
    grid = block.crop(block.box_around(points_mm, margin_mm / SPACING_MM))
    if min(grid.shape) < 3:
        return Volume(np.full((1, 1, 1), OUTSIDE_MM), grid.index_to_mm)
    if np.prod(grid.shape) * grid.voxel_mm3 < _LARGEST_FINE_BOX_MM3:
        grid = Grid.over(grid.corners_mm.min(0), grid.corners_mm.max(0), SPACING_MM / 2)
    return thickened(mask, grid, thinnest_mm)


def _against_the_veins(dura: Volume, veins: list[Volume]) -> Volume:
    """The dura is their inner wall, so it fills the slit between them."""
    grid = dura.grid
    slits = [np.minimum(grown(vein, grid, _WIDEST_GAP_MM), _FUSING_MM - on(grid, vein)) for vein in veins]
    near = grown(dura, grid, _WIDEST_GAP_MM)
    return dura.having(np.max([dura.array, *(np.minimum(slit, near) for slit in slits)], 0))


def _bone(
    block: Block,
    parts: dict[Structure | OwnSegment, Volume],
    ear_canal: Volume | None,
    thinnest_mm: float,
    round_window_mm: Array,
) -> Volume:
    """What the scan shows, with its thin walls made up, and a bed that closes the gap around each soft structure."""
    grid = block.grid
    nothing = np.full(grid.shape, OUTSIDE_MM, np.float32)
    kept_free = around(round_window_mm[None], grid, _ROUND_WINDOW_MM)
    gaps = nothing.copy()
    beds = nothing.copy()
    tissue = block.tissue()
    for each, field in parts.items():
        if each in OSSICLES:
            np.maximum(kept_free, grown(field, grid, OSSICLE_GAP_MM + thinnest_mm / 2), out=kept_free)
        if each in (MALLEUS, INCUS):
            np.maximum(gaps, grown(field, grid, OSSICLE_GAP_MM), out=gaps)
        elif each in _IN_A_GROOVE:
            np.maximum(beds, grown(field, grid, thinnest_mm), out=beds)
        elif each not in OSSICLES:
            np.maximum(beds, np.minimum(grown(field, grid, _WIDEST_GAP_MM), tissue), out=beds)
    beds = np.minimum(beds, -kept_free)
    if ear_canal:
        np.maximum(kept_free, grown(ear_canal, grid, thinnest_mm / 2), out=kept_free)
        np.maximum(beds, ear_canal_wall(ear_canal, grid, thinnest_mm), out=beds)
    beds = np.minimum(beds, block.within_bone())
    bone = np.max([block.seen_bone(), block.marrow(), block.walls(thinnest_mm, kept_free), beds], 0)
    return Volume(largest_piece(np.minimum(bone, -gaps)), grid.index_to_mm)
