"""What a user should know about a whole ear."""

from collections.abc import Iterator

import numpy as np

from ..anatomy.posed_scan import DENSE_BONE_HU, POOR_FIT, PosedScan, is_over
from ..scans.scan import size_text

SIDE_UNVERIFIED = "Side unverified"
_FINE_ENOUGH_MM = 0.7  # Coarser voxels get a warning. A guess.


def ear_warnings(scan: PosedScan) -> list[str]:
    warnings = []
    if not scan.source.oriented:
        warnings.append(f"{SIDE_UNVERIFIED}: the file states no orientation, so left and right may be swapped.")
    elif not scan.pose.lies_as_in_a_head:
        warnings.append(
            f"{SIDE_UNVERIFIED}: the ear does not lie as in a patient's head. That is normal for a specimen; "
            "otherwise the file's orientation is wrong, and left and right may be swapped."
        )
    if scan.pose.fit < POOR_FIT:
        warnings.append(
            "The ear fits the atlas poorly, as it does if it is drilled, sclerotic or malformed, or wrongly posed."
        )
    if scan.pose.refinement_failed:
        warnings.append("Registration to the chosen micro-CT failed, so the pose is the bundled atlas's.")
    return warnings + list(_of_the_image(scan))


def _of_the_image(scan: PosedScan) -> Iterator[str]:
    if is_over(scan.voxel_mm[2], _FINE_ENOUGH_MM):
        seen = (
            f"The image is as blurred as slices of {scan.hidden_thickness_mm:g} mm, though its voxels are smaller."
            if scan.hidden_thickness_mm
            else f"The voxels are {size_text(scan.voxel_mm)} here."
        )
        yield f"{seen} Small structures need {_FINE_ENOUGH_MM} mm or finer."
    if scan.is_noisy:
        yield f"The scan is very noisy ({scan.noise_hu:,.0f} HU in soft tissue), so disease may not show."
    if scan.steps:
        yield "The image jumps between two slices here: the patient moved, or slices are missing."
    if scan.field.blanks:
        yield "Some slices through this ear are blank."
    if scan.calibration.estimated:
        yield "The scan's values are not Hounsfield units. They were scaled by the ear's own bone and soft tissue."
        if np.isfinite(scan.ceiling_hu):
            yield "The scan's highest values are cut off, as in an export with a display window."
    elif scan.ceiling_hu < DENSE_BONE_HU:
        yield f"The scan's values are cut off at {scan.ceiling_hu:,.0f} HU, which is below dense bone."
