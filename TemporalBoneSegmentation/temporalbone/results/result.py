"""What segmenting a scan gives: for each ear, the ear itself and the record of what is said of it."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from .. import __version__
from ..anatomy.ear import Ear
from ..assessment.assessing import assess
from ..assessment.records import ChecklistFinding, Finding, Measurement, Verdict
from ..imaging.geometry import Volume
from ..operations.operation import Operation
from ..options import BUNDLED, Options
from ..scans.scan import size_text
from ..structures import Side, Structure
from .record import EarRecord, RecordedOptions, Report, ToHounsfield, checked_label


@dataclass(frozen=True, eq=False)
class EarResult:
    ear: Ear
    record: EarRecord

    @staticmethod
    def of(
        ear: Ear,
        operations: Sequence[Operation[Any]] = (),
        earlier: EarRecord | None = None,
        reviewed: Collection[Structure] = (),
    ) -> "EarResult":
        """Assess and plan an ear. One that is opened again keeps what its `earlier` record says of the scan."""
        also = [name for operation in operations for name in (*operation.findings, *operation.measurements)]
        assessment = assess(ear, also, reviewed, earlier.warnings if earlier else None)
        chosen_entry_mm = earlier.chosen_entry_mm if earlier else None
        scan = ear.scan
        record = EarRecord(
            **vars(assessment),
            plans={operation.name: operation.plan(ear, assessment, chosen_entry_mm) for operation in operations},
            chosen_entry_mm=chosen_entry_mm,
            judged={structure.name: fingerprint for structure, fingerprint in ear.fingerprints.items()},
            scan_digest=scan.source.digest,
            landmarks_lps_mm={name: ear.lps_mm(point) for name, point in ear.atlas.landmarks_mm.items()},
            model_drew={structure.name: fingerprint for structure, fingerprint in ear.model_drew.items()},
            model_unsure_of=sorted(structure.name for structure in ear.unsure),
            inferred={structure.name: doubt.text for structure, doubt in ear.inferred.items()},
            inferred_at_mm={structure.name: doubt.place_mm for structure, doubt in ear.inferred.items()},
            ear_canal_wall_mm=None if ear.ear_canal_wall_mm is None else ear.ear_canal_wall_mm.tolist(),
            atlas_sha256=ear.atlas.sha256,
            atlas_to_lps=ear.atlas_to_patient.round(6).tolist(),
            atlas_fit=round(scan.pose.fit, 3),
            scan_voxel_mm=scan.voxel_mm.round(3).tolist(),
            to_hu=ToHounsfield(scan.calibration.gain, scan.calibration.offset + 0.0),
            series=scan.source.series,
        )
        if earlier:
            record = replace(
                record,
                landmarks_lps_mm=earlier.landmarks_lps_mm,
                scan_voxel_mm=earlier.scan_voxel_mm,
                to_hu=earlier.to_hu,
                series=earlier.series,
            )
        return EarResult(ear, record)

    def with_ear(self, ear: Ear, operations: Sequence[Operation[Any]]) -> "EarResult":
        """The result of the same ear, once it has gained structures or is to be planned otherwise."""
        return EarResult.of(ear, operations, self.record, self.record.reviewed)

    @property
    def labels(self) -> Volume:
        return self.ear.labels

    @property
    def structures(self) -> dict[str, Verdict]:
        return self.record.structures

    @property
    def measurements(self) -> dict[str, Measurement]:
        return self.record.measurements

    @property
    def findings(self) -> dict[str, ChecklistFinding | Finding]:
        return self.record.findings


@dataclass(frozen=True, eq=False)
class Result:
    ears: dict[Side, EarResult]
    options: Options
    weights_sha256: str | None
    notes: list[str] = field(default_factory=list)
    label: str = ""
    """These are the user's own words for the report's head."""

    @property
    def report(self) -> Report:
        return Report(
            software=__version__,
            label=checked_label(self.label),
            options=RecordedOptions.of(self.options),
            weights_sha256=self.weights_sha256,
            notes=self.notes,
            ears={side: each.record for side, each in self.ears.items()},
        )


def notes_on(ears: dict[Side, EarResult], options: Options, series_count: int, from_landmarks: bool) -> list[str]:
    notes = []
    if options.model != BUNDLED:
        notes.append("The statuses rest on limits that were measured for the bundled model.")
    for side in options.sides:
        if side not in ears and from_landmarks:
            notes.append(f"The landmarks mark one ear, so the {side} was not looked for.")
        elif side not in ears:
            notes.append(f"No {side} ear was found.")
        elif series_count > 1:
            scan = ears[side].ear.scan
            chosen = f"series {scan.source.series} ({size_text(scan.voxel_mm)})"
            notes.append(f"Of {series_count} CT series, {chosen} was used for the {side} ear.")
    return notes
