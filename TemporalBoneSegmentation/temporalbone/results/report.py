"""The content of `report.json`. It holds no patient identifier and no path."""

from dataclasses import asdict
from typing import Any

from .. import __version__
from .ear import Ear, Result

FORMAT = 1
PURPOSE = "For research and teaching. Not a medical device."


def report_of(result: Result) -> dict[str, Any]:
    ears = {side: _ear(ear) for side, ear in result.ears.items()}
    return {
        "format": FORMAT,
        "software": __version__,
        "purpose": PURPOSE,
        "options": result.options.for_report(),
        "notes": result.notes,
        "ears": ears,
    }


def findings_of(ear: Ear) -> dict[str, Any]:
    return {
        "structures": {name: asdict(verdict) for name, verdict in ear.structures.items()},
        "warnings": ear.warnings,
        "measurements": {name: asdict(measurement) for name, measurement in ear.measurements.items()},
    }


def _ear(ear: Ear) -> dict[str, Any]:
    return {
        "landmarks_lps_mm": {name: point.round(2).tolist() for name, point in ear.landmarks_lps_mm.items()},
        **findings_of(ear),
        "atlas_to_lps": ear.pose.atlas_to_patient.round(6).tolist(),
        "atlas_fit": round(ear.pose.fit, 3),
        "scan_voxel_mm": ear.voxel_mm.round(3).tolist(),
        "to_hu": {"gain": ear.to_hu[0], "offset": ear.to_hu[1] + 0.0},
        "series": ear.series,
    }
