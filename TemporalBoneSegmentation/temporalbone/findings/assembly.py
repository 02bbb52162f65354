"""From a view to a judged and measured ear. A fresh ear and one that is opened again both come through here."""

from ..ear import Ear
from ..imaging.geometry import apply
from .checklist.table import findings_of
from .measurements import measure
from .statuses import judge
from .view import EarView


def assemble(view: EarView, warnings: list[str]) -> Ear:
    survey = view.survey
    findings = findings_of(view)
    verdicts = judge(view, findings)
    to_patient = survey.pose.atlas_to_patient
    return Ear(
        atlas=view.atlas,
        pose=survey.pose,
        labels=view.labels,
        hu=survey.hu.moved(to_patient),
        calibration=survey.calibration,
        voxel_mm=survey.voxel_mm,
        series=survey.scan.series,
        scan_digest=survey.scan.digest,
        landmarks_lps_mm={name: apply(to_patient, point) for name, point in view.atlas.landmarks_mm.items()},
        structures=verdicts,
        measurements=measure(view, verdicts, findings),
        findings=findings,
        warnings=warnings,
        unsure=view.unsure,
        inferred=view.inferred,
        drawn=view.fingerprints if view.stored is None else view.stored,
        judged=view.fingerprints,
        edits=view.edits,
        ear_canal_wall_mm=view.ear_canal_wall_mm,
    )
