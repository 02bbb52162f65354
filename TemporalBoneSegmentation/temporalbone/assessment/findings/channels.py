"""The widths of three channels: the vestibular aqueduct, the internal auditory canal and the cochlear aperture."""

import numpy as np

from ...anatomy.cochlea import cochlear_frame
from ...anatomy.ear import Ear
from ...imaging.geometry import Array, apply
from ...imaging.resampling import at_points
from ...structures import INTERNAL_AUDITORY_CANAL, MOSTLY_AIR_HU, VESTIBULAR_AQUEDUCT
from .answers import FINE_MM, Answer, Threshold
from .cochlea import electrode

LARGE_AQUEDUCT = Threshold(
    yes_if="over",
    value=1.5,
    of_what="at its midpoint",
    source="Valvassori's, PMID 19328346",
    error=0.6,  # It covers 95 % of the errors on simulated ears.
    thickest_mm=FINE_MM,  # On 1 mm slices, the cells around it blurred to the values of fluid.
)
# Its error covers 95 % of those on simulated ears.
NARROW_CANAL = Threshold(
    yes_if="under", value=2.0, of_what="at its midpoint", source="PMID 28566097", error=0.6, thickest_mm=2.0
)
# Its error is a guess, and is less than was measured: on simulated ears, 95 % lay within 2.0 mm.
NARROW_APERTURE = Threshold(
    yes_if="under", value=1.5, of_what="at the base of the modiolus", source="PMID 28566097", error=0.7, thickest_mm=0.8
)

_ACROSS_MM = np.arange(-4, 4.01, 0.05)  # A width is read at these distances from its middle. Their span is a guess.
_WALL_DENSITY = 0.4  # A channel ends at this share of the otic capsule's density, since its walls are thin. A guess.
# The mouth lies in the vestibule's wall, before the common crus. It is model-labelled on the atlas.
_AQUEDUCTS_MOUTH_MM = np.array([0.8, 2.8, 1.0])
_MIDDLE_MM = 0.8  # The aqueduct's width is read within this of its midpoint. A guess.
_MOSTLY_ONE_PIECE = 0.8  # For a yes, the aqueduct's largest piece must hold this share of it. A guess.
_MOST_CHORDS = 150  # It is read at no more points than this, to save time.
_SECTION_MM = 0.4  # The internal auditory canal's width is read within this of its midpoint. A guess.
_BELOW_THE_BASAL_TURN_MM = np.arange(-1.6, -0.19, 0.2)  # The aperture is sought at these heights. A guess.
_WIDEST_APERTURE_MM = 3.2  # If it reads wider, its walls are too thin to show. A guess.
_OFF_THE_AXIS_MM = np.arange(-0.4, 0.41, 0.2)  # Its middle is sought this far from the modiolar axis. A guess.


def _chords_mm(ear: Ear, points_mm: Array, directions: Array, wall: float, least_hu: float) -> Array:
    """For each point and direction, the length of the run through the point that is less dense than the wall."""
    values = at_points(ear.scan.hu, points_mm[..., None, None, :] + _ACROSS_MM[:, None] * directions[:, None])
    inside = (values > least_hu) & (values < ear.labyrinth.hu_of(wall))
    middle = len(_ACROSS_MM) // 2
    steps = np.cumprod(inside[..., middle:], -1).sum(-1) + np.cumprod(inside[..., middle::-1], -1).sum(-1) - 1
    return np.asarray(steps.clip(0) * (_ACROSS_MM[1] - _ACROSS_MM[0]))


