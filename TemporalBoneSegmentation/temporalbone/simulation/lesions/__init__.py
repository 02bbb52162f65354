"""Random lesions, painted into a healthy ear."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from torch import Tensor

from ...imaging.geometry import Array, apply
from ...imaging.masks import indices_of
from . import kinds, sites
from .canvas import Canvas

_MARGIN_MM = 4.5  # A lesion is centred at least this far inside the canvas.
_TRIES = 6  # A canvas lacks some sites, and one at the edge of the ear may lack all.


@dataclass(frozen=True)
class Kind:
    paint: Callable[[Canvas, Array], None]
    sites: tuple[Callable[[Canvas], Tensor], ...]
    """Each is as likely as the next."""
    weight: float
    faint: bool = False
    """Thick slices do not show it."""


KINDS = (
    Kind(kinds.filling, (sites.middle_ear, sites.middle_ear, sites.antrum, sites.cells, sites.ear_canal), 2.5),
    Kind(kinds.flood, (sites.middle_ear, sites.cells), 1.5),
    Kind(kinds.mass, (sites.middle_ear, sites.antrum, sites.scutum, sites.capsule, sites.bone, sites.cells), 3.0),
    Kind(kinds.stray_channel, (sites.middle_ear, sites.middle_ear, sites.capsule), 1.2),
    Kind(kinds.cleft, (sites.labyrinth, sites.capsule), 1.5, faint=True),
    Kind(kinds.cavity, (sites.antrum, sites.cells), 1.0),
    Kind(kinds.notch, (sites.ossicles, sites.scutum), 0.8),
    Kind(kinds.widening, (sites.nerve, sites.nerve, sites.labyrinth, sites.other_channels), 1.6),
    Kind(kinds.lucency, (sites.capsule, sites.cochlear_capsule), 4.5, faint=True),
    Kind(kinds.new_bone, (sites.labyrinth, sites.middle_ear, sites.ear_canal, sites.nerve, sites.other_channels), 2.8),
    Kind(kinds.gas, (sites.labyrinth,), 1.4),
)


def paint_a_lesion(canvas: Canvas, among: tuple[Kind, ...] = KINDS) -> None:
    rng = canvas.rng
    weights = np.array([kind.weight for kind in among])
    margin = np.ceil(_MARGIN_MM / canvas.grid.spacing_mm).astype(int)
    inner = tuple(slice(n, -n) for n in margin)
    for _ in range(_TRIES):
        kind = among[rng.choice(len(among), p=weights / weights.sum())]
        site = kind.sites[rng.integers(len(kind.sites))]
        if len(index := indices_of(site(canvas)[inner].numpy())):
            kind.paint(canvas, apply(canvas.grid.index_to_mm, rng.choice(index) + margin))
            return
