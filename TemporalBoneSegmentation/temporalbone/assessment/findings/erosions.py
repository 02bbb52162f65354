"""Bone that a disease or a surgeon has taken: the ossicles, the scutum, the lateral canal's wall and the mastoid."""

import numpy as np
from scipy import ndimage

from ...anatomy.content import Content
from ...anatomy.departure_network import GRID
from ...anatomy.doubt import middle_of
from ...anatomy.ear import Ear
from ...anatomy.labyrinth import NEARBY
from ...anatomy.outline import Outline
from ...anatomy.spaces import MASTOID, Region, usual_place_mm
from ...imaging.geometry import Array, Bounds, Volume, length_mm
from ...imaging.masks import pieces_of
from ...imaging.resampling import at_points
from ...imaging.tubes import evenly_spaced
from ...segmentation.rules.stapes import USUAL_STAPES
from ...structures import BONE_HU, INCUS, MALLEUS, MOSTLY_AIR_HU, STAPES, Structure
from .answers import CHOSEN_IN_SIMULATION, FINE_MM, Answer, Threshold, is_fine, unplaced, unreadable
from .departed import departed, points_of, unmapped

BROKEN_CHAIN = Threshold(
    yes_if="over",
    value=2.3,
    of_what="from incus to stapes",
    source=CHOSEN_IN_SIMULATION,
    error=0.5,
    thickest_mm=1.25,
)
# On fine slices of 18 simulated healthy ears and a real one, bone ended 0.35 ± 0.25 mm short. This is 4 SD more.
BLUNTED = Threshold(
    yes_if="over",
    value=1.4,
    of_what="short of its usual tip",
    source=CHOSEN_IN_SIMULATION,
    error=0.4,
    thickest_mm=FINE_MM,
)
OPENED = Threshold(
    yes_if="over", value=1.5, of_what="without bone", source=CHOSEN_IN_SIMULATION, error=0.6, thickest_mm=FINE_MM
)
DRILLED = Threshold(
    yes_if="over", value=5.0, of_what="of way in", source=CHOSEN_IN_SIMULATION, error=0, thickest_mm=2.0
)

_THIN_BONE_HU = 300.0  # Bone that is thinner than the scan's blur reaches this beside soft tissue. A guess.

_USUAL_SHARE = 0.7  # An ossicle is sought where the atlas's probability has this share of its peak. A guess.
# In soft tissue even a thin long process shows, and only the lenticular process and the joint may not. So a gap over
# the first length is cannot tell, and over the second an erosion. They were chosen on simulated ears.
_WET_GAP_MM = (1.0, 1.5)
_BESIDE_THE_LINE_MM = 0.5 * NEARBY

# The scutum's tip is model-labelled on the atlas. It is sought in coronal planes, lateral to the ossicles.
_SCUTUM_TIP_MM = np.array([-8.2, -3.25, -2.0])
_AROUND_THE_SCUTUM = Bounds((-14.0, -4.6, -7.0), (-6.0, -1.9, 3.0))
_BESIDE_AN_OSSICLE_VOXELS = 2

_THROUGH_THE_WALL_MM = np.arange(0.6, 2.7, 0.1)  # The wall is sought at these distances from the canal's middle line.
_RISES = np.radians([-15, 5, 25, 45])  # The rays do not point further down, where the facial nerve lies.
_FACING_THE_ANTRUM = -0.4  # The wall that is read faces laterally by at least this cosine.
_ARCH_STEP_MM = 0.2
# No bone covers the lumen where a ray is nowhere denser than the lumen itself, which blur makes denser than fluid.
# That limit is kept between these shares of the otic capsule's density. They were chosen on simulated ears.
_NO_WALL_DENSITY = (0.25, 0.45)

# A way in is sought here: from the scalp to the antrum, in front of the sinus and under the middle fossa.
_LATERAL_MASTOID = Bounds((-32.0, -8.0, -14.0), (-7.0, 15.0, 6.0))
_BEHIND_THE_EAR_CANAL = Bounds((-14.0, 4.5, -3.0), (-8.0, 9.0, 3.5))  # No healthy ear canal reaches this.
_WAYS_IN_MM = np.arange(14, 3, -1.0)
_LEAST_DRILLED_MM3 = 300.0  # With this much bone lost to air, it is a cavity though its way in has closed. A guess.