def large_aqueduct(ear: Ear) -> Answer:
    """The outline gives the place, and the scan the width."""
    points_mm = ear.outlines[VESTIBULAR_AQUEDUCT].samples_mm
    along_mm = np.linalg.norm(points_mm - _AQUEDUCTS_MOUTH_MM, axis=1)
    off_middle_mm = np.abs(along_mm - np.percentile(along_mm, 95) / 2)  # The percentile is a guess.
    middle_mm = points_mm[off_middle_mm < off_middle_mm.min() + _MIDDLE_MM]
    middle_mm = middle_mm[:: len(middle_mm) // _MOST_CHORDS + 1]
    angles = np.radians(np.arange(0, 180, 15))
    axial_directions = np.c_[np.cos(angles), np.sin(angles), 0 * angles]
    widths_mm = _chords_mm(ear, middle_mm, axial_directions, _WALL_DENSITY, MOSTLY_AIR_HU).min(1)
    widest = widths_mm.argsort()[int(0.9 * len(widths_mm))]  # The widest tenth is passed over. A guess.
    words = f"It is {widths_mm[widest]:.1f} mm wide at its midpoint."
    if widths_mm[widest] < ear.scan.voxel_mm[1]:
        words = "At its midpoint it is narrower than the scan resolves."
    answer = LARGE_AQUEDUCT.answer(ear, widths_mm[widest], middle_mm[widest], words)
    counts = ear.outlines[VESTIBULAR_AQUEDUCT].counts
    if answer.present and counts.max() < _MOSTLY_ONE_PIECE * counts.sum():
        return answer.doubted("But it is drawn in pieces, and this one may be a wet cell.")
    if answer.present is False and ear.labyrinth.is_drained:
        return answer.doubted("But in a drained specimen it cannot be told from a cell.")
    return answer.doubted("The scan's highest values are cut off.") if _is_clipped(ear) else answer


def _is_clipped(ear: Ear) -> bool:
    return ear.scan.ceiling_hu < ear.labyrinth.metal_hu and ear.labyrinth.capsule_hu > ear.scan.ceiling_hu - 1


def canals_middle_mm(ear: Ear) -> tuple[Array, Array]:
    """A section across the internal auditory canal, halfway along it, and the two directions in that section."""
    points_mm = ear.outlines[INTERNAL_AUDITORY_CANAL].samples_mm
    outwards = points_mm.mean(0) - ear.atlas.places.fundus_mm
    axes = np.linalg.svd(points_mm - points_mm.mean(0), full_matrices=False)[2]
    axes = axes[np.argsort(-np.abs(axes @ outwards))]
    along_mm = points_mm @ axes[0]
    off_middle_mm = np.abs(along_mm - (along_mm.min() + along_mm.max()) / 2)
    return points_mm[off_middle_mm < off_middle_mm.min() + _SECTION_MM], axes[1:]


def narrow_canal(ear: Ear) -> Answer:
    section_mm, across = canals_middle_mm(ear)
    # An ellipse is four standard deviations of its points wide.
    width_mm = 4 * np.sqrt(np.linalg.eigvalsh(np.cov(across @ section_mm.T, bias=True))[0].clip(0))
    return NARROW_CANAL.answer(ear, width_mm, section_mm.mean(0), f"It is {width_mm:.1f} mm wide at its midpoint.")


def narrow_aperture(ear: Ear) -> Answer:
    """The width is axial, and is the greatest at the narrowest level between the fundus and the modiolus."""
    frame = cochlear_frame(ear.labyrinth.landmarks_mm)
    level = np.cross(frame[:3, 2], (0, 0, 1))
    level = level / np.linalg.norm(level)
    offsets_mm = np.stack(np.meshgrid(_OFF_THE_AXIS_MM, _OFF_THE_AXIS_MM), -1).reshape(-1, 2)
    points_mm = apply(frame, [[(*offset, depth) for offset in offsets_mm] for depth in _BELOW_THE_BASAL_TURN_MM])
    # Blur makes the middle of a narrow channel denser, and its wall lies halfway up from there.
    walls = _WALL_DENSITY + ear.labyrinth.density(points_mm).min(1).clip(0, _WALL_DENSITY) / 2
    widths_mm = np.array(  # No cells lie here, so air is a specimen's drained lumen.
        [_chords_mm(ear, row, level[None], wall, -np.inf)[:, 0] for row, wall in zip(points_mm, walls, strict=True)]
    )
    depth = int(widths_mm.max(1).argmin())
    width_mm = widths_mm[depth].max()
    words = f"It is {width_mm:.1f} mm wide at the base of the modiolus."
    answer = NARROW_APERTURE.answer(ear, width_mm, points_mm[depth, widths_mm[depth].argmax()], words)
    if ear.once(electrode).present or _is_clipped(ear):
        return answer.doubted("Metal or clipping distorts the scan's values here.")
    if width_mm > _WIDEST_APERTURE_MM:
        return answer.doubted("That is too wide to be true: its walls may be too thin to show.")
    return answer
