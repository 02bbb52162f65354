"""What fills the attic, the mastoid, the ear canal and the otic capsule in place of air or dense bone."""

import numpy as np
from scipy import ndimage

from ...anatomy.content import Content
from ...anatomy.departure_network import GRID
from ...anatomy.doubt import middle_of
from ...anatomy.ear import Ear
from ...anatomy.posed_scan import DENSE_BONE_HU
from ...anatomy.spaces import EAR_CANAL_AXIS_MM, MASTOID, Region, usual_place_mm
from ...atlas.labyrinth import SPIRAL
from ...structures import BONE_HU
from .answers import CHOSEN_IN_SIMULATION, FINE_MM, Answer, Threshold
from .departed import departed, points_of, unmapped


def _over_mm3(value: float, of_what: str, thickest_mm: float) -> Threshold:
    """It has no error of its own, since only departures count, and each of those is sure."""
    return Threshold(
        yes_if="over",
        value=value,
        unit="mm³",
        of_what=of_what,
        source=CHOSEN_IN_SIMULATION,
        error=0,
        thickest_mm=thickest_mm,
    )


IN_THE_ATTIC = _over_mm3(5, "of soft tissue", thickest_mm=1.25)
IN_THE_MASTOID = _over_mm3(100, "of soft tissue", thickest_mm=2.0)
LUCENT = _over_mm3(2, "of lucent capsule", thickest_mm=FINE_MM)
# In 18 simulated healthy ears and 6 real scans, cells made 67 ± 12 %. The error is a guess.
SCLEROTIC = Threshold(
    yes_if="under",
    value=43,
    unit="%",
    of_what="of cells",
    source="2 SD under the mean of healthy ears",
    error=4,
    thickest_mm=1.5,
)
ATRETIC = Threshold(
    yes_if="under", value=2.0, of_what="at its narrowest", source=CHOSEN_IN_SIMULATION, error=1.0, thickest_mm=2.0
)

_NOT_TOLD_APART = "CT cannot tell fluid from cholesteatoma or granulation."
# The mastoid has cells here, lateral to the antrum, in any ear that is pneumatised. It is model-labelled on the atlas.
_CELLS_CENTRE_MM = np.array([-16.0, 8.0, -1.0])
_CELLS_RADII_MM = np.array([7.0, 5.5, 6.5])
_LEAST_CELLS_IN_VIEW = 0.6  # The scan must hold this share of that place. A guess.
_WIDEST_CELL_VOXELS = 7  # A gap in the bone of up to 2.8 mm counts as a cell, even if the network missed it.
_BONY_EAR_CANAL_X_MM = (-16.5, -9.0)  # Its width is read between these, where bone walls it all round.
_PLATE_SHARE = 0.4  # Where the ear canal is atretic, bone fills this share of its usual section. A guess.


def attic_soft_tissue(ear: Ear) -> Answer:
    mask = departed(ear, (Content.FILLED_SPACE, Content.LOST_BONE), (Region.ATTIC,))
    soft_mm3 = ear.spaces.filling_of(mask).soft_tissue_mm3
    filled = departed(ear, (Content.FILLED_SPACE,), (Region.ATTIC,))
    if soft_mm3 > IN_THE_ATTIC.value and filled.any():
        share = ear.spaces.filling(Region.ATTIC).wet_percent
        words = f"{soft_mm3:,.0f} mm³ of soft tissue fills {share:.0f}% of the room in the attic. {_NOT_TOLD_APART}"
        return Answer(True, words, place_mm=middle_of(points_of(filled)))
    cannot = unmapped(ear, "attic", usual_place_mm(Region.ATTIC), IN_THE_ATTIC.thickest_mm)
    return cannot or Answer(False, "No soft tissue was found in the attic.")


def opacified_mastoid(ear: Ear) -> Answer:
    mask = departed(ear, (Content.FILLED_SPACE,), MASTOID)
    soft_mm3 = ear.spaces.filling_of(mask).soft_tissue_mm3
    if soft_mm3 > IN_THE_MASTOID.value:
        share = ear.spaces.filling(*MASTOID).wet_percent
        words = f"{soft_mm3:,.0f} mm³ of soft tissue fills {share:.0f}% of the room in the mastoid. {_NOT_TOLD_APART}"
        return Answer(True, words, place_mm=middle_of(points_of(mask)))
    cannot = unmapped(ear, "antrum", usual_place_mm(Region.ANTRUM), IN_THE_MASTOID.thickest_mm)
    return cannot or Answer(False, "No more than a few wet cells were found.")


