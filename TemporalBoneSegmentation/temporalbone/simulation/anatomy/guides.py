"""Find, in a labelled cube, the lines and points from which the simulator draws its small parts anew."""

import numpy as np
from scipy.optimize import least_squares
from scipy.spatial import KDTree

from ...anatomy.nerve import centre_line_mm
from ...atlas.places import Places
from ...atlas.stapes import Stapes
from ...imaging.geometry import Array, Volume
from ...imaging.masks import split_labels, voxels_mm
from ...structures import FACIAL_NERVE, INCUS, STAPES, VESTIBULAR_AQUEDUCT
from ..library import Guides
from .linings import BULB_DOMES


def guides_of(name: str, labels: Volume, places: Places) -> Guides:
    masks = split_labels(labels)
    return Guides(
        nerve_mm=centre_line_mm(masks[FACIAL_NERVE.label], places.fundus_mm),
        stapes_mm=_stapes_mm(voxels_mm(masks[STAPES.label]), voxels_mm(masks[INCUS.label])),
        aqueduct_mm=_front_to_back_mm(voxels_mm(masks[VESTIBULAR_AQUEDUCT.label])),
        bulb_mm=np.array(BULB_DOMES[name][:3], float),
    )


def _stapes_mm(own_mm: Array, incus_mm: Array) -> Array:
    """The pose in which a stapes of the usual size best covers the labelled one."""
    head = own_mm[KDTree(incus_mm).query(own_mm)[0].argmin()]
    from_head = np.linalg.norm(own_mm - head, axis=1)
    footplate = own_mm[from_head > np.percentile(from_head, 60)].mean(0)
    own = KDTree(own_mm)

    def misses_mm(values: Array) -> Array:
        footplate_mm, head_mm, lengthwise = values.reshape(3, 3)
        stapes = Stapes(footplate_mm=footplate_mm, head_mm=head_mm, lengthwise=lengthwise)
        centres = stapes.balls()[:, :3]
        astray = np.sqrt(np.mean(own.query(centres)[0] ** 2) * len(own_mm))
        return np.r_[KDTree(centres).query(own_mm)[0], astray, 3 * (np.linalg.norm(lengthwise) - 1)]

    return least_squares(misses_mm, np.r_[footplate, head, 0.3, -0.95, 0], diff_step=0.02, x_scale=1).x.reshape(3, 3)


def _front_to_back_mm(points_mm: Array) -> Array:
    y = points_mm[:, 1]
    stations = np.linspace(y.min() + 0.2, y.max() - 0.2, 7)
    return np.array([points_mm[np.abs(y - station) < 0.6].mean(0) for station in stations])
