"""Where an ear departs from the healthy ears that the network has learnt, by more than healthy ears do."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import ndimage

from ..imaging.geometry import Array, apply
from ..imaging.masks import indices_of, pieces_of
from ..structures import AIR_IN_AN_OUTLINE_HU, NO_BONE_HU
from .content import DEPARTURES, Content
from .departure_network import GRID
from .doubt import middle_of
from .posed_scan import DENSE_BONE_HU, PosedScan, is_over
from .spaces import Region, Spaces

KINDS = {
    Content.FILLED_EAR_CANAL: "soft tissue in place of air",
    Content.FILLED_SPACE: "soft tissue in place of air",
    Content.LOST_BONE: "missing bone",
    Content.LUCENT_BONE: "lucent bone",
    Content.NEW_BONE: "bone or metal in an open space",
    Content.AIR_IN_FLUID: "air in place of fluid",
}
_THICKEST_MM = 2.0  # On thicker slices, no departure is sought. A guess.

# A departure needs so many mm³ of sure voxels. They were chosen on simulated ears, and the real ones of training.
# Healthy ears have marrow and a wet cell or two in the mastoid, and wax in the ear canal.
LEAST_MM3 = {
    Region.PETROUS_BONE: 30.0,
    Region.EAR_CANAL: 20.0,
    Region.ATTIC: 3.0,
    Region.MIDDLE_EAR: 3.0,
    Region.ANTRUM: 10.0,
    Region.MASTOID_CELLS: 30.0,
    Region.OTIC_CAPSULE: 2.5,
    Region.LABYRINTH: 1.0,
}
_SURE = 0.75  # A voxel is sure above this probability.
_SURE_AMONG_THE_CELLS = 0.9  # Marrow often passes the first limit, and seldom this one.
_WEIGHT_OF_WAX = 0.2  # Soft tissue in the ear canal counts for this much. A guess.
_WEIGHT_OF_MARROW = 0.15  # A guess.
_ADITUS_MM = (-7.0, 1.0, 0.0)  # It is model-labelled on the atlas.
_ALWAYS_BONE_MM = 18.0  # Further from there, healthy skulls differ too much for missing bone to be evidence. A guess.
_FINE_MM = 0.7  # On thicker slices, the least volumes grow with the square of the thickness.
_WORTH_NAMING = 0.2  # A kind is named if it makes this share of a departure.


@dataclass(frozen=True, eq=False)
class Departure:
    index: Array
    """Its voxels on the grid of the contents."""
    classes: Array
    regions: Array

    @cached_property
    def points_mm(self) -> Array:
        return apply(GRID.index_to_mm, self.index)

    @property
    def volume_mm3(self) -> float:
        return len(self.index) * GRID.voxel_mm3

    @property
    def place_mm(self) -> Array:
        return middle_of(self.points_mm)

    def part(self, chosen: Array) -> "Departure":
        return Departure(self.index[chosen], self.classes[chosen], self.regions[chosen])

    @property
    def what(self) -> str:
        kinds = [KINDS[Content(content)] for content in _commonest(self.classes)]
        return " and ".join(dict.fromkeys(kinds))

    @property
    def where(self) -> str:
        return " and ".join(Region(region).words for region in _commonest(self.regions))


def _commonest(values: Array) -> list[int]:
    counts = np.bincount(values)
    first, *others = np.argsort(-counts, kind="stable").tolist()
    return [first, *(value for value in others if counts[value] >= _WORTH_NAMING * len(values))]


def why_not_sought(scan: PosedScan) -> str:
    """It is empty if the scan can show a departure."""
    if is_over(scan.voxel_mm[2], _THICKEST_MM):
        return f"Slices of {scan.voxel_mm[2]:.2g} mm are too thick to show it."
    if scan.floor_hu > AIR_IN_AN_OUTLINE_HU:
        return "The scan's lowest values are cut off, so air looks like soft tissue."
    return ""


def departures_in(scan: PosedScan, spaces: Spaces) -> list[Departure]:
    """A specimen's air is no departure, and a scan that cuts dense bone off cannot show it as lucent.

    Every specimen may have air in its internal auditory canal. In a patient, that flags the structure instead.
    """
    if why_not_sought(scan):
        return []
    ignored = {Content.AIR_IN_FLUID: spaces.labyrinth.is_drained, Content.LUCENT_BONE: scan.ceiling_hu < DENSE_BONE_HU}
    mask = spaces.contents.mask(*(each for each in DEPARTURES if not ignored.get(each)))
    mask &= ~spaces.contents.mask(Content.AIR_IN_FLUID) | spaces.within(Region.LABYRINTH)
    return departures_among(mask, spaces, scan.voxel_mm[2])


def departures_among(mask: Array, spaces: Spaces, slices_mm: float) -> list[Departure]:
    """The pieces of a mask that are large and sure enough, largest first. Only a septum may part one piece."""
    if not mask.any():
        return []
    index = indices_of(mask)
    piece = pieces_of(ndimage.binary_dilation(mask))[0][*index.T]
    classes, regions = spaces.contents.classes[*index.T], spaces.regions[*index.T]
    least_mm3 = np.array([LEAST_MM3[region] for region in Region])[regions] * max(1, slices_mm / _FINE_MM) ** 2
    limits = np.where(regions == Region.MASTOID_CELLS, _SURE_AMONG_THE_CELLS, _SURE)
    is_sure = spaces.contents.departure_probability[*index.T] > limits
    evidence = np.bincount(piece, is_sure * _weights(index, classes, regions, spaces) * GRID.voxel_mm3 / least_mm3)
    found = [Departure(index, classes, regions).part(piece == n) for n in np.flatnonzero(evidence >= 1)]
    return sorted(found, key=lambda departure: -departure.volume_mm3)


def _weights(index: Array, classes: Array, regions: Array, spaces: Spaces) -> Array:
    """A voxel counts for less if it could be marrow, wax, or the skull's own outer shape."""
    is_outer = (regions == Region.MASTOID_CELLS) | (regions == Region.PETROUS_BONE)
    could_be_marrow = is_outer & (classes != Content.NEW_BONE) & (spaces.contents.hu[*index.T] > NO_BONE_HU)
    is_far = np.linalg.norm(apply(GRID.index_to_mm, index) - _ADITUS_MM, axis=1) > _ALWAYS_BONE_MM
    lookalikes = [is_far & (classes == Content.LOST_BONE), could_be_marrow, classes == Content.FILLED_EAR_CANAL]
    return np.select(lookalikes, [0.0, _WEIGHT_OF_MARROW, _WEIGHT_OF_WAX], 1.0)