def sclerotic_mastoid(ear: Ear) -> Answer:
    """Wet cells count as cells. What lies outside the bone, such as a sinus that bulges forwards, does not count."""
    box = GRID.box_around([_CELLS_CENTRE_MM - _CELLS_RADII_MM, _CELLS_CENTRE_MM + _CELLS_RADII_MM], _WIDEST_CELL_VOXELS)
    points_mm = GRID.crop(box).points_mm()
    usual = np.linalg.norm((points_mm - _CELLS_CENTRE_MM) / _CELLS_RADII_MM, axis=-1) < 1
    seen = usual & ear.scan.field.contains(points_mm)
    if seen.sum() < _LEAST_CELLS_IN_VIEW * usual.sum():
        return Answer(None, "The scan holds too little of the mastoid.", of_the_scan=True)
    if cannot := unmapped(ear, "mastoid", points_mm[seen][::50], SCLEROTIC.thickest_mm):
        return cannot
    spaces = ear.spaces
    seen &= ~spaces.within(Region.EAR_CANAL, Region.ANTRUM, Region.ATTIC)[box]
    hollow = np.zeros(GRID.shape, bool)
    hollow[box] = seen & spaces.hollow[box]
    cells = spaces.filling_of(hollow)
    bone = ear.scan.contents.hu[box] > BONE_HU
    others = seen & ~hollow[box] & (ndimage.grey_closing(bone, _WIDEST_CELL_VOXELS))
    open_mm3 = cells.open_mm3 + (others & ~bone).sum() * GRID.voxel_mm3
    percent = 100 * open_mm3 / max(cells.volume_mm3 + others.sum() * GRID.voxel_mm3, GRID.voxel_mm3)
    words = f"Cells, dry or wet, make {percent:.0f}% of the bone beside the antrum."
    return SCLEROTIC.answer(ear, percent, _CELLS_CENTRE_MM, words)


def atresia(ear: Ear) -> Answer:
    """Soft tissue in the ear canal counts as its lumen, so wax or a swollen lining is no atresia."""
    if cannot := unmapped(ear, "ear canal", usual_place_mm(Region.EAR_CANAL), ATRETIC.thickest_mm):
        return cannot
    contents = ear.scan.contents
    sections = (..., GRID.box_around([(x, 0, 0) for x in _BONY_EAR_CANAL_X_MM])[2])
    usual = ear.spaces.within(Region.EAR_CANAL)[sections]
    lumen = usual & contents.mask(Content.CLEAR_EAR_CANAL, Content.FILLED_EAR_CANAL, Content.LOST_BONE)[sections]
    bone_shares = (usual & (contents.hu[sections] > BONE_HU)).sum((0, 1)) / usual.sum((0, 1)).clip(1)
    widths_mm = 2 * np.sqrt(lumen.sum((0, 1)) / np.pi) * GRID.spacing_mm[0]
    narrowest = np.lexsort((-bone_shares, widths_mm))[0]
    x = np.linspace(*_BONY_EAR_CANAL_X_MM, len(widths_mm))[narrowest]
    place_mm = np.array([np.interp(x, EAR_CANAL_AXIS_MM[:, 0], along) for along in EAR_CANAL_AXIS_MM.T])
    words = f"The bony ear canal is {widths_mm[narrowest]:.1f} mm wide at its narrowest."
    answer = ATRETIC.answer(ear, widths_mm[narrowest], place_mm, words)
    if answer.present and bone_shares[narrowest] < _PLATE_SHARE:
        return answer.doubted("But what lies in its place is not bone.")
    return answer


def otosclerosis(ear: Ear) -> Answer:
    mask = departed(ear, (Content.LUCENT_BONE,), tuple(Region))
    volume_mm3 = mask.sum() * GRID.voxel_mm3
    if volume_mm3 > LUCENT.value:
        median_hu = np.median(ear.scan.contents.hu[mask])
        words = (
            f"{volume_mm3:,.0f} mm³ of the otic capsule reads {median_hu:,.0f} HU, against "
            f"{ear.labyrinth.capsule_hu:,.0f} elsewhere. Other diseases of bone can look the same."
        )
        return Answer(True, words, place_mm=middle_of(points_of(mask)))
    if cannot := unmapped(ear, "cochlea", ear.labyrinth.parts_mm[SPIRAL], LUCENT.thickest_mm):
        return cannot
    if ear.scan.ceiling_hu < DENSE_BONE_HU:
        return Answer(None, "The scan's highest values are cut off, so lucent bone looks dense.", of_the_scan=True)
    return Answer(False, "No wide lucent area shows in the otic capsule. A focus of 3 mm or less is often missed.")
