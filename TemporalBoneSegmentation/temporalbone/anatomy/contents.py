"""What each voxel around an ear holds, by the departure network. It follows from the posed scan alone."""

from dataclasses import dataclass

import numpy as np

from ..imaging.geometry import Array, Volume, apply
from ..imaging.masks import among, indices_of
from ..imaging.resampling import inside, resample
from ..network.inputs import OUT_OF_VIEW_HU
from ..scans.field import FieldOfView
from .content import DEPARTURES, Content
from .departure_network import GRID, classify

_AT_THE_EDGE_MM = 1.0  # Nothing this near to the scan's edge is a departure, since the cut itself looks like one.


@dataclass(frozen=True, eq=False)
class Contents:
    """Each array lies on `GRID`, in the atlas frame. Beyond the scan, the class is `OTHER`."""

    hu: Array
    classes: Array
    departure_probability: Array

    @staticmethod
    def of(hu: Volume, field: FieldOfView) -> "Contents":
        values = np.where(inside(hu.grid, GRID).numpy(), resample(hu, GRID).array, np.float32(OUT_OF_VIEW_HU))
        classes, probability = classify(values)
        index = indices_of(classes)
        points_mm = apply(GRID.index_to_mm, index)
        margins_mm = _AT_THE_EDGE_MM * np.isin(classes[*index.T], DEPARTURES)
        unseen = field.depth_mm(points_mm) < margins_mm
        for blank in field.blanks:
            unseen |= blank.distance_mm(points_mm) < margins_mm
        classes[*index[unseen].T] = Content.OTHER
        return Contents(values, classes, probability)

    def mask(self, *contents: Content) -> Array:
        return among(self.classes, contents)
