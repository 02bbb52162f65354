"""The mastoid: how low its roof lies, whether that is whole, and how much air it holds."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage
from scipy.spatial.distance import pdist

from ...anatomy.bone import Bone
from ...anatomy.ear import Ear
from ...imaging.geometry import Array, Bounds
from ...imaging.resampling import at_points
from ...structures import BONE_HU, DURA, EAR_CANAL, NO_BONE_HU
from .answers import FINE_MM, Answer, Threshold
from .middle_ear import opacification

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
    of_what="of air",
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
_WHOLLY_IN_VIEW = 0.97  # To call a mastoid small, the scan must hold this share of its usual place. A guess.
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
    floor = ear.once(_Floor.of)
    if floor.found.mean() < _MOSTLY_COVERED:
        return _NO_DURA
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
    """Only the air that the bone encloses counts, behind and above the middle ear."""
    air = Bone(ear.scan).mastoid_air(ear.outlines.get(EAR_CANAL))
    points_mm = air.grid.points_mm()
    volume_cm3 = air.array.sum() * air.grid.voxel_mm3 / 1000
    place_mm = np.median(points_mm[air.array], 0) if air.array.any() else _TEGMEN.centre_mm * (1, 1, 0)
    answer = SMALL_MASTOID.answer(ear, volume_cm3, place_mm, f"Its cells hold {volume_cm3:.1f} cm³ of air.")
    usual_mm = points_mm[ear.atlas.places.mastoid.contains(points_mm)]
    if answer.present and ear.scan.field.contains(usual_mm).mean() < _WHOLLY_IN_VIEW:
        return answer.doubted("But the scan may not hold all of them.")
    if answer.present and ear.once(opacification).present is not False:
        return answer.doubted("But the middle ear may be wet, and cells that hold fluid are not counted.")
    return answer
