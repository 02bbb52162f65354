"""The widths of three channels: the vestibular aqueduct, the internal auditory canal and the cochlear aperture."""

import numpy as np

from ...ear import Ear, Finding
from ...findings.cochlea import cochlear_frame
from ...findings.view import EarView
from ...imaging.geometry import Array, apply
from ...imaging.resampling import at_points
from ...structures import INTERNAL_AUDITORY_CANAL, VESTIBULAR_AQUEDUCT
from .answers import Threshold, doubted

LARGE_AQUEDUCT = Threshold(yes_if="over", value=1.5, error=0.7, thickest_mm=0.8)
"""On thicker slices, the cells around it blur to the values of fluid."""
NARROW_CANAL = Threshold(yes_if="under", value=2.0, error=0.6, thickest_mm=2.0)
NARROW_APERTURE = Threshold(yes_if="under", value=1.5, error=0.7, thickest_mm=0.8)

_ACROSS_MM = np.arange(-4, 4.01, 0.05)
_AIR_HU = -300.0
_WALL = 0.4
"""Of the density from fluid to the otic capsule. The walls here are thinner or less dense than that."""
_AQUEDUCTS_MOUTH_MM = np.array([0.8, 2.8, 1.0])
"""In the vestibule's wall, before the common crus. Model-labelled on the atlas."""
_MIDDLE_MM = 0.8
_MOSTLY_ONE_PIECE = 0.8
_MOST_CHORDS = 150
_SECTION_MM = 0.4
_BELOW_THE_BASAL_TURN_MM = np.arange(-1.6, -0.19, 0.2)
_WIDEST_APERTURE_MM = 3.2
_OFF_THE_AXIS_MM = np.arange(-0.4, 0.41, 0.2)


def _chords_mm(view: EarView, points_mm: Array, directions: Array, wall: float, least_hu: float) -> Array:
    """For each point and direction, the length of the run through the point that is less dense than the wall."""
    values = at_points(view.survey.hu, points_mm[..., None, None, :] + _ACROSS_MM[:, None] * directions[:, None])
    inside = (values > least_hu) & (values < view.labyrinth.hu_of(wall))
    middle = len(_ACROSS_MM) // 2
    steps = np.cumprod(inside[..., middle:], -1).sum(-1) + np.cumprod(inside[..., middle::-1], -1).sum(-1) - 1
    return np.asarray(steps.clip(0) * (_ACROSS_MM[1] - _ACROSS_MM[0]))


def large_aqueduct(view: EarView, ear: Ear) -> Finding:
    """The outline gives the place, and the scan the width."""
    points_mm = view.outlines[VESTIBULAR_AQUEDUCT].samples_mm
    along_mm = np.linalg.norm(points_mm - _AQUEDUCTS_MOUTH_MM, axis=1)
    off_middle_mm = np.abs(along_mm - np.percentile(along_mm, 95) / 2)
    middle_mm = points_mm[off_middle_mm < off_middle_mm.min() + _MIDDLE_MM]
    middle_mm = middle_mm[:: len(middle_mm) // _MOST_CHORDS + 1]
    angles = np.radians(np.arange(0, 180, 15))
    widths_mm = _chords_mm(view, middle_mm, np.c_[np.cos(angles), np.sin(angles), 0 * angles], _WALL, _AIR_HU).min(1)
    widest = widths_mm.argsort()[int(0.9 * len(widths_mm))]
    words = f"It is {widths_mm[widest]:.1f} mm wide at its midpoint."
    if widths_mm[widest] < view.survey.voxel_mm[1]:
        words = "At its midpoint it is narrower than the scan resolves."
    finding = LARGE_AQUEDUCT.answer(view, widths_mm[widest], middle_mm[widest], words)
    counts = view.outlines[VESTIBULAR_AQUEDUCT].counts
    if finding.present and counts.max() < _MOSTLY_ONE_PIECE * counts.sum():
        return doubted(finding, "But it is drawn in pieces, and this one may be a wet cell.")
    if finding.present is False and view.labyrinth.is_drained:
        return doubted(finding, "But in a drained specimen it cannot be told from a cell.")
    return doubted(finding, "The scan's highest values are cut off.") if _is_clipped(view) else finding


def _is_clipped(view: EarView) -> bool:
    return view.survey.ceiling_hu < view.labyrinth.metal_hu and view.labyrinth.capsule_hu > view.survey.ceiling_hu - 1


def canals_middle_mm(view: EarView) -> tuple[Array, Array]:
    """A section across the internal auditory canal, halfway along it, and the two directions in that section."""
    points_mm = view.outlines[INTERNAL_AUDITORY_CANAL].samples_mm
    outwards = points_mm.mean(0) - view.atlas.places.fundus_mm
    axes = np.linalg.svd(points_mm - points_mm.mean(0), full_matrices=False)[2]
    axes = axes[np.argsort(-np.abs(axes @ outwards))]
    along_mm = points_mm @ axes[0]
    off_middle_mm = np.abs(along_mm - (along_mm.min() + along_mm.max()) / 2)
    return points_mm[off_middle_mm < off_middle_mm.min() + _SECTION_MM], axes[1:]


def narrow_canal(view: EarView, ear: Ear) -> Finding:
    section_mm, across = canals_middle_mm(view)
    # An ellipse is four standard deviations of its points wide.
    width_mm = 4 * np.sqrt(np.linalg.eigvalsh(np.cov(across @ section_mm.T, bias=True))[0].clip(0))
    return NARROW_CANAL.answer(view, width_mm, section_mm.mean(0), f"It is {width_mm:.1f} mm wide at its midpoint.")


def narrow_aperture(view: EarView, ear: Ear) -> Finding:
    """The narrowest level between the fundus and the modiolus, at its widest, in the axial plane."""
    frame = cochlear_frame(view.labyrinth.landmarks_mm)
    level = np.cross(frame[:3, 2], (0, 0, 1))
    level = level / np.linalg.norm(level)
    offsets_mm = np.stack(np.meshgrid(_OFF_THE_AXIS_MM, _OFF_THE_AXIS_MM), -1).reshape(-1, 2)
    points_mm = apply(frame, [[(*offset, depth) for offset in offsets_mm] for depth in _BELOW_THE_BASAL_TURN_MM])
    # Blur makes the middle of a narrow channel denser, and its wall lies halfway up from there.
    walls = _WALL + view.labyrinth.density(points_mm).min(1).clip(0, _WALL) / 2
    widths_mm = np.array(  # No cells lie here, so air is a specimen's drained lumen.
        [_chords_mm(view, row, level[None], wall, -np.inf)[:, 0] for row, wall in zip(points_mm, walls, strict=True)]
    )
    depth = int(widths_mm.max(1).argmin())
    width_mm = widths_mm[depth].max()
    words = f"It is {width_mm:.1f} mm wide at the base of the modiolus."
    finding = NARROW_APERTURE.answer(view, width_mm, points_mm[depth, widths_mm[depth].argmax()], words)
    if ear.findings["electrode"].present or _is_clipped(view):
        return doubted(finding, "Metal or clipping distorts the scan's values here.")
    if width_mm > _WIDEST_APERTURE_MM:
        return doubted(finding, "That is too wide to be true: its walls may be too thin to show.")
    return finding
