"""What a person has done to an ear since the model drew it, and since it was last judged. It needs no scan or torch."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from ..atlas.shipped import atlas_folder, places_in
from ..errors import UserError
from ..imaging.fingerprint import EMPTY, Fingerprint
from ..imaging.geometry import apply
from ..imaging.masks import split_labels
from ..structures import BY_LABEL, BY_NAME, Side, Structure
from .folder import read_report
from .segments import Segments, read_segments

_ROOM_FOR_EDITS_MM = 20


@dataclass(frozen=True, eq=False)
class StoredEar:
    segments: Segments
    entry: Mapping[str, Any]
    """The ear's part of the report."""

    @staticmethod
    def read(path: Path, side: Side, entry: Mapping[str, Any]) -> "StoredEar":
        if not path.is_file():
            raise UserError(
                f"{path.name} is missing from the result folder. Restore it, or choose the other ear with --side."
            )
        return StoredEar.of(read_segments(path), side, entry, path.name)

    @staticmethod
    def of(segments: Segments, side: Side, entry: Mapping[str, Any], name: str) -> "StoredEar":
        """`name` stands for the segmentation in a refusal."""
        if segments.sides - {side}:
            raise UserError(f"{name} holds segments of the other side. Check the file's name and its terminology.")
        grid = segments.labels.grid
        region = places_in(atlas_folder(entry["atlas_sha256"])).temporal_bone
        region_mm = apply(np.array(entry["atlas_to_lps"]), region.corners_mm)
        labels = segments.labels.crop(grid.box_around(region_mm, _ROOM_FOR_EDITS_MM / grid.spacing_mm))
        if not labels.array.any():
            raise UserError(f"{name} holds none of the structures at this ear. Check that it belongs to this result.")
        return StoredEar(replace(segments, labels=labels), entry)

    @cached_property
    def fingerprints(self) -> dict[Structure, Fingerprint]:
        """Of the structures that are drawn."""
        to_atlas = np.linalg.inv(self.entry["atlas_to_lps"])
        masks = split_labels(self.segments.labels)
        return {BY_LABEL[label]: Fingerprint.of(mask, to_atlas) for label, mask in masks.items()}

    @property
    def digest(self) -> str:
        """Of all that a person may change: the outlines, the marks, their own segments and the drill's entry."""
        to_atlas = np.linalg.inv(self.entry["atlas_to_lps"])
        parts = [(each.name, fingerprint) for each, fingerprint in self.fingerprints.items()]
        own = [(each.name, each.colour, Fingerprint.of(each.mask, to_atlas)) for each in self.segments.own]
        marks = sorted(each.name for each in self.reviewed)
        return hashlib.sha256(repr((parts, own, marks, *(self.entry["chosen_entry_mm"] or ()))).encode()).hexdigest()

    @property
    def model_drew(self) -> dict[Structure, Fingerprint]:
        return self._recorded("model_drew")

    @property
    def edited(self) -> frozenset[Structure]:
        return self._known_to_differ_from(self.model_drew)

    @property
    def out_of_date(self) -> frozenset[Structure]:
        """The structures that have changed since the report was written."""
        return self._known_to_differ_from(self._recorded("judged"))

    @property
    def reviewed(self) -> frozenset[Structure]:
        """A mark lapses when its structure changes."""
        marked = (BY_NAME[name] for name, verdict in self.entry["structures"].items() if verdict["reviewed"])
        return frozenset(marked) - self.out_of_date

    def _recorded(self, key: str) -> dict[Structure, Fingerprint]:
        return {BY_NAME[name]: Fingerprint(**parts) for name, parts in self.entry[key].items()}

    def _known_to_differ_from(self, earlier: Mapping[Structure, Fingerprint]) -> frozenset[Structure]:
        now = self.fingerprints
        return frozenset(
            each for each in {*earlier, *now} if earlier.get(each, EMPTY).differs_from(now.get(each, EMPTY))
        )


def stored_ears(folder: Path, report: Mapping[str, Any]) -> dict[Side, StoredEar]:
    """Those whose segmentation is still there."""
    paths = {side: folder / f"{side}.seg.nrrd" for side in report["ears"]}
    return {side: StoredEar.read(path, side, report["ears"][side]) for side, path in paths.items() if path.is_file()}


def holds_work(folder: Path) -> bool:
    """Whether a person has edited, reviewed or added anything in a result. If it cannot be read, they may have."""
    try:
        ears = stored_ears(folder, read_report(folder)).values()
    except UserError:
        return True
    return any(ear.edited or ear.reviewed or ear.segments.own or ear.entry["chosen_entry_mm"] for ear in ears)
