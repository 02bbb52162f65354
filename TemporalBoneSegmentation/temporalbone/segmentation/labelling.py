"""The one path from probabilities to labels. It adds structures to an ear, and changes no voxel that has a label."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ..anatomy.ear import Ear
from ..imaging.geometry import Array, Grid, Volume, affine, apply
from ..imaging.masks import voxels_mm
from ..network.fallback import GpuOrCpu
from ..network.spec import IslandRuleName, ModelSpec
from ..options import GridChoice
from ..structures import BY_LABEL, CHORDA_TYMPANI, JUGULAR_BULB, SIGMOID_SINUS, Structure
from . import voxels
from .islands import ISLAND_RULES
from .prediction import ProbabilityMap
from .rules.bulb import join_bulb
from .rules.enforcing import with_anatomy

_SCAN_GRID_MARGIN_VOXELS = 3


@dataclass(frozen=True, kw_only=True)
class Labelling:
    """How one model's probabilities become labels."""

    spec: ModelSpec
    devices: GpuOrCpu
    enforces_anatomy: bool = True
    islands: IslandRuleName | None = "by volume"
    grid: GridChoice = "fine"
    """An ear's first structures are drawn on this grid. Later ones enlarge it."""

    def add(self, ear: Ear, wanted: Collection[Structure], maps: Sequence[ProbabilityMap]) -> Ear:
        scan = ear.scan
        field = scan.source.volume.grid
        maps = [each for each in maps if BY_LABEL[each.label] in wanted]
        maps = [each for each in maps if not scan.is_too_coarse_for(BY_LABEL[each.label])]
        maps, inferred = with_anatomy(maps, ear, self.spec.ends_the_carotid) if self.enforces_anatomy else (maps, {})
        labels = self._with_room_for(voxels.extent_mm(maps, ear.atlas_to_patient), ear, field)
        new, confidence = self.devices.run(
            partial(voxels.label_voxels, maps, ear.atlas_to_patient, labels.grid, field, log_odds=self.spec.log_odds)
        )
        new.array[...] *= _free(labels, ear)
        new = voxels.without_padding(new, scan.field, scan.patient_to_atlas)
        new = ISLAND_RULES[self.islands](new) if self.islands else new
        if JUGULAR_BULB.label in confidence and (sinus := ear.outlines.get(SIGMOID_SINUS)):
            joined = join_bulb(new.moved(scan.patient_to_atlas), _free(labels, ear), sinus.surface_mm, scan.hu)
            if joined.text:
                inferred[JUGULAR_BULB] = joined
        if self.enforces_anatomy:
            confidence.pop(CHORDA_TYMPANI.label, None)  # It is drawn from its line, and says what was inferred.
        labels.array[...] |= new.array
        added = replace(
            ear,
            labels=labels,
            sought=ear.sought | set(wanted),
            unsure=ear.unsure | self.spec.unsure_of(confidence),
            inferred={**ear.inferred, **inferred},
        )
        if ear.first_drawn is None:
            return added
        return replace(added, first_drawn={**ear.first_drawn, **{each: added.fingerprints[each] for each in wanted}})

    def _with_room_for(self, points_mm: Array, ear: Ear, field: Grid) -> Volume:
        """A copy of the ear's labels that holds the points."""
        if ear.sought:
            return _enlarged(ear.labels, points_mm, field)
        if self.grid == "scan":
            grid = field.crop(field.box_around(points_mm, _SCAN_GRID_MARGIN_VOXELS))
        else:
            grid = voxels.fine_grid(field, points_mm, self.spec.spacing_mm)
        return Volume(np.zeros(grid.shape, np.uint8), grid.index_to_mm)


def _enlarged(labels: Volume, points_mm: Array, field: Grid) -> Volume:
    """The labels' grid grows by whole voxels to hold the points, and no further than the scan."""
    grid = labels.grid
    index = apply(grid.mm_to_index, points_mm)
    margin = voxels.MARGIN_MM / grid.spacing_mm
    scan_index = apply(grid.mm_to_index, field.corners_mm)
    low = np.maximum(np.floor(index.min(0) - margin), np.ceil(scan_index.min(0)))
    high = np.minimum(np.ceil(index.max(0) + margin), np.floor(scan_index.max(0)))
    before = (-low).clip(0).astype(int)
    after = (high + 1 - grid.shape).clip(0).astype(int)
    return Volume(np.pad(labels.array, np.transpose([before, after])), labels.index_to_mm @ affine(None, -before))


def _free(labels: Volume, ear: Ear) -> Array:
    """The voxels that belong to no structure, and to none of the user's own segments."""
    grid = labels.grid
    free = np.asarray(labels.array == 0)
    for points_mm in (voxels_mm(segment.mask) for segment in ear.own_segments):
        index = apply(grid.mm_to_index, points_mm[grid.contains(points_mm)]).round().astype(int)
        free[*index.clip(0, np.subtract(grid.shape, 1)).T] = False
    return free
