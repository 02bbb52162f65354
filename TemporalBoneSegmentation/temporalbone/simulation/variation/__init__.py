"""Normal variants and disease, as edits to a phantom. Each is a function of a phantom and a random generator."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from ..phantom import Phantom
from . import cells, labyrinth, lookalikes, middle_ear, nerves, vessels

_FINE_MM = 0.35  # Edits of a millimetre or less are not worth making on a coarser grid.


@dataclass(frozen=True)
class Edit:
    change: Callable[[Phantom, np.random.Generator], Phantom]
    chance: float
    fine: bool = False


NORMAL = (
    Edit(cells.with_more_cells, chance=0.35),
    Edit(cells.with_solid_mastoid, chance=0.08),
    Edit(nerves.with_other_thickness, chance=0.35, fine=True),
    Edit(nerves.with_new_mastoid_segment, chance=0.4, fine=True),
    Edit(cells.with_cells_against_the_nerve, chance=0.45, fine=True),
    Edit(nerves.with_branches, chance=0.8, fine=True),
    Edit(nerves.with_new_chorda, chance=0.7, fine=True),
    Edit(labyrinth.with_new_aqueduct, chance=0.7, fine=True),
    Edit(middle_ear.with_muscles, chance=0.7, fine=True),
    Edit(middle_ear.with_other_ossicles, chance=0.5, fine=True),
    Edit(middle_ear.with_new_stapes, chance=0.85, fine=True),
    Edit(middle_ear.with_linked_chain, chance=1.0, fine=True),
    Edit(middle_ear.with_eardrum, chance=0.6),
    Edit(vessels.with_deeper_sinus, chance=0.3),
    Edit(vessels.with_higher_bulb, chance=0.4),
)
DISEASE = (
    Edit(nerves.with_displaced_nerve, chance=0.08, fine=True),
    Edit(nerves.with_fluid_tract, chance=0.06, fine=True),
    Edit(labyrinth.with_ossification, chance=0.05),
    Edit(labyrinth.with_short_cochlea, chance=0.03),
    Edit(labyrinth.with_cystic_cochlea, chance=0.03),
    Edit(labyrinth.without_canals, chance=0.04),
    Edit(labyrinth.with_open_superior_canal, chance=0.04),
    Edit(labyrinth.with_large_aqueduct, chance=0.04),
    Edit(vessels.without_carotid, chance=0.02),
    Edit(cells.with_drilled_mastoid, chance=0.06),
    Edit(middle_ear.without_ossicles, chance=0.07),
    Edit(middle_ear.with_erosion, chance=0.05),
    Edit(middle_ear.with_prosthesis, chance=0.04),
    Edit(labyrinth.with_electrode, chance=0.04),
)
# Only the departure network's healthy ears get these.
LOOKALIKES = (
    Edit(lookalikes.with_new_cells, chance=0.65),
    Edit(lookalikes.with_large_cells, chance=0.5),
    Edit(lookalikes.with_ear_canal_wall, chance=1.0),
    Edit(lookalikes.with_folds, chance=0.8),
    Edit(lookalikes.with_sutures, chance=0.7),
    Edit(lookalikes.with_small_channels, chance=0.9),
    Edit(lookalikes.with_emissary_vein, chance=0.5),
    Edit(lookalikes.with_cochlear_cleft, chance=0.25),
    Edit(lookalikes.with_wax, chance=0.3),
    Edit(lookalikes.with_outer_ear_canal, chance=0.8),
)


def vary(phantom: Phantom, rng: np.random.Generator, disease: bool = True) -> Phantom:
    return edited(phantom, NORMAL + DISEASE if disease else NORMAL, rng)


def edited(phantom: Phantom, edits: Sequence[Edit], rng: np.random.Generator) -> Phantom:
    for edit in edits:
        if rng.random() < edit.chance and not (edit.fine and phantom.grid.spacing_mm.min() > _FINE_MM):
            phantom = edit.change(phantom, rng)
    return phantom
