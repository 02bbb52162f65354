"""Add the five further structures to an ear. No voxel that is labelled already is changed."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import torch

from ..doubt import Doubt
from ..findings.view import EarView
from ..imaging.geometry import Array, Grid, Volume, affine, apply
from ..imaging.masks import voxels_mm
from ..labelling import voxels
from ..labelling.bulb import join_bulb
from ..labelling.chorda import traced_chorda
from ..labelling.islands import remove_islands
from ..network.fallback import GpuOrCpu
from ..network.prediction import ProbabilityMap
from ..network.spec import ModelSpec
from ..structures import (
    BY_LABEL,
    CHORDA_TYMPANI,
    FACIAL_NERVE,
    FURTHER_STRUCTURES,
    JUGULAR_BULB,
    SIGMOID_SINUS,
    Structure,
)

_MARGIN_MM = 2.0


def lacking(view: EarView) -> list[Structure]:
    """One that a person has drawn, or that a model has looked for already, is left as it is."""
    return [structure for structure in FURTHER_STRUCTURES if structure not in view.fingerprints]


def with_further_structures(
    view: EarView,
    learnt: Collection[Structure],
    maps: Sequence[ProbabilityMap],
    spec: ModelSpec,
    devices: GpuOrCpu,
    taken: Sequence[Volume] = (),
) -> EarView:
    """`learnt` are those that the maps' model looks for, and `taken` the masks of the user's own segments."""
    survey = view.survey
    wanted = [structure for structure in lacking(view) if structure in learnt]
    maps = [each for each in maps if BY_LABEL[each.label] in wanted]
    maps = [each for each in maps if not survey.is_too_coarse_for(BY_LABEL[each.label])]
    maps, inferred = _with_chorda_traced(maps, view)

    to_patient = survey.pose.atlas_to_patient
    field = survey.scan.volume.grid
    labels = _enlarged(view.labels, voxels.extent_mm(maps, to_patient), field)
    drawn = devices.run(partial(voxels.label_voxels, maps, to_patient, labels.grid, field, log_odds=spec.log_odds))
    new, confidence = drawn.labels, drawn.confidence
    del drawn  # Each copy of this grid takes 50 MB.
    new.array[...] *= _free(labels, taken)
    new = remove_islands(voxels.without_padding(new, survey.field, survey.patient_to_atlas))
    if JUGULAR_BULB.label in confidence and (sinus := view.outlines.get(SIGMOID_SINUS)):
        joined = join_bulb(new.moved(survey.patient_to_atlas), _free(labels, taken), sinus.surface_mm, survey.hu)
        inferred |= {JUGULAR_BULB: joined} if joined.text else {}
    confidence.pop(CHORDA_TYMPANI.label, None)  # It is drawn from its line, and says what was inferred.
    labels.array[...] |= new.array

    planned = replace(
        view,
        labels=labels,
        sought=view.sought | set(wanted),
        unsure=view.unsure | spec.unsure_of(confidence),
        inferred={**view.inferred, **inferred},
        planned=True,
    )
    if view.stored is None:
        return planned
    return replace(planned, stored={**view.stored, **{each: planned.fingerprints[each] for each in wanted}})


def _with_chorda_traced(
    maps: list[ProbabilityMap], view: EarView
) -> tuple[list[ProbabilityMap], dict[Structure, Doubt]]:
    others = [each for each in maps if each.label != CHORDA_TYMPANI.label]
    seen = next((each for each in maps if each.label == CHORDA_TYMPANI.label), None)
    if seen is None or FACIAL_NERVE not in view.outlines:
        return others, {}
    probability = Volume(seen.values.cpu().numpy(), seen.grid.index_to_mm)
    chorda = traced_chorda(probability, view.survey.hu, view.outlines[FACIAL_NERVE].surface_mm)
    if chorda is None:
        return others, {}
    line = ProbabilityMap(seen.label, torch.from_numpy(chorda.probability.array), chorda.probability.grid, weight=1.0)
    return [*others, line], {CHORDA_TYMPANI: chorda.inferred} if chorda.inferred.text else {}


def _enlarged(labels: Volume, points_mm: Array, field: Grid) -> Volume:
    """A copy, larger by whole voxels, that holds the points. A part of the scan's grid grows no further than it."""
    grid = labels.grid
    index = apply(grid.mm_to_index, points_mm)
    margin = _MARGIN_MM / grid.spacing_mm
    scan_index = apply(grid.mm_to_index, field.corners_mm)
    low = np.maximum(np.floor(index.min(0) - margin), np.ceil(scan_index.min(0)))
    high = np.minimum(np.ceil(index.max(0) + margin), np.floor(scan_index.max(0)))
    before = (-low).clip(0).astype(int)
    after = (high + 1 - grid.shape).clip(0).astype(int)
    return Volume(np.pad(labels.array, np.transpose([before, after])), labels.index_to_mm @ affine(None, -before))


def _free(labels: Volume, taken: Sequence[Volume]) -> Array:
    """The voxels that belong to no structure, and to none of the user's own segments."""
    grid = labels.grid
    free = np.asarray(labels.array == 0)
    for points_mm in map(voxels_mm, taken):
        index = apply(grid.mm_to_index, points_mm[grid.contains(points_mm)]).round().astype(int)
        free[*index.clip(0, np.subtract(grid.shape, 1)).T] = False
    return free
