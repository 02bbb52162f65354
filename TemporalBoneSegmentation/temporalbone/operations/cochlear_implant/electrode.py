"""After surgery: the line of an electrode in the cochlea, its depth, a folded tip, and its contacts."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage
from scipy.sparse.csgraph import dijkstra, minimum_spanning_tree
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from ...anatomy.ear import Ear
from ...anatomy.labyrinth import Labyrinth
from ...anatomy.spiral import unwrapped_degrees
from ...assessment.findings.answers import is_fine, unplaced
from ...atlas.labyrinth import SPIRAL, SPIRAL_DEGREES
from ...imaging.geometry import Array, Grid, length_mm, thin
from ...imaging.masks import pieces_of
from ...imaging.paths import Paths
from ...imaging.resampling import at_points, resample
from ...imaging.tubes import evenly_spaced
from .records import Electrode
from .target import target_of

_SPACING_MM = 0.15
_BY_THE_SPIRAL_MM = 1.6  # Metal is sought this far from the cochlea's spiral. A guess.
_SHARE_OF_THE_PEAK = 0.4  # The metal's edge lies at this share of its highest value. A guess.
_RIDGE_SPACING_MM = 0.3
_RIDGE_SPREAD_MM = 0.3  # A point of the ridge climbs towards the metal within about this. A guess.
_RIDGE_ROUNDS = 5  # It climbs so many times. A guess.
_ANOTHER_TURN_DEGREES = 150  # Two points that differ by more lie in different turns. A guess.
_WIDEST_GAP_MM = 3.5  # The line crosses no wider gap in the metal. A guess.
_STEP_MM = 0.1
_LINE_STEP_MM = 0.4
_SHORTEST_MM = 1.0  # Less metal than this makes no line. A guess.

_FOLDED_BACK_DEGREES = 25  # A tip is folded if its angle falls back by more. A guess.
_TIP_MM = 3.0  # This much of the line's end is weighed as its tip. A guess.
_HEAVY_TIP = 1.3  # It was set on simulated ears, where a blurred fold gives the tip 1.4 times its share or more.
_HEAVY_TIP_OF_CONTACTS = 1.8  # Where contacts lie apart, even a straight tip may hold one more. A guess.
_HEAVY_CONTACT = 1.45  # A last contact with so many times the others' metal may be two. A guess.
_FEWEST_CONTACTS = 4  # Fewer peaks are not taken for contacts. A guess.
_DIP_BETWEEN_CONTACTS = 0.15  # Between two contacts, the values dip by this share of the highest. A guess.
_MOST_GAP_RATIO = 1.5  # No gap between contacts is so many times wider or narrower than the median. A guess.


@dataclass(frozen=True, eq=False)
class Track:
    """The course of an electrode's metal, in the atlas frame."""

    line_mm: Array
    degrees: Array
    contacts_mm: Array
    heavy_tip: bool

    @property
    def turns_back(self) -> bool:
        return bool(self.degrees.max() - self.degrees[-1] > _FOLDED_BACK_DEGREES)


def electrode_in(ear: Ear) -> Electrode | None:
    track = track_of(ear.labyrinth, ear.once(target_of).frame)
    if track is None:
        return None
    doubts = ["its tip turns back"] if track.turns_back else []
    if not is_fine(ear, track.line_mm):
        doubts.append("the slices are too thick to follow it closely")
    if track.heavy_tip and not track.turns_back:
        doubts.append("its tip holds more metal than the rest, as a tight fold would")
    if unplaced(ear):
        doubts.append("too little of the inner ear is drawn to place it in the cochlea")
    may_hide_a_fold = doubts and not track.turns_back
    return Electrode(
        status="check" if doubts else "good",
        reason="; ".join(doubts),
        line_lps_mm=ear.lps_mm(evenly_spaced(track.line_mm, _LINE_STEP_MM)),
        angle_deg=round(float(track.degrees.max())),
        folded=None if may_hide_a_fold else track.turns_back,
        contacts_lps_mm=ear.lps_mm(track.contacts_mm),
    )


def track_of(labyrinth: Labyrinth, frame: Array) -> Track | None:
    """None means that too little metal lies in the lumen to make a line."""
    metal_mm, excess_hu = _metal(labyrinth)
    if not len(metal_mm):
        return None
    line_mm = _line_through_mm(_ridge_mm(metal_mm, excess_hu), labyrinth.parts_mm[SPIRAL], frame)
    if length_mm(line_mm) < _SHORTEST_MM:
        return None
    line_mm = _to_the_tip(line_mm, metal_mm)
    contacts_mm = _contacts_mm(line_mm, at_points(labyrinth.hu, line_mm) - labyrinth.fluid_hu)
    tip_limit = _HEAVY_TIP_OF_CONTACTS if len(contacts_mm) else _HEAVY_TIP
    tip_heaviness = _heaviness(line_mm, round(_TIP_MM / _STEP_MM), metal_mm, excess_hu)
    heavy_tip = tip_heaviness > tip_limit or _heaviness(contacts_mm, 1, metal_mm, excess_hu) > _HEAVY_CONTACT
    return Track(line_mm, unwrapped_degrees(line_mm, frame), contacts_mm, heavy_tip)


