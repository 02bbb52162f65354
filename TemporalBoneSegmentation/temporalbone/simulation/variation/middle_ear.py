"""The ossicles, their muscles and the eardrum, whole, diseased or replaced."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from ...atlas.stapes import Crus, Stapes
from ...imaging.tubes import bezier, tube
from ...structures import EAR_CANAL, INCUS, INNER_EAR, MALLEUS, OSSICLES, STAPES
from .. import codes, fields
from ..phantom import Phantom
from .channels import wavering, with_channel, with_thickness
from .nerves import mastoid_segment_mm

# Model-labelled on the source ears, in the atlas frame.
_TENSOR_TYMPANI_MM = np.array([(-2.4, -3.6, -1.0), (-0.2, -6.5, -1.4), (2.8, -9.8, -2.4), (7, -14, -4.5)])
_MALLEUS_NECK_MM = (-5.3, -3.8, -2.2)
_UMBO_MM = (-4.2, -2.4, -5.8)
_STAPEDIUS_FROM_NERVE_MM = (1.2, -0.8, 0)
_PYRAMID_FROM_HEAD_MM = (-0.4, 2.6, -0.3)

_WIDEST_JOINT_MM = 2.6  # An incus that lies further from the stapes's head is not linked to it.


def _stapes(phantom: Phantom) -> Stapes:
    footplate_mm, head_mm, lengthwise = phantom.guides.stapes_mm
    return Stapes(footplate_mm=footplate_mm, head_mm=head_mm, lengthwise=lengthwise)


def with_muscles(phantom: Phantom, rng: Generator) -> Phantom:
    """The stapedius and tensor tympani, which look like the nerve and run beside it, and their tendons."""
    head_mm = _stapes(phantom).head_mm
    nerve = mastoid_segment_mm(phantom)
    origin, belly = (nerve[np.abs(nerve[:, 2] - z).argmin()] for z in (rng.uniform(-10, -6), -3.5))
    beside = rng.normal(_STAPEDIUS_FROM_NERVE_MM, 0.25)
    pyramid = head_mm + rng.normal(_PYRAMID_FROM_HEAD_MM, 0.25)
    radii_mm = np.array([0.5, 0.8, 1, 1, 0.8, 0.4]) * rng.uniform(0.35, 0.7)
    stapedius = bezier([origin + 0.6 * beside, belly + 1.3 * beside, pyramid], 6)
    phantom = with_channel(phantom, tube(stapedius, radii_mm), 0.25)
    tensor = wavering(_TENSOR_TYMPANI_MM, 0.25, rng)
    radii_mm = np.array([0.5, 0.85, 1, 1]) * rng.uniform(0.5, 0.95)
    phantom = with_channel(phantom, tube(tensor, radii_mm), rng.uniform(0, 0.25))
    tendons = np.vstack([tube([pyramid, head_mm], 0.13), tube([tensor[0], _MALLEUS_NECK_MM], rng.uniform(0.15, 0.3))])
    return phantom.with_tissue((phantom.outside_mm(tendons) < 0) & phantom.made_of(codes.CAVITY), codes.TRACT)


def with_other_ossicles(phantom: Phantom, rng: Generator) -> Phantom:
    for structure in OSSICLES:
        if rng.random() < 0.6:
            phantom = with_thickness(phantom, structure, rng)
    return phantom


def with_new_stapes(phantom: Phantom, rng: Generator) -> Phantom:
    """The sources have only four stapes, of 1.6 to 3.3 mm³. These are near the published 1.24 ± 0.29 mm³."""
    own = _stapes(phantom)
    stout = rng.uniform(0.72, 1.12)
    stapes = Stapes(
        footplate_mm=own.footplate_mm + rng.normal(0, 0.05, 3),
        head_mm=own.head_mm + rng.normal(0, 0.25, 3),
        lengthwise=own.axes[0] + rng.normal(0, (0.03, 0.12, 0.03)) @ own.axes,
        length_mm=rng.normal(own.length_mm, 0.18),
        width_mm=rng.normal(own.width_mm, 0.12),
        plate_radius_mm=own.plate_radius_mm * stout * rng.uniform(0.8, 1.15),
        head_radius_mm=own.head_radius_mm * rng.uniform(0.75, 1.2),
        anterior=_other_crus(own.anterior, stout, rng),
        posterior=_other_crus(own.posterior, stout, rng),
    )
    inside = phantom.outside_mm(stapes.balls()) < 0
    niche = (phantom.outside_mm(stapes.arch(), 0.3) < 0.2) & phantom.bone()
    phantom = phantom.without(STAPES).without(INNER_EAR, where=inside).with_tissue(niche, codes.CAVITY)
    guides = replace(phantom.guides, stapes_mm=np.array([stapes.footplate_mm, stapes.head_mm, stapes.lengthwise]))
    return replace(phantom.with_structure(inside, STAPES), guides=guides)


def _other_crus(usual: Crus, stout: float, rng: Generator) -> Crus:
    """Each crus varies alone, so that the network learns to follow it in the image."""
    return Crus(
        radius_mm=usual.radius_mm * stout * rng.uniform(0.9, 1.2),
        foot=rng.normal(usual.foot, 0.035),
        bow=rng.uniform(0.65, 1.35),
        foot_aside_mm=rng.normal(0, 0.12),
        shoulder_aside_mm=rng.normal(0, 0.25),
    )


def with_linked_chain(phantom: Phantom, rng: Generator) -> Phantom:
    """Add the lenticular process, where the incus of one subject stops short of the stapes of another."""
    head_mm = _stapes(phantom).head_mm
    near_head = phantom.mask(INCUS) & (phantom.outside_mm(np.array([[*head_mm, _WIDEST_JOINT_MM]])) < 0)
    if not near_head.any():
        return phantom
    incus_mm = fields.spread_points(phantom.lattice_mm, phantom.grid.shape, np.eye(4))[:, near_head].numpy().T
    tip_mm = incus_mm[np.linalg.norm(incus_mm - head_mm, axis=1).argmin()]
    return phantom.with_structure(phantom.outside_mm(tube([tip_mm, head_mm], rng.uniform(0.22, 0.36))) < 0, INCUS)


def with_eardrum(phantom: Phantom, rng: Generator) -> Phantom:
    """The drum, and the skin that lines the canal."""
    canal = phantom.mask(EAR_CANAL)
    if not canal.any():
        return phantom
    drum = phantom.near(canal, 0.25) & phantom.made_of(codes.CAVITY, codes.MASTOID, codes.APEX)
    skin = canal & phantom.near(phantom.bone(), rng.uniform(0.1, 0.8))
    return phantom.with_tissue(drum, codes.EARDRUM).with_tissue(skin, codes.SOFT)


def without_ossicles(phantom: Phantom, rng: Generator) -> Phantom:
    choices = [(INCUS,), (MALLEUS, INCUS), (INCUS, STAPES), (MALLEUS,), (STAPES,), OSSICLES]
    return phantom.without(*choices[rng.integers(len(choices))])


def with_erosion(phantom: Phantom, rng: Generator) -> Phantom:
    centre_mm = rng.normal(_stapes(phantom).head_mm, 1.3)
    return phantom.without(*OSSICLES, where=phantom.distance_mm(centre_mm) < rng.uniform(1.2, 2.8))


def with_prosthesis(phantom: Phantom, rng: Generator) -> Phantom:
    """A piston from the incus through the footplate, or a strut from the drum to the stapes or the footplate."""
    stapes = _stapes(phantom)
    kind = rng.choice(["piston", "partial", "total"], p=[0.6, 0.2, 0.2])
    if kind == "piston":
        rise = stapes.head_mm - stapes.footplate_mm
        shaft = [stapes.footplate_mm - 0.12 * rise, stapes.head_mm + 0.15 * rise]
        balls = np.vstack([tube(shaft, rng.uniform(0.2, 0.35)), [*shaft[1], 0.5]])
        phantom = phantom.without(STAPES)
    else:
        plate_mm = rng.normal(_UMBO_MM, 0.6) + np.array([-1, 0, 1.5])
        foot_mm = stapes.head_mm if kind == "partial" else stapes.footplate_mm
        balls = np.vstack([tube([foot_mm, plate_mm], rng.uniform(0.15, 0.45)), [*plate_mm, rng.uniform(0.6, 1.1)]])
        phantom = phantom.without(INCUS) if kind == "partial" else phantom.without(INCUS, STAPES)
    inside = phantom.outside_mm(balls) < 0
    return phantom.without(*OSSICLES, where=inside).with_tissue(inside, codes.IMPLANT)
