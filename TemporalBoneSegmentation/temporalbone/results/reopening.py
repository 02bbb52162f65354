"""Open a result folder again, with its scan, as the user has left it."""

from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import numpy as np

from ..anatomy.doubt import Doubt
from ..anatomy.ear import Ear
from ..anatomy.posed_scan import PosedScan
from ..atlas.atlas import Atlas
from ..atlas.pose import Pose
from ..atlas.registration import Registration
from ..errors import UserError
from ..imaging.geometry import apply
from ..scans.reading import read_scan, series_to_reopen
from ..scans.reduction import value_range
from ..scans.scan import Scan
from ..structures import BY_NAME, Side, Structure
from .edits import StoredEar
from .folder import read_report
from .record import EarRecord
from .result import EarResult

_SAME_SCAN_FIT = 0.15  # On the scan that was segmented, the pose fits the atlas within this of how it did. A guess.

Marks = Mapping[Structure, bool]  # Each sets or clears the mark that a structure has been reviewed.


def reopen(
    folder: Path, source: Path | Scan, sides: tuple[Side, ...], series: str | None = None, marks: Marks | None = None
) -> list[EarResult]:
    """The ears are judged and measured afresh."""
    records = read_report(folder).ears
    if not records.keys() & set(sides):
        raise UserError(f"The result has no {sides[0]} ear.")
    read = lru_cache(1)(read_scan)
    results = []
    for side in filter(records.__contains__, sides):
        record = records[side]
        scan = source if isinstance(source, Scan) else read(source, series or series_to_reopen(source, record.series))
        stored = StoredEar.read(folder / f"{side}.seg.nrrd", side, record)
        results.append(judged_again(stored, ear_of(stored, posed_scan(record, scan)), marks))
    return results


def judged_again(stored: StoredEar, ear: Ear, marks: Marks | None = None) -> EarResult:
    reviewed = dict.fromkeys(stored.reviewed, True) | dict(marks or {})
    return EarResult.of(ear, stored.record.operations, stored.record, [each for each in reviewed if reviewed[each]])


def ear_of(stored: StoredEar, scan: PosedScan) -> Ear:
    record = stored.record
    if scan.pose.side != stored.side:
        raise UserError(f"The report has a {scan.pose.side} ear as the {stored.side}. Segment the scan again.")
    inferred = {BY_NAME[name]: Doubt(text, record.inferred_at_mm.get(name)) for name, text in record.inferred.items()}
    return Ear(
        scan=scan,
        labels=stored.segments.labels,
        own_segments=stored.segments.own,
        sought=frozenset(stored.model_drew),
        unsure=frozenset(BY_NAME[name] for name in record.model_unsure_of),
        inferred=inferred,
        ear_canal_wall_mm=None if record.ear_canal_wall_mm is None else np.reshape(record.ear_canal_wall_mm, (-1, 3)),
        first_drawn=stored.model_drew,
    )


def posed_scan(record: EarRecord, scan: Scan) -> PosedScan:
    """Any scan but the one that the record's ear was found in is refused."""
    if not is_in(record, scan):
        raise UserError(
            "The scan is not the one that was segmented, or it has been moved since. Give the same scan and series."
        )
    if not scan.thickness_mm and scan.gaps_mm is None:  # A converted copy has lost what its DICOM said.
        scan = replace(scan, thickness_mm=max(record.scan_voxel_mm))
    return PosedScan(scan, Pose(np.array(record.atlas_to_lps), record.atlas_fit), Atlas.shipped(record.atlas_sha256))


def is_in(record: EarRecord, scan: Scan) -> bool:
    """Whether a scan shows the ear of a record, in its place."""
    return misfit(record, scan) <= _SAME_SCAN_FIT


def misfit(record: EarRecord, scan: Scan) -> float:
    """How differently the ear's pose fits this scan from the one that was segmented. Infinite if it is out of view."""
    atlas = Atlas.shipped(record.atlas_sha256)
    pose = Pose(np.array(record.atlas_to_lps), record.atlas_fit)
    if not scan.volume.grid.contains(apply(pose.atlas_to_patient, atlas.places.labyrinth.lattice_mm((9, 9, 9)))).any():
        return np.inf
    return abs(Registration(scan.volume, value_range(scan.volume), atlas.template).judge(pose).fit - pose.fit)
