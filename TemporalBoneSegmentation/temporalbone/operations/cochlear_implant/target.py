"""The round window, at which an implant is aimed, and the cochlea's frame that starts from it."""

from dataclasses import dataclass

from ...anatomy.cochlea import cochlear_frame
from ...anatomy.ear import Ear
from ...anatomy.round_window import round_window_mm
from ...assessment.findings.table import FINDINGS
from ...assessment.names import FindingName
from ...imaging.geometry import Array

NO_NORMAL_COCHLEA = (FindingName.OSSIFICATION, FindingName.MALFORMED_COCHLEA)


@dataclass(frozen=True, eq=False)
class Target:
    window_mm: Array
    is_seen: bool
    """Otherwise the window is taken at its usual place."""
    frame: Array
    """It maps the cochlea's own frame to the atlas's."""


def target_of(ear: Ear) -> Target:
    landmarks_mm = ear.labyrinth.landmarks_mm
    has_electrode = FINDINGS[FindingName.ELECTRODE].answer_for(ear).present
    seen_mm = None if has_electrode else round_window_mm(ear.labyrinth)
    window_mm = landmarks_mm["round window"] if seen_mm is None else seen_mm
    return Target(window_mm, seen_mm is not None, cochlear_frame(landmarks_mm | {"round window": window_mm}))
