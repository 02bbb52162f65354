"""All that a status, a measurement or a finding may look at. Each part is worked out once, when first asked for."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ..atlas.atlas import Atlas
from ..atlas.calibration import Calibration
from ..atlas.pose import Pose
from ..ear import masks_of
from ..imaging.geometry import Array, Grid, Volume
from ..imaging.masks import surface_mm, voxels_mm
from ..scans.reduction import hu_around
from ..scans.scan import Scan
from ..structures import INNER_EAR, Structure
from .cochlea import Cochlea

_FINEST_MM = 0.2
"""A scan of half this voxel size or less is averaged down to it."""
_ROUNDING_MM3 = 0.006


@dataclass(frozen=True, kw_only=True, eq=False)
class EarView:
    """The scan and the labels are given in patient space. All that is derived from them lies in the atlas frame."""

    scan: Scan
    calibration: Calibration
    voxel_mm: Array
    """The scan's true voxel size at this ear, smallest first."""
    atlas: Atlas
    pose: Pose
    labels: Volume
    sought: frozenset[Structure]
    """The structures that the model looked for."""
    unsure: frozenset[Structure]
    inferred: Mapping[Structure, str] = field(default_factory=dict)
    """What was drawn of a structure without having been seen."""
    stored_mm3: Mapping[Structure, float] | None = None
    """For an ear that is opened again: the volumes that the model drew."""

    @cached_property
    def patient_to_atlas(self) -> Array:
        return np.linalg.inv(self.pose.atlas_to_patient)

    @cached_property
    def field_of_view(self) -> Grid:
        return self.scan.volume.grid.moved(self.patient_to_atlas)

    @cached_property
    def hu(self) -> Volume:
        """The scan's own voxels around the ear. High values are not clipped, so metal shows."""
        region = self.atlas.places.temporal_bone.grid(_FINEST_MM)
        scan = self.scan.volume.moved(self.patient_to_atlas)
        hu = hu_around(scan, region, self.calibration.gain, self.calibration.offset)
        assert hu is not None, "an ear is posed within its scan"
        return hu

    @cached_property
    def masks(self) -> dict[Structure, Volume]:
        return masks_of(self.labels.moved(self.patient_to_atlas))

    @cached_property
    def volumes_mm3(self) -> dict[Structure, float]:
        voxel_mm3 = self.labels.grid.voxel_mm3
        return {structure: round(float(mask.array.sum() * voxel_mm3), 2) for structure, mask in self.masks.items()}

    @cached_property
    def voxels_mm(self) -> dict[Structure, Array]:
        return {structure: voxels_mm(mask) for structure, mask in self.masks.items()}

    @cached_property
    def surfaces_mm(self) -> dict[Structure, Array]:
        return {structure: surface_mm(mask) for structure, mask in self.masks.items()}

    @cached_property
    def cochlea(self) -> Cochlea | None:
        return Cochlea.fitted(self.surfaces_mm[INNER_EAR], self.atlas) if INNER_EAR in self.masks else None

    @cached_property
    def edited(self) -> frozenset[Structure]:
        """The structures whose volume the user has changed."""
        if self.stored_mm3 is None:
            return frozenset()
        return frozenset(
            structure
            for structure in {*self.stored_mm3, *self.volumes_mm3}
            if abs(self.stored_mm3.get(structure, 0) - self.volumes_mm3.get(structure, 0)) > _ROUNDING_MM3
        )