def eroded_ossicles(ear: Ear) -> Answer:
    for ossicle in (INCUS, MALLEUS):
        usual_mm = ear.atlas.usual_place_mm(ossicle, _USUAL_SHARE)
        assert usual_mm is not None, "every atlas has the ossicles"
        if cannot := unreadable(ear, "ossicles", usual_mm, BROKEN_CHAIN.thickest_mm):
            return cannot
        if ossicle not in ear.fingerprints:
            return Answer(None, f"The model does not look for the {ossicle.name}.", of_the_scan=True)
        if ear.volume_mm3(ossicle) < ossicle.expected.volume_mm3[0]:
            return _lacking(ossicle, usual_mm, ear)
    return _long_process(ear)


def _lacking(ossicle: Structure, usual_mm: Array, ear: Ear) -> Answer:
    """An outline can be small or missing by the network's fault or the user's, so the scan must bear it out."""
    volume_mm3 = ear.volume_mm3(ossicle)
    words = (
        f"Only {volume_mm3:.1f} mm³ of the {ossicle.name} is drawn." if volume_mm3 else f"No {ossicle.name} is drawn."
    )
    bare_mm = usual_mm[at_points(ear.scan.hu, usual_mm) < BONE_HU]
    if len(bare_mm) < len(usual_mm) / 2:
        return Answer(None, f"{words} But bone lies in its usual place.", place_mm=middle_of(usual_mm))
    return Answer(
        True, f"{words} Its usual place holds little bone: it is eroded or absent.", place_mm=middle_of(bare_mm)
    )


def _long_process(ear: Ear) -> Answer:
    """In air, partial volume can hide a thin process, and only the outline tells. In soft tissue the scan does."""
    incus_mm = ear.outlines[INCUS].samples_mm
    gaps_mm = np.linalg.norm(incus_mm - USUAL_STAPES.head_mm, axis=1)
    is_bone = at_points(ear.scan.hu, incus_mm) > _THIN_BONE_HU
    line_mm = evenly_spaced(
        np.array([incus_mm[np.where(is_bone, gaps_mm, np.inf).argmin()], USUAL_STAPES.head_mm]), 0.1
    )
    around_hu = at_points(ear.scan.hu, line_mm[:, None] + _BESIDE_THE_LINE_MM)
    soft = (around_hu.max(1) < _THIN_BONE_HU) & (around_hu.min(1) > MOSTLY_AIR_HU)
    soft_mm = soft.mean() * length_mm(line_mm)
    if soft_mm > _WET_GAP_MM[0] and is_fine(ear, line_mm) and _is_in_a_departure(ear, line_mm[soft]):
        words = f"Soft tissue lies in place of {soft_mm:.1f} mm of the incus's long process."
        answer = Answer(True, words, place_mm=middle_of(line_mm[soft]))
        return answer if soft_mm > _WET_GAP_MM[1] else answer.doubted("A healthy joint can look so too.")
    words = f"The incus comes within {gaps_mm.min():.1f} mm of where the stapes's head belongs."
    answer = BROKEN_CHAIN.answer(ear, gaps_mm.min(), (incus_mm[gaps_mm.argmin()] + USUAL_STAPES.head_mm) / 2, words)
    if answer.present is False and STAPES in ear.sought and STAPES not in ear.outlines:
        return answer.doubted("But the stapes is not drawn.")
    return answer


def _is_in_a_departure(ear: Ear, points_mm: Array) -> bool:
    """Blur alone gives a thin process in air the values of soft tissue."""
    return bool(Outline(ear.departure_mask).contains(points_mm[:, None] + _BESIDE_THE_LINE_MM).any())


def eroded_scutum(ear: Ear) -> Answer:
    """The value is the median over coronal planes, since the tip has a notch in some."""
    planes_mm = _AROUND_THE_SCUTUM.grid(0.25).points_mm()
    if cannot := unreadable(ear, "scutum", planes_mm[::4, ::4, ::4].reshape(-1, 3), BLUNTED.thickest_mm):
        return cannot
    bone = at_points(ear.scan.hu, planes_mm) > _THIN_BONE_HU
    for ossicle in filter(None, map(ear.outlines.get, (MALLEUS, INCUS))):
        bone &= ~ndimage.binary_dilation(ossicle.contains(planes_mm), iterations=_BESIDE_AN_OSSICLE_VOXELS)
    from_tip_mm = np.linalg.norm((planes_mm - _SCUTUM_TIP_MM)[..., ::2], axis=-1)
    short_mm = float(np.median(np.where(bone, from_tip_mm, from_tip_mm.max()).min((0, 2))))
    return BLUNTED.answer(
        ear, short_mm, _SCUTUM_TIP_MM, f"Bone ends {short_mm:.1f} mm short of the scutum's usual tip."
    )


