"""What the edits share: boring a channel through the bone, and changing a thickness."""

from numpy.random import Generator
from torch import Tensor

from ...imaging.geometry import Array
from ...imaging.resampling import blurred
from ...structures import Structure
from .. import codes, fields
from ..phantom import Phantom

_CAPSULE_MM = 0.5  # No channel comes nearer than this to the labyrinth.


def in_temporal_bone(phantom: Phantom) -> Tensor:
    """Bone and the spaces in it, less the structures and the innermost otic capsule."""
    return (phantom.bone(_CAPSULE_MM) | phantom.made_of(*codes.SPACES)) & (phantom.labels == 0)


def with_channel(phantom: Phantom, balls: Array, wall_mm: float, code: int = codes.TRACT) -> Phantom:
    outside_mm = phantom.outside_mm(balls, wall_mm + 0.01)
    return phantom.with_wall(outside_mm < wall_mm).with_tissue((outside_mm < 0) & in_temporal_bone(phantom), code)


def with_thickness(phantom: Phantom, structure: Structure, rng: Generator) -> Phantom:
    """Thicken a structure here and thin it there."""
    own = phantom.mask(structure)
    if not own.any():
        return phantom
    level = rng.normal(0.47, 0.06) + 0.1 * fields.smooth_noise(phantom.grid, rng.uniform(1.2, 3), rng)
    new = blurred(own.float(), 0.19 / phantom.grid.spacing_mm) > level.clamp(0.12, 0.68)
    return phantom.without(structure).with_structure(new, structure)


def wavering(line_mm: Array, amount_mm: float, rng: Generator) -> Array:
    return line_mm + amount_mm * fields.waves_mm(line_mm, 9, rng)
