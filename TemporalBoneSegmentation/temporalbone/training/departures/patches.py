"""Training windows of healthy ears, most with lesions painted in."""

from dataclasses import dataclass

import numpy as np

from ...anatomy.content import Content
from ...imaging.geometry import Array
from ...simulation import fields, lesions, phantom
from ...simulation.healthy_ears import WHOLE_SHARE, HealthyEar
from ...simulation.lesions import sites
from ...simulation.lesions.canvas import Canvas
from ...simulation.lesions.kinds import with_fewer_cells, with_marrow
from ...simulation.scanner import Scanner, with_artefacts
from ..patches import WITHIN, Patch, Placement, scanned, sometimes_cut_off

_LESION_COUNTS = (0.2, 0.35, 0.3, 0.15)  # These are the shares of windows with none, one, two and three.
_FEWER_CELLS_SHARE = 0.15
_MARROW_SHARE = 0.35
_RESCANNED_SHARE = 0.3  # This share of the real windows goes through a coarser scanner.
_FINE_BLUR_MM = 0.42  # Slices of about 0.8 mm are this blurred.
_KNOWN_IN_A_SPECIMEN = (Content.LOST_BONE, Content.LUCENT_BONE)
# Each place has its centre and spread in the atlas frame, in mm, and its share of the windows.
_PLACES = (
    ((-2.0, -1.5, -1.5), 3.0, 0.52),
    ((6.0, -2.0, -1.5), 2.5, 0.09),
    (sites.ANTRUM_MM, 5.0, 0.16),
    ((-13.0, -1.0, -7.0), 3.5, 0.09),
    ((-8.0, 8.0, -4.0), 14.0, 0.14),
)


@dataclass(frozen=True, eq=False)
class LesionPatches:
    ears: list[HealthyEar]
    placement: Placement

    def __call__(self, number: int, rng: np.random.Generator) -> Patch:
        ear = self.ears[rng.integers(len(self.ears))]
        canvas = self._canvas(ear, rng)
        if ear.has_spaces and rng.random() < _FEWER_CELLS_SHARE:
            with_fewer_cells(canvas)
        if ear.has_spaces and rng.random() < _MARROW_SHARE:
            with_marrow(canvas)
        scanner = _scanner_for(ear, rng)
        is_fine = max(ear.blur_mm, scanner.slice_sigma_mm if scanner else 0) < _FINE_BLUR_MM
        for _ in range(rng.choice(len(_LESION_COUNTS), p=_LESION_COUNTS)):
            lesions.paint_a_lesion(canvas, tuple(kind for kind in lesions.KINDS if is_fine or not kind.faint))
        grid = canvas.grid
        hu = scanned(canvas.hu, grid, scanner, rng) if scanner else with_artefacts(canvas.hu, grid, rng)[WITHIN]
        hu, contents = sometimes_cut_off(hu, canvas.contents()[WITHIN], rng)
        known = self.placement.network_pass.labels if ear.has_spaces else _KNOWN_IN_A_SPECIMEN
        return Patch(grid.crop(WITHIN), hu, contents, known)

    def _canvas(self, ear: HealthyEar, rng: np.random.Generator) -> Canvas:
        grid = self.placement.grid(_centre_mm(rng) if ear.has_spaces else rng.normal(0, 1, 3), rng)
        lattice_mm = phantom.reshaped_mm(fields.lattice_mm(grid, 2.0), rng, 1.0 if ear.blur_mm else 0.7)
        hu = fields.linear_at(ear.hu, lattice_mm, grid)
        hu = hu + hu.clamp(min=0) * rng.normal(0, 0.08 if ear.blur_mm else 0.03)
        air = fields.linear_at(ear.air, lattice_mm, grid) / WHOLE_SHARE
        return Canvas(grid, hu, air, fields.nearest_at(ear.labels, lattice_mm, grid), ear.blur_mm, rng)


def _scanner_for(ear: HealthyEar, rng: np.random.Generator) -> Scanner | None:
    """Thick slices show few lesions, so they get half of their usual share. Most real scans are left as they are."""
    scanner = Scanner.random(rng)
    if scanner.slice_sigma_mm > _FINE_BLUR_MM and rng.random() < 0.8:
        scanner = Scanner.random(rng)
    is_rescanned = rng.random() < _RESCANNED_SHARE and scanner.slice_sigma_mm > ear.blur_mm
    return scanner if is_rescanned or not ear.blur_mm else None


def _centre_mm(rng: np.random.Generator) -> Array:
    centre_mm, spread_mm, _ = _PLACES[rng.choice(len(_PLACES), p=[share for *_, share in _PLACES])]
    return rng.normal(centre_mm, spread_mm)