def lateral_canal_fistula(ear: Ear) -> Answer:
    """Rays leave the middle line of the normal canal that fits this ear."""
    line_mm = evenly_spaced(ear.labyrinth.parts_mm["lateral"], _ARCH_STEP_MM)
    if cannot := unreadable(ear, "lateral canal", line_mm, OPENED.thickest_mm) or unplaced(ear):
        return cannot
    outwards = np.cross(np.gradient(line_mm, axis=0), (0, 0, 1))
    outwards /= np.linalg.norm(outwards, axis=1, keepdims=True) * -np.sign(outwards[:, 0].sum())
    directions = np.cos(_RISES)[:, None] * outwards[:, None] + np.outer(np.sin(_RISES), (0, 0, 1))
    rays_mm = line_mm[:, None, None] + _THROUGH_THE_WALL_MM[:, None] * directions[:, :, None]
    limits = ear.labyrinth.density(line_mm).clip(*_NO_WALL_DENSITY)
    is_bare = ear.labyrinth.density(rays_mm).max(2).min(1) < limits
    bare_mm = (line_mm + _THROUGH_THE_WALL_MM[0] * outwards)[is_bare & (outwards[:, 0] < _FACING_THE_ANTRUM)]
    if not len(bare_mm):
        return Answer(False, "Bone covers the lateral canal's outer wall.")
    width_mm = len(bare_mm) * _ARCH_STEP_MM
    words = f"No bone shows over {width_mm:.1f} mm of the lateral canal's outer wall. A very thin wall looks the same."
    answer = OPENED.answer(ear, width_mm, middle_of(bare_mm), words)
    if answer.present and ear.labyrinth.is_drained:
        return answer.doubted("But a drained specimen's wall reads faint.")
    return answer


def mastoid_cavity(ear: Ear) -> Answer:
    lost = departed(ear, (Content.LOST_BONE,), MASTOID)
    lost_to_air_mm3 = ear.spaces.filling_of(lost).air_mm3
    width_mm, way_mm = _widest_way_in(ear)
    if width_mm > DRILLED.value:
        words = f"A way {width_mm:.0f} mm wide, with no bone in it, leads from the outside to the antrum."
        return Answer(True, words, place_mm=middle_of(way_mm))
    if lost_to_air_mm3 > _LEAST_DRILLED_MM3:
        words = f"A hollow of {lost_to_air_mm3:,.0f} mm³ lies where the mastoid's cells and bone belong."
        return Answer(True, words, place_mm=middle_of(points_of(lost)))
    cannot = unmapped(ear, "antrum", usual_place_mm(Region.ANTRUM), DRILLED.thickest_mm)
    return cannot or Answer(False, "No drilled hollow was found, and no way in to the antrum.")


def _widest_way_in(ear: Ear) -> tuple[float, Array]:
    """The diameter of the largest ball that passes from the scalp to the antrum, and where it can lie at the end."""
    grid = _LATERAL_MASTOID.grid(2 * GRID.spacing_mm[0])
    points_mm = grid.points_mm()
    at_the_antrum = _BEHIND_THE_EAR_CANAL.grid(1.0).contains(points_mm)
    if not ear.departures:  # A scan that is not mapped, or a thin-walled mastoid, could show a way where none is.
        return 0.0, points_mm[at_the_antrum]
    densest_hu = at_points(Volume(ndimage.maximum_filter(ear.scan.contents.hu, 2), GRID.index_to_mm), points_mm)
    free = (densest_hu < _THIN_BONE_HU) & ear.scan.field.contains(points_mm)
    room_mm = 2 * ndimage.distance_transform_edt(np.pad(free, 1, "edge"), grid.spacing_mm)[1:-1, 1:-1, 1:-1]
    for width_mm in _WAYS_IN_MM:
        pieces, _ = pieces_of(room_mm > width_mm)
        reached = (pieces > 0) & np.isin(pieces, pieces[..., 0]) & at_the_antrum
        if reached.any():
            return float(width_mm), points_mm[reached]
    return 0.0, points_mm[at_the_antrum]
