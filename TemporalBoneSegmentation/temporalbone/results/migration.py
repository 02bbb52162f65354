"""Fill in what earlier releases did not write into a report, so that its readers need know only today's keys."""

from typing import Any

from .. import first_release


def upgraded(report: dict[str, Any]) -> dict[str, Any]:
    """A key that the report has always wins."""
    weights_sha256 = first_release.WEIGHTS_SHA256 if report["options"]["model"] == "bundled" else None
    ears = {side: _upgraded_ear(ear) for side, ear in report["ears"].items()}
    return (
        {"weights_sha256": weights_sha256, "label": ""}
        | report
        | {"options": {"plan": False} | report["options"], "ears": ears}
    )


def _upgraded_ear(ear: dict[str, Any]) -> dict[str, Any]:
    unsure = [name for name, verdict in ear["structures"].items() if first_release.UNSURE_REASON in verdict["reason"]]
    implied: dict[str, Any] = {
        "atlas_sha256": first_release.ATLAS_SHA256,
        "model_unsure_of": unsure,
        "inferred": {},
        "inferred_at_mm": {},
        "ear_canal_wall_mm": None,
        "scan_digest": None,
        "implant": None,
        "electrode": None,
        "chosen_entry_mm": None,
    }
    volumes = {name: {"volume_mm3": verdict["volume_mm3"]} for name, verdict in ear["structures"].items()}
    structures = {
        name: {"reviewed": False, "place_lps_mm": None} | verdict for name, verdict in ear["structures"].items()
    }
    findings = {name: {"place_lps_mm": None} | each for name, each in ear.get("findings", {}).items()}
    measurements = {
        name: {"value": each.get("value_mm"), "unit": "mm", "under": False} | each
        for name, each in ear["measurements"].items()
    }
    return (
        implied
        | {"model_drew": volumes, "judged": volumes}
        | ear
        | {"structures": structures, "findings": findings, "measurements": measurements}
    )
