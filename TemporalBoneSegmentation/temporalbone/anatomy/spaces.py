"""The ear's spaces, whatever fills them, and how much of each is air, soft tissue and bone."""

from dataclasses import dataclass
from enum import IntEnum
from functools import cache, cached_property

import numpy as np
from scipy import ndimage

from ..atlas.labyrinth import WALL
from ..imaging.geometry import Array, Point, apply
from ..imaging.masks import among, indices_of
from ..imaging.tubes import outside_balls_mm, tube
from ..scans.reduction import AIR_HU
from .content import Content
from .contents import Contents
from .departure_network import GRID
from .labyrinth import Labyrinth


class Region(IntEnum):
    """Every voxel around an ear lies in one."""

    PETROUS_BONE = 0
    EAR_CANAL = 1
    ATTIC = 2
    MIDDLE_EAR = 3
    ANTRUM = 4
    MASTOID_CELLS = 5
    OTIC_CAPSULE = 6
    LABYRINTH = 7

    @property
    def words(self) -> str:
        return self.name.lower().replace("_", " ")


AIR_SPACES = (Region.EAR_CANAL, Region.ATTIC, Region.MIDDLE_EAR, Region.ANTRUM, Region.MASTOID_CELLS)
SPACES = (*AIR_SPACES, Region.OTIC_CAPSULE)
MASTOID = (Region.ANTRUM, Region.MASTOID_CELLS)

# No wall parts the attic, the middle ear and the antrum from each other or from the cells. So each is an ellipsoid,
# model-labelled on the atlas, with its centre and radii. A later one takes what it shares with an earlier one.
_ELLIPSOIDS_MM: dict[Region, tuple[Point, Point]] = {
    Region.ANTRUM: ((-10.5, 6.0, 1.0), (5.0, 6.5, 5.5)),
    Region.MIDDLE_EAR: ((-2.5, -2.5, -4.5), (5.5, 7.5, 6.0)),
    Region.ATTIC: ((-6.2, -3.2, 1.4), (4.2, 5.5, 3.8)),
}
APEX_X_MM = 3.0  # Medial to this lies the petrous apex, where marrow is as normal as air. Its cells are not counted.
EAR_CANAL_AXIS_MM = np.array([(-19.0, -1.0, -9.5), (-9.0, -2.5, -6.0)])  # It is model-labelled on the atlas.
_EAR_CANAL_RADIUS_MM = 4.0
_CAPSULE_MM = 1.8  # This is the normal capsule's thickness before the oval window, and is taken all round.
_SOFT_HU = 40.0
_WALL_DENSITY = 0.75  # A septum or a wall has this share of the otic capsule's density. A guess.

_CLEAR = (Content.CLEAR_EAR_CANAL, Content.CLEAR_SPACE)
_FILLED = (Content.FILLED_EAR_CANAL, Content.FILLED_SPACE)


@dataclass(frozen=True)
class Filling:
    air_mm3: float
    soft_tissue_mm3: float
    bone_mm3: float

    @property
    def open_mm3(self) -> float:
        return self.air_mm3 + self.soft_tissue_mm3

    @property
    def volume_mm3(self) -> float:
        return self.open_mm3 + self.bone_mm3

    @property
    def wet_percent(self) -> float:
        """The soft tissue's share of what is not bone."""
        return 100 * self.soft_tissue_mm3 / self.open_mm3 if self.open_mm3 else 0.0


@cache
def _usual_regions() -> Array:
    """The ear canal is left out, since it varies too much in its place."""
    regions = np.full(GRID.shape, Region.PETROUS_BONE, np.uint8)
    regions[..., : GRID.box_around([(APEX_X_MM, 0, 0)])[2].start] = Region.MASTOID_CELLS
    for region, (centre_mm, radii_mm) in _ELLIPSOIDS_MM.items():
        box = GRID.box_around([np.subtract(centre_mm, radii_mm), np.add(centre_mm, radii_mm)])
        regions[box][np.linalg.norm((GRID.crop(box).points_mm() - centre_mm) / radii_mm, axis=-1) < 1] = region
    return regions


@cache
def usual_place_mm(*regions: Region) -> Array:
    """Some points of where regions of the air spaces usually lie."""
    if regions == (Region.EAR_CANAL,):
        return np.linspace(*EAR_CANAL_AXIS_MM)
    return apply(GRID.index_to_mm, 2 * indices_of(among(_usual_regions()[::2, ::2, ::2], regions)))


@dataclass(frozen=True, eq=False)
class Spaces:
    """Each mask lies on the grid of the contents."""

    contents: Contents
    labyrinth: Labyrinth

    @cached_property
    def regions(self) -> Array:
        regions = _usual_regions().copy()
        contents = self.contents
        by_the_ear_canal = outside_balls_mm(GRID, tube(EAR_CANAL_AXIS_MM, _EAR_CANAL_RADIUS_MM)) < 0
        by_the_ear_canal &= ~contents.mask(Content.CLEAR_SPACE, Content.FILLED_SPACE) & (regions != Region.ATTIC)
        regions[by_the_ear_canal | contents.mask(Content.CLEAR_EAR_CANAL, Content.FILLED_EAR_CANAL)] = Region.EAR_CANAL

        wall_mm = self.labyrinth.parts_mm[WALL]
        box = GRID.box_around(wall_mm, 1 + _CAPSULE_MM / GRID.spacing_mm)
        part = GRID.crop(box)
        wall = np.zeros(part.shape, bool)
        wall[*apply(part.mm_to_index, wall_mm).round().astype(int).clip(0, np.subtract(part.shape, 1)).T] = True
        near = ndimage.distance_transform_edt(~wall, part.spacing_mm) < _CAPSULE_MM
        regions[box][near & ~contents.mask(*_CLEAR, *_FILLED)[box]] = Region.OTIC_CAPSULE
        regions[box][ndimage.binary_fill_holes(ndimage.binary_dilation(wall))] = Region.LABYRINTH
        return regions

    def within(self, *regions: Region) -> Array:
        return among(self.regions, regions)

    @cached_property
    def hollow(self) -> Array:
        """The spaces with their finest septa, and whatever has been eaten out of the bone or has grown into them."""
        hollow = self.contents.mask(*_CLEAR, *_FILLED, Content.LOST_BONE, Content.NEW_BONE)
        return np.asarray(hollow | ndimage.binary_closing(hollow))

    def filling(self, *regions: Region) -> Filling:
        """Of air spaces, or of the otic capsule."""
        is_capsule = regions == (Region.OTIC_CAPSULE,)
        return self.filling_of(self.within(*regions) & (is_capsule or self.hollow))

    def filling_of(self, mask: Array) -> Filling:
        """A voxel is a mixture of bone and air where the network sees a clear space, and has soft tissue elsewhere.

        One value alone could not tell fine dry cells from soft tissue.
        """
        hu = self.contents.hu[mask]
        dry = self._dry[mask]
        bone_hu = self.labyrinth.hu_of(_WALL_DENSITY)
        air = np.where(dry, (bone_hu - hu) / (bone_hu - AIR_HU), (_SOFT_HU - hu) / (_SOFT_HU - AIR_HU)).clip(0, 1)
        bone = np.where(dry, 1 - air, ((hu - _SOFT_HU) / (bone_hu - _SOFT_HU)).clip(0, 1))
        return Filling(*(float(share.sum()) * GRID.voxel_mm3 for share in (air, 1 - air - bone, bone)))

    @cached_property
    def _dry(self) -> Array:
        clear = self.contents.mask(*_CLEAR)
        return np.asarray(clear | (ndimage.binary_dilation(clear) & self.contents.mask(Content.OTHER)))
