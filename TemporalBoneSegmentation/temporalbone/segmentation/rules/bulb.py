"""Make one vein of the jugular bulb and the sigmoid sinus, across the stretch that the network gives to neither."""

import numpy as np
from scipy import ndimage

from ...anatomy.doubt import NO_DOUBT, Doubt
from ...imaging.geometry import Array, Volume, apply, length_mm
from ...imaging.masks import indices_of, nearest_pair_mm, pieces_of, split_labels, surface_mm, tree_for_far_points
from ...imaging.resampling import at_points
from ...imaging.tubes import evenly_spaced, outside_balls_mm, tube
from ...structures import BONE_HU, JUGULAR_BULB, MOSTLY_AIR_HU

_GAP_MM = (1.0, 8.0)  # A wider gap than the first is said to be inferred, and than the second left open. Guesses.
_RADIUS_MM = 1.2  # The link across such a gap is drawn with this radius. A guess.
_CREASE_MM = 2.0  # Each outline is rounded at its end. The crease between them is filled up to this width. A guess.
_AROUND_THE_JOIN_MM = 5.0  # The crease is sought this far around, which is about the vein's radius. A guess.
_STEP_MM = 0.2


def join_bulb(new: Volume, free: Array, sinus_mm: Array, hu: Volume) -> Doubt:
    """Draw into the labels `new` where they are `free`, and never across bone or air. All is in the atlas frame."""
    bulb = split_labels(new).get(JUGULAR_BULB.label)
    if bulb is None:
        return NO_DOUBT
    ends_mm = nearest_pair_mm(surface_mm(bulb), sinus_mm)
    gap_mm = length_mm(ends_mm)
    if gap_mm >= _GAP_MM[1] or not _is_soft(at_points(hu, evenly_spaced(ends_mm, _STEP_MM))).all():
        return NO_DOUBT
    box = new.grid.box_around(ends_mm, _AROUND_THE_JOIN_MM / new.grid.spacing_mm)
    part = new.crop(box)
    is_inferred = gap_mm > _GAP_MM[0]
    if is_inferred:
        _add(part, (outside_balls_mm(part.grid, tube(ends_mm, _RADIUS_MM)) < 0) & free[box], hu)
    _add(part, _crease(part, sinus_mm) & free[box], hu)
    return Doubt.at(ends_mm, f"its last {gap_mm:.0f} mm to the sigmoid sinus are inferred") if is_inferred else NO_DOUBT


def _is_soft(values_hu: Array) -> Array:
    return (values_hu > MOSTLY_AIR_HU) & (values_hu < BONE_HU)


def _crease(labels: Volume, sinus_mm: Array) -> Array:
    """The voxels on a short way from the bulb to the sinus."""
    from_bulb_mm = ndimage.distance_transform_edt(labels.array != JUGULAR_BULB.label, labels.grid.spacing_mm)
    near = indices_of((from_bulb_mm > 0) & (from_bulb_mm < _CREASE_MM))
    tree = tree_for_far_points(sinus_mm[labels.grid.contains(sinus_mm)])
    from_sinus_mm = tree.query(apply(labels.index_to_mm, near), distance_upper_bound=_CREASE_MM)[0]
    crease = np.zeros(labels.grid.shape, bool)
    crease[*near.T] = from_bulb_mm[*near.T] + from_sinus_mm < _CREASE_MM
    return crease


def _add(labels: Volume, wanted: Array, hu: Volume) -> None:
    """The bulb gains the wanted voxels that hold soft tissue and hang together with it."""
    index = indices_of(wanted & (labels.array == 0))
    bulb = labels.array == JUGULAR_BULB.label
    grown = bulb.copy()
    grown[*index[_is_soft(at_points(hu, apply(labels.index_to_mm, index)))].T] = True
    pieces, _ = pieces_of(grown)
    labels.array[np.isin(pieces, np.unique(pieces[bulb]))] = JUGULAR_BULB.label
