"""The content of `report.json`. It holds no patient identifier and no path."""

import unicodedata
from collections.abc import Mapping
from dataclasses import asdict
from typing import TYPE_CHECKING, Any, NamedTuple

from .. import __version__
from ..errors import UserError
from ..imaging.geometry import apply

if TYPE_CHECKING:
    from ..ear import Ear, Finding, Measurement, Result

FORMAT = 1
LONGEST_LABEL = 80
PURPOSE = "For research and teaching. Not a medical device."
ANSWERS = {True: "yes", False: "no", None: "cannot tell"}
"""How a finding's `present` is shown to a reader."""


class Attention(NamedTuple):
    name: str
    heading: str
    evidence: str


def by_urgency(findings: Mapping[str, Mapping[str, Any]]) -> tuple[list[Attention], str]:
    """Each yes and then each cannot tell, and one line for the rest."""
    lines = [
        Attention(name, f"{name}: {ANSWERS[present]}.", finding["reason"])
        for present in (True, None)
        for name, finding in findings.items()
        if finding["present"] is present
    ]
    absent = [name for name, finding in findings.items() if finding["present"] is False]
    return lines, f"Not found: {', '.join(absent)}." if absent else ""


def status_text(status: str, edited: bool | None, reviewed: bool) -> str:
    """A structure's status, with what a person has done to it."""
    done = [word for word, holds in (("edited", edited), ("reviewed", reviewed)) if holds]
    return f"{status} ({', '.join(done)})" if done else status


def checked_label(label: str) -> str:
    label = " ".join(label.split())
    if len(label) > LONGEST_LABEL or any(unicodedata.category(letter) in ("Cc", "Cs") for letter in label):
        raise UserError(f"The label must be plain text of at most {LONGEST_LABEL} characters.")
    return label


def report_of(result: "Result") -> dict[str, Any]:
    return {
        "format": FORMAT,
        "software": __version__,
        "purpose": PURPOSE,
        "label": checked_label(result.label),
        "options": result.options.for_report(),
        "weights_sha256": result.weights_sha256,
        "notes": result.notes,
        "ears": {side: entry_of(ear) for side, ear in result.ears.items()},
    }


def assessment_of(ear: "Ear") -> dict[str, Any]:
    """What is said about an ear: the part of its entry that follows an edit."""
    return {
        "structures": {name: asdict(verdict) for name, verdict in ear.structures.items()},
        "edited": {structure.name: changed for structure, changed in ear.edits.items()},
        "judged": {structure.name: asdict(fingerprint) for structure, fingerprint in ear.judged.items()},
        "scan_digest": ear.scan_digest,
        "warnings": ear.warnings,
        "measurements": {name: _measurement(measurement) for name, measurement in ear.measurements.items()},
        "findings": {name: _finding(finding, ear) for name, finding in ear.findings.items()},
        **(asdict(ear.plan) if ear.plan else {}),
    }


def _finding(finding: "Finding", ear: "Ear") -> dict[str, Any]:
    place_mm = finding.place_mm
    place_lps_mm = None if place_mm is None else apply(ear.pose.atlas_to_patient, place_mm).round(2).tolist()
    answer = {"present": finding.present, "reason": finding.reason, "place_lps_mm": place_lps_mm}
    return answer | {"value": finding.value, **asdict(finding.criterion)} if finding.criterion else answer


def _measurement(measurement: "Measurement") -> dict[str, Any]:
    markup = measurement.markup
    return {
        "value": measurement.value,
        "unit": measurement.unit,
        **({"value_mm": measurement.value} if measurement.unit == "mm" else {}),
        "under": measurement.under,
        "error": measurement.error,
        "normal_range": measurement.normal_range,
        "status": measurement.status,
        "reason": measurement.reason,
        "markup": markup.kind if markup else None,
        "points_lps_mm": markup.points_lps_mm if markup else [],
    }


def entry_of(ear: "Ear") -> dict[str, Any]:
    return {
        "landmarks_lps_mm": {name: point.round(2).tolist() for name, point in ear.landmarks_lps_mm.items()},
        **assessment_of(ear),
        "model_drew": {structure.name: asdict(fingerprint) for structure, fingerprint in ear.drawn.items()},
        "model_unsure_of": sorted(structure.name for structure in ear.unsure),
        "inferred": {structure.name: doubt.text for structure, doubt in ear.inferred.items()},
        "inferred_at_mm": {structure.name: doubt.place_mm for structure, doubt in ear.inferred.items()},
        "ear_canal_wall_mm": None if ear.ear_canal_wall_mm is None else ear.ear_canal_wall_mm.tolist(),
        "atlas_sha256": ear.atlas.sha256,
        "atlas_to_lps": ear.pose.atlas_to_patient.round(6).tolist(),
        "atlas_fit": round(ear.pose.fit, 3),
        "scan_voxel_mm": ear.voxel_mm.round(3).tolist(),
        "to_hu": {"gain": ear.calibration.gain, "offset": ear.calibration.offset + 0.0},
        "series": ear.series,
    }