def _heaviness(stations_mm: Array, tip: int, metal_mm: Array, excess_hu: Array) -> float:
    """The metal nearest to each of the last so many stations, against that of the others."""
    if len(stations_mm) <= 2 * tip:
        return 0.0
    metal_along = np.bincount(KDTree(stations_mm).query(metal_mm)[1], excess_hu, len(stations_mm))
    return float(metal_along[-tip:].mean() / metal_along[:-tip].mean())


def _metal(labyrinth: Labyrinth) -> tuple[Array, Array]:
    """The points of the cochlea that are metal, and by how much each is denser than its edge.

    A sharp kernel makes specks of the otic capsule as bright as a faint contact, but none of them reaches the lumen.
    """
    spiral_mm = labyrinth.parts_mm[SPIRAL]
    grid = Grid.over(spiral_mm.min(0) - _BY_THE_SPIRAL_MM, spiral_mm.max(0) + _BY_THE_SPIRAL_MM, _SPACING_MM)
    values, points_mm = resample(labyrinth.hu, grid).array, grid.points_mm()
    metal = values > labyrinth.metal_hu
    metal[metal] = KDTree(spiral_mm).query(points_mm[metal])[0] < _BY_THE_SPIRAL_MM
    edge_hu = max(labyrinth.metal_hu, _SHARE_OF_THE_PEAK * values[metal].max(initial=0))
    metal &= values > edge_hu
    pieces = pieces_of(metal)[0]
    metal = np.isin(pieces, pieces[metal][labyrinth.contains(points_mm[metal])])
    return points_mm[metal], values[metal] - edge_hu


def _ridge_mm(metal_mm: Array, excess_hu: Array) -> Array:
    """Points along the middle of the metal: each climbs to the mean of its neighbours, a few times over."""
    ridge_mm = thin(metal_mm, _RIDGE_SPACING_MM)
    for _ in range(_RIDGE_ROUNDS):
        weights = excess_hu * np.exp(cdist(ridge_mm, metal_mm, "sqeuclidean") / (-2 * _RIDGE_SPREAD_MM**2))
        ridge_mm = thin(weights @ metal_mm / weights.sum(1, keepdims=True), _STEP_MM)
    return thin(ridge_mm, _RIDGE_SPACING_MM)


def _line_through_mm(ridge_mm: Array, spiral_mm: Array, frame: Array) -> Array:
    """The longest line from the round window along the shortest tree that joins the points and keeps to one turn."""
    degrees = SPIRAL_DEGREES[KDTree(spiral_mm).query(ridge_mm)[1]]
    gaps_mm = cdist(ridge_mm, ridge_mm)
    other_turn = np.abs(degrees[:, None] - degrees) > _ANOTHER_TURN_DEGREES
    costs_mm = gaps_mm + other_turn * (gaps_mm > 0) * _WIDEST_GAP_MM
    tree = minimum_spanning_tree(np.where(gaps_mm < _WIDEST_GAP_MM, costs_mm, 0))
    at_the_start = np.flatnonzero(degrees == degrees.min())
    start = at_the_start[np.linalg.norm(ridge_mm[at_the_start] - frame[:3, 3], axis=1).argmax()]
    paths = Paths(*dijkstra(tree, directed=False, indices=start, return_predecessors=True))
    furthest = int(np.where(np.isfinite(paths.costs), paths.costs, -1).argmax())
    line_mm = evenly_spaced(ridge_mm[paths.to(furthest)], _STEP_MM)
    return evenly_spaced(ndimage.gaussian_filter1d(line_mm, 1.5, axis=0, mode="nearest"), _STEP_MM)


def _to_the_tip(line_mm: Array, metal_mm: Array) -> Array:
    """Climbing draws the ridge's end inwards. The tip lies as far short of the metal's end as the metal is wide."""
    onwards = line_mm[-1] - line_mm[-round(_SHORTEST_MM / _STEP_MM)]
    onwards /= np.linalg.norm(onwards)
    offsets_mm = metal_mm[KDTree(line_mm).query(metal_mm)[1] == len(line_mm) - 1] - line_mm[-1]
    along_mm = offsets_mm @ onwards
    across_mm = np.linalg.norm(offsets_mm - np.outer(along_mm, onwards), axis=1)
    further_mm = along_mm.max() - np.median(across_mm) * 2**0.5 if len(along_mm) else 0
    return evenly_spaced(np.vstack([line_mm, line_mm[-1] + max(0, further_mm) * onwards]), _STEP_MM)


def _contacts_mm(line_mm: Array, values_hu: Array) -> Array:
    """The peaks along the line, if they are clear and evenly spaced."""
    from scipy.signal import find_peaks  # Importing it would cost every scan half a second.

    peaks = find_peaks(np.r_[0, values_hu, 0], prominence=_DIP_BETWEEN_CONTACTS * values_hu.max())[0] - 1
    if len(peaks) < _FEWEST_CONTACTS:
        return line_mm[:0]
    gaps = np.diff(peaks) / np.median(np.diff(peaks))
    return line_mm[peaks] if gaps.min() > 1 / _MOST_GAP_RATIO and gaps.max() < _MOST_GAP_RATIO else line_mm[:0]
