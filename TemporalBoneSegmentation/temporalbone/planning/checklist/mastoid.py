"""The mastoid: how low its roof lies, whether that is whole, and how much air it holds."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage
from scipy.spatial.distance import pdist

from ...ear import Ear, Finding
from ...findings.checklist.table import OPACIFIED
from ...findings.view import EarView
from ...imaging.geometry import Array, Bounds
from ...imaging.resampling import at_points, resample
from ...structures import BONE_HU, DURA, EAR_CANAL
from .answers import Threshold, doubted
from .veins import NO_BONE_HU

LOW_TEGMEN = Threshold(yes_if="under", value=1.0, error=1.6, thickest_mm=1.5)
TEGMEN_GAP = Threshold(yes_if="over", value=5.0, error=1.5, thickest_mm=0.8)
SMALL_MASTOID = Threshold(yes_if="under", value=3.3, error=0.7, unit="cm³", thickest_mm=0.8)

_TEGMEN = Bounds((-19.0, -6.0, -4.0), (-4.0, 12.0, 18.0))
"""Over the attic and the antrum, model-labelled on the atlas."""
_COLUMN_MM = 0.4
_STEP_MM = 0.1
_AT_THE_LATERAL_CANAL_MM = 1.5
_THROUGH_THE_ROOF_MM = np.arange(-2.5, 1.01, 0.1)
_MOSTLY_COVERED = 0.7

_CELLS_SPACING_MM = 0.8
_AIR_HU = -300.0
_WIDER_THAN_A_CELL_MM = 4.0
_BESIDE_THE_EAR_CANAL_MM = 1.0
_WHOLLY_IN_VIEW = 0.97


@dataclass(frozen=True, eq=False)
class _Floor:
    """The middle fossa's, on a lattice of columns."""

    points_mm: Array
    found: Array

    @staticmethod
    def of(view: EarView) -> "_Floor":
        spans = zip(_TEGMEN.low_mm, _TEGMEN.high_mm, (_COLUMN_MM, _COLUMN_MM, _STEP_MM), strict=True)
        columns_mm = np.stack(np.meshgrid(*(np.arange(*span) for span in spans), indexing="ij"), -1)
        dura = view.outlines[DURA].contains(columns_mm)
        lowest = dura.argmax(-1)[..., None, None]
        return _Floor(np.take_along_axis(columns_mm, lowest, 2)[:, :, 0], np.asarray(dura.any(-1)))


_UNSEEN = Finding(None, "The dura is not drawn over all of the tegmen.")


def low_tegmen(view: EarView, ear: Ear) -> Finding:
    """In the coronal plane through the outermost point of the lateral canal, and lateral to that."""
    floor = _Floor.of(view)
    arch_mm = view.labyrinth.parts_mm["lateral"]
    canal_mm = arch_mm[arch_mm[:, 0].argmin()]
    offsets_mm = floor.points_mm - canal_mm
    beside = (np.abs(offsets_mm[..., 1]) < _AT_THE_LATERAL_CANAL_MM) & (offsets_mm[..., 0] < 0)
    if not beside.any() or floor.found[beside].mean() < _MOSTLY_COVERED:
        return _UNSEEN
    points_mm = floor.points_mm[beside & floor.found]
    lowest_mm = points_mm[points_mm[:, 2].argmin()]
    height_mm = lowest_mm[2] - canal_mm[2]
    words = f"The dura dips to {abs(height_mm):.1f} mm {'below' if height_mm < 0 else 'above'} the lateral canal."
    return LOW_TEGMEN.answer(view, height_mm, lowest_mm, words)


def tegmen_gap(view: EarView, ear: Ear) -> Finding:
    floor = _Floor.of(view)
    if floor.found.mean() < _MOSTLY_COVERED:
        return _UNSEEN
    densest_hu = at_points(view.survey.hu, floor.points_mm[:, :, None] + np.outer(_THROUGH_THE_ROOF_MM, (0, 0, 1))).max(
        -1
    )
    gaps, count = ndimage.label(ndimage.binary_opening(floor.found & (densest_hu < NO_BONE_HU), np.ones((2, 2))))
    if not count:
        thinnest_mm = floor.points_mm[floor.found][densest_hu[floor.found].argmin()]
        finding = TEGMEN_GAP.answer(view, 0.0, thinnest_mm, "Bone shows under all of the dura.")
    else:
        gap_mm = floor.points_mm[gaps == np.bincount(gaps[gaps > 0]).argmax()]
        width_mm = pdist(gap_mm[:, :2]).max() + _COLUMN_MM
        words = f"No bone shows over {width_mm:.1f} mm. Bone under about 0.3 mm thick does not show."
        finding = TEGMEN_GAP.answer(view, width_mm, gap_mm.mean(0), words)
    if finding.present and np.median(densest_hu[floor.found & (densest_hu >= NO_BONE_HU)].tolist() or 0) < BONE_HU:
        return doubted(finding, "But the rest of the roof is faint too.")
    bare_mm2 = (~floor.found).sum() * _COLUMN_MM**2
    if finding.present is False and bare_mm2 > np.pi * (TEGMEN_GAP.value / 2) ** 2:
        return doubted(finding, _UNSEEN.reason)
    return finding


def small_mastoid(view: EarView, ear: Ear) -> Finding:
    """The air that the bone encloses, behind and above the middle ear."""
    grid = view.atlas.places.temporal_bone.grid(_CELLS_SPACING_MM)
    points_mm = grid.points_mm()
    hu = resample(view.survey.hu, grid).array
    near_bone = ndimage.distance_transform_edt(hu < BONE_HU / 2, _CELLS_SPACING_MM) < _WIDER_THAN_A_CELL_MM
    enclosed = (
        ndimage.distance_transform_edt(ndimage.binary_fill_holes(near_bone), _CELLS_SPACING_MM) > _WIDER_THAN_A_CELL_MM
    )
    in_view = view.survey.field.contains(points_mm.reshape(-1, 3)).reshape(grid.shape)
    air = enclosed & in_view & (hu < _AIR_HU) & view.atlas.places.mastoid.contains(points_mm)
    if canal := view.outlines.get(EAR_CANAL):
        air &= ~ndimage.binary_dilation(
            canal.contains(points_mm), iterations=round(_BESIDE_THE_EAR_CANAL_MM / _CELLS_SPACING_MM)
        )
    volume_cm3 = air.sum() * grid.voxel_mm3 / 1000
    place_mm = np.median(points_mm[air], 0) if air.any() else _TEGMEN.centre_mm * (1, 1, 0)
    finding = SMALL_MASTOID.answer(view, volume_cm3, place_mm, f"Its cells hold {volume_cm3:.1f} cm³ of air.")
    if finding.present and in_view[view.atlas.places.mastoid.contains(points_mm)].mean() < _WHOLLY_IN_VIEW:
        return doubted(finding, "But the scan may not hold all of them.")
    if finding.present and ear.findings[OPACIFIED].present is not False:
        return doubted(finding, "But the middle ear may be wet, and cells that hold fluid are not counted.")
    return finding
