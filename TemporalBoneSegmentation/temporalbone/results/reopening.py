"""Open a result folder again, with its scan, as the user has left it."""

from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from ..atlas.atlas import Atlas
from ..atlas.pose import Pose
from ..atlas.registration import Registration
from ..ear import Ear
from ..errors import UserError
from ..findings.assembly import assemble
from ..findings.survey import Survey
from ..findings.view import EarView
from ..imaging.fingerprint import Fingerprint
from ..imaging.geometry import Volume, apply
from ..scans.reading import read_scan
from ..scans.reduction import value_range
from ..scans.scan import Scan
from ..structures import BY_NAME, Side
from .folder import read_report
from .segments import read_segments

_SAME_SCAN_FIT = 0.15
"""On the scan that was segmented, the pose fits the atlas within this of how it did then."""
_ROOM_FOR_EDITS_MM = 20


def reopen(folder: Path, source: Path | Scan, sides: tuple[Side, ...], series: str | None = None) -> list[Ear]:
    """The ears, judged and measured afresh."""
    entries = read_report(folder)["ears"]
    if not entries.keys() & set(sides):
        raise UserError(f"The result has no {sides[0]} ear.")
    read = lru_cache(1)(read_scan)
    ears = []
    for side in filter(entries.__contains__, sides):
        entry = entries[side]
        if isinstance(source, Scan):
            scan = source
        else:
            scan = read(source, series or (entry["series"] if source.is_dir() else None))
        ears.append(assemble(_view(folder / f"{side}.seg.nrrd", side, entry, scan), entry["warnings"]))
    return ears


def _view(path: Path, side: Side, entry: dict[str, Any], scan: Scan) -> EarView:
    atlas = Atlas.shipped(entry["atlas_sha256"])
    pose = Pose(np.array(entry["atlas_to_lps"]), entry["atlas_fit"])
    labels = _labels(path, side, pose, atlas)
    fit = Registration(scan.volume, value_range(scan.volume), atlas.template).judge(pose).fit
    in_view = scan.volume.grid.contains(apply(pose.atlas_to_patient, atlas.places.labyrinth.lattice_mm((9, 9, 9))))
    if not in_view.any() or abs(fit - pose.fit) > _SAME_SCAN_FIT:
        raise UserError(
            "The scan is not the one that was segmented, or it has been moved since. Give the same scan and series."
        )
    if not scan.thickness_mm and scan.gaps_mm is None:  # A converted copy has lost what its DICOM said.
        scan = replace(scan, thickness_mm=max(entry["scan_voxel_mm"]))
    stored = {BY_NAME[name]: Fingerprint(**parts) for name, parts in entry["model_drew"].items()}
    return EarView(
        survey=Survey(scan, pose, atlas),
        labels=labels,
        sought=frozenset(stored),
        unsure=frozenset(BY_NAME[name] for name in entry["model_unsure_of"]),
        inferred={BY_NAME[name]: text for name, text in entry["inferred"].items()},
        stored=stored,
    )


def _labels(path: Path, side: Side, pose: Pose, atlas: Atlas) -> Volume:
    if not path.is_file():
        raise UserError(
            f"{path.name} is missing from the result folder. Restore it, or export the other ear with --side."
        )
    segments = read_segments(path)
    if segments.sides - {side} or pose.side != side:
        raise UserError(f"{path.name} holds segments of the other side. Check the file's name and its terminology.")
    grid = segments.labels.grid
    region_mm = apply(pose.atlas_to_patient, atlas.places.temporal_bone.corners_mm)
    labels = segments.labels.crop(grid.box_around(region_mm, _ROOM_FOR_EDITS_MM / grid.spacing_mm))
    if not labels.array.any():
        raise UserError(f"{path.name} holds none of the structures at this ear. Check that it belongs to this result.")
    return labels
