"""Open a result folder again, with its scan, as the user has left it."""

import json
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from ..atlas.atlas import Atlas
from ..atlas.calibration import calibrate
from ..atlas.pose import Pose
from ..atlas.registration import Registration
from ..errors import UserError
from ..measuring.measurements import measure
from ..network.prediction import EarImage
from ..scans.reading import read_scan
from ..scans.reduction import value_range
from ..scans.scan import Scan
from ..structures import BY_NAME, Side
from .ear import REGION, Ear, Verdict, masks_of
from .folder import REPORT
from .report import FORMAT
from .segments import read_segments

_OTHER_SCAN = "The scan is not the one that was segmented, or it has been moved since. Give the same scan and series."


def reopen(folder: Path, source: Path | Scan, sides: tuple[Side, ...], series: str | None = None) -> list[Ear]:
    """The ears, with their volumes and measurements taken afresh."""
    try:
        report = json.loads((folder / REPORT).read_bytes())
        if report["format"] > FORMAT:
            raise UserError("The result comes from a newer release. Update the software to open it.")
        entries = {side: report["ears"][side] for side in sides if side in report["ears"]}
    except FileNotFoundError as error:
        raise UserError(f"The folder holds no {REPORT}. Give a folder that 'temporalbone segment' wrote.") from error
    except (ValueError, LookupError, TypeError) as error:
        raise UserError(f"The folder's {REPORT} is damaged. Segment the scan again.") from error
    if not entries:
        raise UserError(f"The result has no {sides[0]} ear.")
    atlas, read, ears = Atlas.load(), lru_cache(1)(read_scan), []
    for side, entry in entries.items():
        scan = (
            source
            if isinstance(source, Scan)
            else read(source, series or (entry["series"] if source.is_dir() else None))
        )
        ear = _ear(folder / f"{side}.seg.nrrd", side, entry, scan, atlas)
        ears.append(replace(ear, measurements=measure(ear, atlas)))
    return ears


def _ear(path: Path, side: Side, entry: dict[str, Any], scan: Scan, atlas: Atlas) -> Ear:
    if not path.is_file():
        raise UserError(
            f"{path.name} is missing from the result folder. Restore it, or choose the other ear with --side."
        )
    segments, pose = read_segments(path), Pose(np.array(entry["atlas_to_lps"]), entry["atlas_fit"])
    labels = segments.labels
    labels = labels.crop(
        labels.grid.box_around(REGION.moved(pose.atlas_to_patient).corners_mm, 20 / labels.grid.spacing_mm)
    )
    if segments.sides - {side} or pose.side != side:
        raise UserError(f"{path.name} holds segments of the other side. Check the file's name and its terminology.")
    if not labels.array.any():
        raise UserError(f"{path.name} holds none of the structures at this ear. Check that it belongs to this result.")
    if abs(Registration(scan.volume, value_range(scan.volume), atlas.template).judge(pose).fit - pose.fit) > 0.15:
        raise UserError(_OTHER_SCAN)
    scale = calibrate(scan.volume, pose, atlas.template)
    hu = EarImage(scan.volume, scale.gain, scale.offset).hu_around(REGION.moved(pose.atlas_to_patient))
    if hu is None:
        raise UserError(_OTHER_SCAN)
    volumes = {
        s.name: round(float(mask.array.sum() * labels.grid.voxel_mm3), 2) for s, mask in masks_of(labels).items()
    }
    before = {name: Verdict(**verdict) for name, verdict in entry["structures"].items()}
    verdicts = {
        name: _after_editing(before.get(name), volumes.get(name, 0.0)) for name in BY_NAME if name in before | volumes
    }
    landmarks = {name: np.array(point) for name, point in entry["landmarks_lps_mm"].items()}
    return Ear(
        pose, labels, hu, landmarks, verdicts, entry["warnings"], np.array(entry["scan_voxel_mm"]), series=scan.series
    )


def _after_editing(before: Verdict | None, volume_mm3: float) -> Verdict:
    """An edited structure keeps its flags, since no check has seen the edit."""
    if before and abs(before.volume_mm3 - volume_mm3) < 0.006:
        return before
    if not volume_mm3:
        return Verdict(0.0, "not drawn", "it was removed by the user")
    if before is None or before.status == "not drawn":
        return Verdict(volume_mm3, "check", "it was drawn by the user")
    return Verdict(volume_mm3, before.status, before.reason and f"before the user's edit, {before.reason}")
