"""What a user should know about a whole ear or a whole result."""

from ..atlas.calibration import Calibration
from ..atlas.pose import Pose
from ..catalogue import BUNDLED
from ..ear import Ear
from ..imaging.geometry import Array
from ..options import Options
from ..scans.scan import Scan, size_text
from ..structures import Side
from .statuses import POOR_FIT

_FINE_ENOUGH_MM = 0.7
_LYING_STRAIGHT_DEGREES = 80


def ear_warnings(
    scan: Scan, pose: Pose, calibration: Calibration, voxel_mm: Array, registered: bool = True
) -> list[str]:
    warnings = []
    if not scan.oriented:
        warnings.append("Side unverified: the file states no orientation, so left and right may be swapped.")
    elif pose.tilt_degrees > _LYING_STRAIGHT_DEGREES:
        warnings.append(
            "Side unverified: the ear does not lie as in a patient's head. That is normal for a specimen; "
            "otherwise the file's orientation is wrong, and left and right may be swapped."
        )
    if pose.fit < POOR_FIT:
        warnings.append("The ear fits the atlas poorly. Check every structure against the scan.")
    if not registered:
        warnings.append("Registration to the chosen micro-CT failed, so the pose is the bundled atlas's.")
    if voxel_mm.max() > _FINE_ENOUGH_MM + 0.01:
        warnings.append(
            f"The voxels are {size_text(voxel_mm)} here. Small structures need {_FINE_ENOUGH_MM} mm or finer."
        )
    if calibration.estimated:
        warnings.append(
            "The scan's values are not Hounsfield units. They were scaled by the ear's own bone and soft tissue."
        )
    return warnings


def notes_on(ears: dict[Side, Ear], options: Options, series_count: int, from_landmarks: bool) -> list[str]:
    notes = (
        [] if options.model == BUNDLED else ["The statuses rest on limits that were measured for the bundled model."]
    )
    for side in options.sides:
        if side not in ears:
            notes.append(
                f"The landmarks mark one ear, so the {side} was not looked for."
                if from_landmarks
                else f"No {side} ear was found."
            )
        elif series_count > 1:
            chosen = f"series {ears[side].series} ({size_text(ears[side].voxel_mm)})"
            notes.append(f"Of {series_count} CT series, {chosen} was used for the {side} ear.")
    return notes
