"""What a user should know about a whole ear or a whole result."""

from collections.abc import Iterator

import numpy as np

from ..catalogue import BUNDLED
from ..ear import Ear
from ..options import Options
from ..scans.scan import size_text
from ..structures import Side
from .survey import DENSE_BONE_HU, POOR_FIT, Survey, is_over

_FINE_ENOUGH_MM = 0.7


def ear_warnings(survey: Survey, registered: bool = True) -> list[str]:
    warnings = []
    if not survey.scan.oriented:
        warnings.append("Side unverified: the file states no orientation, so left and right may be swapped.")
    elif not survey.pose.lies_as_in_a_head:
        warnings.append(
            "Side unverified: the ear does not lie as in a patient's head. That is normal for a specimen; "
            "otherwise the file's orientation is wrong, and left and right may be swapped."
        )
    if survey.pose.fit < POOR_FIT:
        warnings.append("The ear fits the atlas poorly. Check every structure against the scan.")
    if not registered:
        warnings.append("Registration to the chosen micro-CT failed, so the pose is the bundled atlas's.")
    return warnings + list(_of_the_image(survey))


def _of_the_image(survey: Survey) -> Iterator[str]:
    if is_over(survey.voxel_mm[2], _FINE_ENOUGH_MM):
        seen = (
            f"The image is as blurred as slices of {survey.hidden_thickness_mm:g} mm, though its voxels are smaller."
            if survey.hidden_thickness_mm
            else f"The voxels are {size_text(survey.voxel_mm)} here."
        )
        yield f"{seen} Small structures need {_FINE_ENOUGH_MM} mm or finer."
    if survey.steps:
        yield "The image jumps between two slices here: the patient moved, or slices are missing."
    if survey.field.blanks:
        yield "Some slices through this ear are blank."
    if survey.calibration.estimated:
        yield "The scan's values are not Hounsfield units. They were scaled by the ear's own bone and soft tissue."
        if np.isfinite(survey.ceiling_hu):
            yield "The scan's highest values are cut off, as in an export with a display window."
    elif survey.ceiling_hu < DENSE_BONE_HU:
        yield f"The scan's values are cut off at {survey.ceiling_hu:,.0f} HU, which is below dense bone."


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
