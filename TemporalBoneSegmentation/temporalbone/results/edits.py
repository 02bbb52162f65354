"""What a person has done to an ear since the model drew it, and since it was last judged. It needs no scan or torch."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from ..atlas.shipped import atlas_folder, places_in
from ..errors import UserError
from ..imaging.fingerprint import EMPTY, Fingerprint
from ..imaging.geometry import apply
from ..imaging.masks import masks_of
from ..structures import BY_NAME, Side, Structure
from .folder import read_report
from .record import EarRecord, Report
from .segments import Segments, read_segments

_ROOM_FOR_EDITS_MM = 20  # Labels that lie further outside the temporal bone are passed over.


@dataclass(frozen=True, eq=False)
class StoredEar:
    segments: Segments
    side: Side
    record: EarRecord

    @staticmethod
    def read(path: Path, side: Side, record: EarRecord) -> "StoredEar":
        if not path.is_file():
            raise UserError(
                f"{path.name} is missing from the result folder. Restore it, or choose the other ear with --side."
            )
        return StoredEar.of(read_segments(path), side, record, path.name)

    @staticmethod
    def of(segments: Segments, side: Side, record: EarRecord, name: str) -> "StoredEar":
        """`name` stands for the segmentation in a refusal."""
        if segments.sides - {side}:
            raise UserError(f"{name} holds segments of the other side. Check the file's name and its terminology.")
        grid = segments.labels.grid
        region = places_in(atlas_folder(record.atlas_sha256)).temporal_bone
        region_mm = apply(np.array(record.atlas_to_lps), region.corners_mm)
        labels = segments.labels.crop(grid.box_around(region_mm, _ROOM_FOR_EDITS_MM / grid.spacing_mm))
        if not labels.array.any():
            raise UserError(f"{name} holds none of the structures at this ear. Check that it belongs to this result.")
        return StoredEar(replace(segments, labels=labels), side, record)

    @cached_property
    def fingerprints(self) -> dict[Structure, Fingerprint]:
        """Only a structure that is drawn has one."""
        to_atlas = np.linalg.inv(self.record.atlas_to_lps)
        return {each: Fingerprint.of(mask, to_atlas) for each, mask in masks_of(self.segments.labels).items()}

    @property
    def digest(self) -> str:
        """It covers all that a person may change: the outlines, the marks, their segments and the drill's entry."""
        to_atlas = np.linalg.inv(self.record.atlas_to_lps)
        parts = [(each.name, fingerprint) for each, fingerprint in self.fingerprints.items()]
        own = [(each.name, each.colour, Fingerprint.of(each.mask, to_atlas)) for each in self.segments.own]
        marks = sorted(each.name for each in self.reviewed)
        return hashlib.sha256(repr((parts, own, marks, *(self.record.chosen_entry_mm or ()))).encode()).hexdigest()

    @property
    def model_drew(self) -> dict[Structure, Fingerprint]:
        return {BY_NAME[name]: fingerprint for name, fingerprint in self.record.model_drew.items()}

    @property
    def edited(self) -> frozenset[Structure]:
        return self.changed_since(self.model_drew)

    @property
    def out_of_date(self) -> frozenset[Structure]:
        """These structures have changed since the report was written."""
        return self.changed_since({BY_NAME[name]: fingerprint for name, fingerprint in self.record.judged.items()})

    @property
    def reviewed(self) -> frozenset[Structure]:
        """A mark lapses when its structure changes."""
        return self.record.reviewed - self.out_of_date

    def changed_since(self, earlier: Mapping[Structure, Fingerprint]) -> frozenset[Structure]:
        """A structure of which too little is known to tell counts as unchanged."""
        now = self.fingerprints
        known = {*earlier, *now}
        return frozenset(each for each in known if earlier.get(each, EMPTY).differs_from(now.get(each, EMPTY)))


def stored_ears(folder: Path, report: Report) -> dict[Side, StoredEar]:
    """An ear whose segmentation file is gone is left out."""
    paths = {side: folder / f"{side}.seg.nrrd" for side in report.ears}
    return {side: StoredEar.read(path, side, report.ears[side]) for side, path in paths.items() if path.is_file()}


def holds_work(folder: Path) -> bool:
    """Whether a person has edited, reviewed or added anything in a result. If it cannot be read, they may have."""
    try:
        ears = stored_ears(folder, read_report(folder)).values()
    except UserError:
        return True
    return any(ear.edited or ear.reviewed or ear.segments.own or ear.record.chosen_entry_mm for ear in ears)
