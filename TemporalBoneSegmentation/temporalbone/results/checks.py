"""Judge each structure: good, check or not drawn. Unusual anatomy is flagged, never corrected."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from ..atlas.atlas import Atlas
from ..atlas.pose import Pose
from ..geometry import Array, Grid, Volume, apply
from ..measuring.surfaces import indices_of
from ..structures import (
    CANAL,
    CAROTID,
    EAR_CANAL,
    INCUS,
    INNER_EAR,
    MALLEUS,
    NERVE,
    OSSICLES,
    SINUS,
    STAPES,
    STRUCTURES,
    Structure,
)
from .ear import Verdict, masks_of
from .islands import pieces_of

POOR_FIT = 0.6


@dataclass(frozen=True)
class Expectation:
    volume_mm3: tuple[float, float]
    confidence: float
    """Below this, the network is unsure."""
    good_to_mm: float
    """On thicker slices the structure is never good."""
    drawn_to_mm: float
    """On thicker slices it is left empty."""
    touches: tuple[tuple[Structure, float], ...] = ()
    """Neighbours, and the widest normal gap to each in mm."""


EXPECTED = {
    SINUS: Expectation((800, 6000), 0.80, 3.0, 5.0),
    NERVE: Expectation((30, 120), 0.74, 1.25, 2.5, ((CANAL, 2.0),)),
    INNER_EAR: Expectation((120, 290), 0.80, 2.0, 5.0, ((CANAL, 1.5),)),
    MALLEUS: Expectation((6.5, 22), 0.78, 1.5, 3.0, ((INCUS, 0.7),)),
    INCUS: Expectation((7, 29), 0.78, 1.25, 2.5, ((MALLEUS, 0.7),)),
    STAPES: Expectation((0.6, 5), 0.66, 0.7, 1.25, ((INCUS, 0.9), (INNER_EAR, 0.9))),
    CAROTID: Expectation((350, 1900), 0.82, 2.0, 5.0),
    CANAL: Expectation((70, 520), 0.80, 2.0, 5.0),
    EAR_CANAL: Expectation((200, 2500), 0.80, 2.0, 5.0),
}


def too_coarse_for(voxel_mm: Array) -> list[Structure]:
    return [structure for structure in EXPECTED if voxel_mm.max() > EXPECTED[structure].drawn_to_mm + 0.01]


@dataclass(frozen=True, eq=False)
class Evidence:
    labels: Volume
    confidence: dict[int, float]
    pose: Pose
    field_of_view: Grid
    voxel_mm: Array
    atlas: Atlas


def judge(evidence: Evidence, structures: Sequence[Structure] = STRUCTURES) -> dict[str, Verdict]:
    masks, verdicts = masks_of(evidence.labels), {}
    for structure in structures:
        in_view = _share_in_view(structure, evidence)
        if structure in masks:
            volume = float(masks[structure].array.sum() * evidence.labels.grid.voxel_mm3)
            doubts = [
                *_doubts_of_scan(structure, evidence, in_view),
                *_doubts_of_shape(structure, volume, masks, evidence),
            ]
            verdicts[structure.name] = Verdict(round(volume, 2), "check" if doubts else "good", "; ".join(doubts))
        else:
            verdicts[structure.name] = Verdict(0.0, "not drawn", _why_empty(structure, evidence, in_view))
    return verdicts


def _share_in_view(structure: Structure, evidence: Evidence) -> float:
    if structure is EAR_CANAL:  # The atlas has no probabilities for it.
        axis_mm = np.linspace((-24, -1.5, -8.5), (-8, -1.5, -8.5))
        return float(evidence.field_of_view.contains(apply(evidence.pose.atlas_to_patient, axis_mm)).mean())
    probabilities = evidence.atlas.probabilities
    channel = probabilities.array[structure.label - 1]
    index = indices_of(channel > 0.3 * channel.max())
    return float(
        evidence.field_of_view.contains(apply(evidence.pose.atlas_to_patient @ probabilities.index_to_mm, index)).mean()
    )


def _why_empty(structure: Structure, evidence: Evidence, in_view: float) -> str:
    if in_view < 0.5:
        return "it lies outside the scan"
    if structure in too_coarse_for(evidence.voxel_mm):
        limit_mm = EXPECTED[structure].drawn_to_mm
        return f"slices of {evidence.voxel_mm.max():.3g} mm are too thick to show it (limit {limit_mm:g} mm)"
    return "it was not seen: it may be absent, eroded or too faint" if structure in OSSICLES else "it was not seen"


def _doubts_of_scan(structure: Structure, evidence: Evidence, in_view: float) -> Iterator[str]:
    if evidence.pose.fit < POOR_FIT:
        yield "the ear fits the atlas poorly"
    if in_view < 0.93:
        yield "part of it lies outside the scan"
    if evidence.voxel_mm.max() > EXPECTED[structure].good_to_mm + 0.01:
        yield f"slices of {evidence.voxel_mm.max():.2g} mm show it poorly"
    if evidence.confidence[structure.label] < EXPECTED[structure].confidence:
        yield "the network is unsure of it"


def _doubts_of_shape(
    structure: Structure, volume_mm3: float, masks: dict[Structure, Volume], evidence: Evidence
) -> Iterator[str]:
    expected, grid = EXPECTED[structure], evidence.labels.grid
    low, high = expected.volume_mm3
    if not low <= volume_mm3 <= high:
        yield f"it is unusually {'small' if volume_mm3 < low else 'large'} (usually {low:g} to {high:g} mm³)"
    counts = pieces_of(masks[structure].array)[1]
    pieces = int((counts > 0.02 * counts.sum()).sum())
    if pieces > 1 and structure is not STAPES:
        yield f"it is in {pieces} pieces"
    for neighbour, widest_mm in expected.touches:
        if neighbour in masks:
            gap = KDTree(_points_mm(masks[neighbour]), balanced_tree=False).query(
                _points_mm(masks[structure]), distance_upper_bound=widest_mm + grid.spacing_mm.max()
            )[0]
            if np.isinf(gap).all():
                yield f"it does not reach the {neighbour.name}"
    if structure is NERVE:
        in_atlas = apply(np.linalg.inv(evidence.pose.atlas_to_patient), _points_mm(masks[NERVE]))
        yield from _doubts_of_course(in_atlas, evidence.atlas)


def _doubts_of_course(nerve_mm: Array, atlas: Atlas) -> Iterator[str]:
    channel = atlas.probabilities.array[NERVE.label - 1]
    usual = apply(atlas.probabilities.index_to_mm, indices_of(channel > 0.1 * channel.max()))
    if (KDTree(usual).query(nerve_mm)[0] > 1.8).mean() > 0.03:
        yield "it leaves the usual course"
    for name, reach_mm in (("geniculate ganglion", 2.5), ("stylomastoid foramen", 5.5)):
        if np.linalg.norm(nerve_mm - atlas.landmarks_mm[name], axis=1).min() > reach_mm:
            yield f"it does not reach the {name}"


def _points_mm(mask: Volume) -> Array:
    return apply(mask.index_to_mm, indices_of(mask.array))
