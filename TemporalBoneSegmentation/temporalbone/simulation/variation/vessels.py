"""The sigmoid sinus, the jugular bulb and the carotid."""

from numpy.random import Generator
from torch import Tensor

from ...imaging.resampling import blurred
from ...imaging.tubes import tube
from ...structures import CAROTID, DURA, JUGULAR_BULB, SIGMOID_SINUS, Structure
from .. import codes
from ..phantom import Phantom
from .channels import in_temporal_bone

# The dome's centre in a very high bulb, model-labelled on the Visible Human's right ear.
_HIGHEST_DOME_MM = (3.5, 5.5, -7.0)


def _pressed_into_bone(phantom: Phantom, vein: Structure, inside: Tensor, wall: Tensor) -> Phantom:
    others = (phantom.labels > 0) & ~phantom.mask(SIGMOID_SINUS, JUGULAR_BULB, DURA)
    room = in_temporal_bone(phantom) & ~phantom.near(others)
    return phantom.with_wall(wall).with_tissue(inside & room, codes.CRANIAL).with_structure(inside & room, vein)


def with_deeper_sinus(phantom: Phantom, rng: Generator) -> Phantom:
    """Let the sinus bulge forwards into the mastoid, behind a plate of bone."""
    sinus = phantom.mask(SIGMOID_SINUS)
    if not sinus.any():
        return phantom
    nearness = blurred(sinus.float(), rng.uniform(1.5, 3) / phantom.grid.spacing_mm)
    cortex = phantom.near(phantom.made_of(codes.SOFT, codes.MEASURED) & (phantom.labels == 0), 1.0)
    level = rng.uniform(0.1, 0.3)
    return _pressed_into_bone(phantom, SIGMOID_SINUS, (nearness > level) & ~cortex, nearness > 0.65 * level)


def with_higher_bulb(phantom: Phantom, rng: Generator) -> Phantom:
    """Raise the bulb towards the labyrinth, in a thin shell or, now and then, in none."""
    base_mm = phantom.guides.bulb_mm
    dome_mm = base_mm + rng.uniform(0.2, 1) * (rng.normal(_HIGHEST_DOME_MM, 1.3) - base_mm)
    outside_mm = phantom.outside_mm(tube([base_mm, dome_mm], [rng.uniform(3, 4.5), rng.uniform(3, 5.5)]), 1.0)
    phantom = _pressed_into_bone(phantom, JUGULAR_BULB, outside_mm < 0, outside_mm < rng.uniform(-0.1, 0.9))
    open_space = (outside_mm < 0) & phantom.made_of(codes.SOFT, codes.CRANIAL)
    return phantom.with_structure(open_space, JUGULAR_BULB)


def without_carotid(phantom: Phantom, rng: Generator) -> Phantom:
    """An artery that never formed leaves no canal."""
    filling = int(rng.choice([codes.FAR_BONE, codes.NEW_BONE]))
    return phantom.with_tissue(phantom.mask(CAROTID), filling).without(CAROTID)
