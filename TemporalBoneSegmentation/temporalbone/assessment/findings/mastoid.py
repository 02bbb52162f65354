"""The mastoid: how low its roof lies, whether that is whole, and how much air it holds."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage
from scipy.interpolate import griddata
from scipy.spatial.distance import pdist

from ...anatomy.ear import Ear
from ...anatomy.spaces import MASTOID, Region, usual_place_mm
from ...imaging.geometry import Array, Bounds
from ...imaging.resampling import at_points
from ...structures import BONE_HU, DURA, NO_BONE_HU
from ..spaces import is_whole
from .answers import FINE_MM, Answer, Threshold
from .departed import unmapped
from .fillings import opacified_mastoid, sclerotic_mastoid

LOW_TEGMEN = Threshold(
    yes_if="under",
    value=1.0,  # A guess. Ho's own limit of 4.5 mm would flag most ears.
    of_what="above the lateral canal",
    source="this project's; the mean is 4.1 mm in Ho 2016",
    error=1.6,  # It covers 95 % of the errors on simulated ears.
    thickest_mm=1.5,
)
# Its error is a guess.
TEGMEN_GAP = Threshold(
    yes_if="over", value=5.0, of_what="without bone", source="Otol Neurotol 33:1245", error=1.5, thickest_mm=FINE_MM
)
SMALL_MASTOID = Threshold(
    yes_if="under",
    value=3.3,
    unit="cm³",
    of_what="of cells",
    source="2 SD under the mean in PMID 12956911",
    error=0.7,  # A guess.
    thickest_mm=FINE_MM,
)

_TEGMEN = Bounds((-19.0, -6.0, -4.0), (-4.0, 12.0, 18.0))  # It is model-labelled over the atlas's attic and antrum.
_COLUMN_MM = 0.4
_STEP_MM = 0.1
_AT_THE_LATERAL_CANAL_MM = 1.5  # The tegmen's height is read within this of the canal's coronal plane. A guess.
_THROUGH_THE_ROOF_MM = np.arange(-2.5, 1.01, 0.1)  # Bone is sought at these heights against the dura. A guess.
_MOSTLY_COVERED = 0.7  # The dura must be drawn over this share of the tegmen. A guess.
_NO_DURA = Answer(None, "The dura is not drawn over all of the tegmen.")


@dataclass(frozen=True, eq=False)
class _Floor:
    """The floor of the middle fossa: the dura's lowest point in each column of a lattice, where one is found."""

    points_mm: Array
    found: Array

    @staticmethod
    def of(ear: Ear) -> "_Floor":
        spans = zip(_TEGMEN.low_mm, _TEGMEN.high_mm, (_COLUMN_MM, _COLUMN_MM, _STEP_MM), strict=True)
        columns_mm = np.stack(np.meshgrid(*(np.arange(*span) for span in spans), indexing="ij"), -1)
        dura = ear.outlines[DURA].contains(columns_mm)
        lowest = dura.argmax(-1)[..., None, None]
        return _Floor(np.take_along_axis(columns_mm, lowest, 2)[:, :, 0], np.asarray(dura.any(-1)))

    def bridged(self) -> "_Floor":
        """Where found columns lie all round one that is not, it takes its height from them."""
        points_mm = self.points_mm.copy()
        known_mm = points_mm[self.found]
        if not self.found.all():
            points_mm[~self.found, 2] = griddata(known_mm[:, :2], known_mm[:, 2], points_mm[~self.found, :2])
        found = np.isfinite(points_mm[..., 2])
        return _Floor(np.where(found[..., None], points_mm, self.points_mm), found)


def low_tegmen(ear: Ear) -> Answer:
    """The height is read in the coronal plane through the lateral canal's outermost point, and lateral to that."""
    floor = ear.once(_Floor.of)
    arch_mm = ear.labyrinth.parts_mm["lateral"]
    canal_mm = arch_mm[arch_mm[:, 0].argmin()]
    offsets_mm = floor.points_mm - canal_mm
    beside = (np.abs(offsets_mm[..., 1]) < _AT_THE_LATERAL_CANAL_MM) & (offsets_mm[..., 0] < 0)
    if not beside.any() or floor.found[beside].mean() < _MOSTLY_COVERED:
        return _NO_DURA
    points_mm = floor.points_mm[beside & floor.found]
    lowest_mm = points_mm[points_mm[:, 2].argmin()]
    height_mm = lowest_mm[2] - canal_mm[2]
    words = f"The dura dips to {abs(height_mm):.1f} mm {'below' if height_mm < 0 else 'above'} the lateral canal."
    return LOW_TEGMEN.answer(ear, height_mm, lowest_mm, words)


def tegmen_gap(ear: Ear) -> Answer:
    """With soft tissue on both sides of a gap, the dura's outline may stop at its edge. So the floor is bridged."""
    floor = ear.once(_Floor.of)
    if floor.found.mean() < _MOSTLY_COVERED:
        return _NO_DURA
    floor = floor.bridged()
    through_the_roof_mm = floor.points_mm[:, :, None] + np.outer(_THROUGH_THE_ROOF_MM, (0, 0, 1))
    densest_hu = at_points(ear.scan.hu, through_the_roof_mm).max(-1)
    gaps, count = ndimage.label(ndimage.binary_opening(floor.found & (densest_hu < NO_BONE_HU), np.ones((2, 2))))
    if not count:
        thinnest_mm = floor.points_mm[floor.found][densest_hu[floor.found].argmin()]
        answer = TEGMEN_GAP.answer(ear, 0.0, thinnest_mm, "Bone shows under all of the dura.")
    else:
        gap_mm = floor.points_mm[gaps == np.bincount(gaps[gaps > 0]).argmax()]
        width_mm = pdist(gap_mm[:, :2]).max() + _COLUMN_MM
        words = f"No bone shows over {width_mm:.1f} mm. Bone under about 0.3 mm thick does not show."
        answer = TEGMEN_GAP.answer(ear, width_mm, gap_mm.mean(0), words)
    if answer.present and np.median(densest_hu[floor.found & (densest_hu >= NO_BONE_HU)].tolist() or 0) < BONE_HU:
        return answer.doubted("But the rest of the roof is faint too.")
    bare_mm2 = (~floor.found).sum() * _COLUMN_MM**2
    if answer.present is False and bare_mm2 > np.pi * (TEGMEN_GAP.value / 2) ** 2:
        return answer.doubted(_NO_DURA.reason)
    return answer


def small_mastoid(ear: Ear) -> Answer:
    """The antrum and the cells count whether they are dry or wet, and their septa do not."""
    if cannot := unmapped(ear, "antrum", usual_place_mm(Region.ANTRUM), SMALL_MASTOID.thickest_mm):
        return cannot
    filling = ear.spaces.filling(*MASTOID)
    volume_cm3 = filling.open_mm3 / 1000
    place_mm = usual_place_mm(Region.ANTRUM).mean(0)
    answer = SMALL_MASTOID.answer(ear, volume_cm3, place_mm, f"Its antrum and cells hold {volume_cm3:.1f} cm³.")
    if answer.present and not is_whole(Region.MASTOID_CELLS, ear):
        return answer.doubted("But the scan may not hold all of them.")
    if answer.present and ear.once(opacified_mastoid).present and not ear.once(sclerotic_mastoid).present:
        return answer.doubted("But wet cells are hard to tell from marrow, so some may not be counted.")
    return answer
