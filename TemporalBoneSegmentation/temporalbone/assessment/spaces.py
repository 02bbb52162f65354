"""The spaces and the departures, as the record holds them."""

from ..anatomy.departure_network import GRID
from ..anatomy.departures import Departure, why_not_sought
from ..anatomy.ear import Ear
from ..anatomy.spaces import SPACES, Region, usual_place_mm
from ..atlas.labyrinth import WALL
from ..imaging.geometry import apply
from ..imaging.masks import indices_of
from .records import ListedDeparture, MeasuredSpace

_WHOLLY_IN_VIEW = 0.98  # A space is whole if this share of it is clear of the edge of the scan and the map. A guess.
_AT_THE_EDGE_MM = 1.0


def measured_spaces(ear: Ear) -> dict[str, MeasuredSpace]:
    """A space that the scan does not hold at all is left out, and so are all if the scan cannot show them."""
    if why_not_sought(ear.scan):
        return {}
    spaces = {}
    for region in SPACES:
        filling = ear.spaces.filling(region)
        if volume_mm3 := filling.volume_mm3:
            spaces[region.words] = MeasuredSpace(
                volume_mm3=round(volume_mm3),
                air_percent=round(100 * filling.air_mm3 / volume_mm3),
                soft_tissue_percent=round(100 * filling.soft_tissue_mm3 / volume_mm3),
                bone_percent=round(100 * filling.bone_mm3 / volume_mm3),
                whole=is_whole(region, ear),
            )
    return spaces


def is_whole(region: Region, ear: Ear) -> bool:
    """The cells have no usual place, so they are whole if few of them come to an edge."""
    if region is Region.MASTOID_CELLS:
        points_mm = apply(GRID.index_to_mm, indices_of(ear.spaces.within(region) & ear.spaces.hollow)[::10])
    else:
        points_mm = ear.labyrinth.parts_mm[WALL] if region is Region.OTIC_CAPSULE else usual_place_mm(region)
    corners_mm = GRID.corners_mm
    in_the_map = (points_mm > corners_mm.min(0) + _AT_THE_EDGE_MM) & (points_mm < corners_mm.max(0) - _AT_THE_EDGE_MM)
    clear = in_the_map.all(1) & (ear.scan.field.depth_mm(points_mm) > _AT_THE_EDGE_MM)
    return bool(clear.sum() >= _WHOLLY_IN_VIEW * len(clear))


def listed(departure: Departure, ear: Ear) -> ListedDeparture:
    return ListedDeparture(
        departure.what, departure.where, round(departure.volume_mm3, 1), ear.lps_mm(departure.place_mm)
    )
