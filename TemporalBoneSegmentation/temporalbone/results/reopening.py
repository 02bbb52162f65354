"""Open a result folder again, with its scan, as the user has left it."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from ..atlas.atlas import Atlas
from ..atlas.pose import Pose
from ..atlas.registration import Registration
from ..doubt import Doubt
from ..ear import Ear
from ..errors import UserError
from ..findings.survey import Survey
from ..findings.view import EarView
from ..imaging.geometry import apply
from ..planning.assembly import assemble_and_plan
from ..scans.reading import read_scan, series_to_reopen
from ..scans.reduction import value_range
from ..scans.scan import Scan
from ..structures import BY_NAME, Side, Structure
from .edits import StoredEar
from .folder import read_report

_SAME_SCAN_FIT = 0.15
"""On the scan that was segmented, the pose fits the atlas within this of how it did then."""


def reopen(
    folder: Path,
    source: Path | Scan,
    sides: tuple[Side, ...],
    series: str | None = None,
    marks: Mapping[Structure, bool] | None = None,
) -> list[Ear]:
    """The ears, judged and measured afresh. `marks` sets or clears the mark that a structure has been reviewed."""
    return [
        replace(assemble_and_plan(view, stored.entry["warnings"]), own_segments=stored.segments.own)
        for view, stored in reopened_views(folder, source, sides, series, marks)
    ]


def reopened_views(
    folder: Path,
    source: Path | Scan,
    sides: tuple[Side, ...],
    series: str | None = None,
    marks: Mapping[Structure, bool] | None = None,
) -> Iterator[tuple[EarView, StoredEar]]:
    entries = read_report(folder)["ears"]
    if not entries.keys() & set(sides):
        raise UserError(f"The result has no {sides[0]} ear.")
    read = lru_cache(1)(read_scan)
    for side in filter(entries.__contains__, sides):
        entry = entries[side]
        scan = source if isinstance(source, Scan) else read(source, series or series_to_reopen(source, entry["series"]))
        stored = StoredEar.read(folder / f"{side}.seg.nrrd", side, entry)
        reviewed = dict.fromkeys(stored.reviewed, True) | dict(marks or {})
        view = _view(stored, scan, frozenset(each for each, marked in reviewed.items() if marked))
        if view.survey.pose.side != side:
            raise UserError(f"The report has a {view.survey.pose.side} ear as the {side}. Segment the scan again.")
        yield view, stored


def is_in(entry: Mapping[str, Any], scan: Scan) -> bool:
    """Whether a scan shows the ear of a report, in its place."""
    return misfit(entry, scan) <= _SAME_SCAN_FIT


def misfit(entry: Mapping[str, Any], scan: Scan) -> float:
    """How differently the ear's pose fits this scan from the one that was segmented. Infinite if it is out of view."""
    atlas = Atlas.shipped(entry["atlas_sha256"])
    pose = Pose(np.array(entry["atlas_to_lps"]), entry["atlas_fit"])
    if not scan.volume.grid.contains(apply(pose.atlas_to_patient, atlas.places.labyrinth.lattice_mm((9, 9, 9)))).any():
        return np.inf
    return abs(Registration(scan.volume, value_range(scan.volume), atlas.template).judge(pose).fit - pose.fit)


def survey_of(entry: Mapping[str, Any], scan: Scan) -> Survey:
    """Of the scan that a report's ear was found in. Any other is refused."""
    if not is_in(entry, scan):
        raise UserError(
            "The scan is not the one that was segmented, or it has been moved since. Give the same scan and series."
        )
    if not scan.thickness_mm and scan.gaps_mm is None:  # A converted copy has lost what its DICOM said.
        scan = replace(scan, thickness_mm=max(entry["scan_voxel_mm"]))
    pose = Pose(np.array(entry["atlas_to_lps"]), entry["atlas_fit"])
    return Survey(scan, pose, Atlas.shipped(entry["atlas_sha256"]))


def _view(stored: StoredEar, scan: Scan, reviewed: frozenset[Structure]) -> EarView:
    entry = stored.entry
    wall_mm = entry["ear_canal_wall_mm"]
    return EarView(
        survey=survey_of(entry, scan),
        labels=stored.segments.labels,
        sought=frozenset(stored.model_drew),
        unsure=frozenset(BY_NAME[name] for name in entry["model_unsure_of"]),
        inferred={
            BY_NAME[name]: Doubt(text, entry["inferred_at_mm"].get(name)) for name, text in entry["inferred"].items()
        },
        stored=stored.model_drew,
        ear_canal_wall_mm=None if wall_mm is None else np.reshape(wall_mm, (-1, 3)),
        reviewed=reviewed,
        planned=entry["implant"] is not None,
        chosen_entry_mm=None if entry["chosen_entry_mm"] is None else np.array(entry["chosen_entry_mm"], float),
    )
