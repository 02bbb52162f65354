"""From a view to a judged and measured ear. A fresh ear and one that is opened again both come through here."""

from collections.abc import Callable

from ..ear import Ear, Finding
from ..imaging.geometry import apply
from .measurements import measure
from .statuses import judge
from .view import EarView

FINDINGS: dict[str, Callable[[EarView], Finding]] = {}
"""The named findings, each of which answers yes, no or cannot tell."""


def assemble(view: EarView, warnings: list[str]) -> Ear:
    verdicts = judge(view)
    to_patient = view.pose.atlas_to_patient
    return Ear(
        atlas=view.atlas,
        pose=view.pose,
        labels=view.labels,
        hu=view.hu.moved(to_patient),
        calibration=view.calibration,
        voxel_mm=view.voxel_mm,
        series=view.scan.series,
        landmarks_lps_mm={name: apply(to_patient, point) for name, point in view.atlas.landmarks_mm.items()},
        structures=verdicts,
        measurements=measure(view, verdicts),
        findings={name: look_for(view) for name, look_for in FINDINGS.items()},
        warnings=warnings,
        unsure=view.unsure,
        inferred=view.inferred,
        edited=view.edited,
    )
