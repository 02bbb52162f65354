"""Each kind of lesion is a shape and a change of tissue, of a random size and density. None imitates one disease.

The numbers here are guesses, and are wide on purpose.
"""

import numpy as np
from torch import Tensor

from ...imaging.geometry import Array, apply
from ...structures import (
    BY_LABEL,
    CAROTID,
    DURA,
    EAR_CANAL,
    FACIAL_NERVE,
    INNER_EAR,
    INTERNAL_AUDITORY_CANAL,
    JUGULAR_BULB,
    OSSICLES,
    SIGMOID_SINUS,
)
from .. import fields
from . import shapes, sites
from .canvas import Canvas

_LUMENS = (INNER_EAR, FACIAL_NERVE, CAROTID, INTERNAL_AUDITORY_CANAL)


def _size_mm(canvas: Canvas, least_mm: float, most_mm: float) -> float:
    return float(np.exp(canvas.rng.uniform(np.log(least_mm), np.log(most_mm))))


def _soft_hu(canvas: Canvas) -> float:
    """Most soft tissue is near water. Some is fat, and some takes up contrast or calcium."""
    return float(canvas.rng.uniform(-100, 600) if canvas.rng.random() < 0.15 else canvas.rng.uniform(5, 90))


def _spared(canvas: Canvas) -> Tensor:
    """A lesion often goes round the ossicles, the nerve or the labyrinth."""
    rng = canvas.rng
    spared = canvas.near(canvas.mask(*(each for each in OSSICLES if rng.random() < 0.6)), 0.4)
    return spared | canvas.near(canvas.mask(*(each for each in _LUMENS if rng.random() < 0.4)), rng.uniform(0.5, 1.5))


def filling(canvas: Canvas, centre_mm: Array) -> None:
    canvas.fill(shapes.blob(canvas, centre_mm, _size_mm(canvas, 1.3, 9)), _soft_hu(canvas))


def flood(canvas: Canvas, centre_mm: Array) -> None:
    """Fluid in most of the cells, or in all. The ear canal is usually dry."""
    rng = canvas.rng
    wet = shapes.blob(canvas, centre_mm + rng.normal(0, 4, 3), rng.uniform(9, 35))
    if rng.random() < 0.35:
        wet &= fields.smooth_noise(canvas.grid, rng.uniform(2, 7), rng) > rng.uniform(-1.3, 0.3)
    if rng.random() < 0.8:
        wet &= ~canvas.near(canvas.mask(EAR_CANAL), 0.6)
    canvas.fill(wet, rng.uniform(5, 70))


def mass(canvas: Canvas, centre_mm: Array) -> None:
    """It eats bone, and may block the air around it."""
    radius_mm = _size_mm(canvas, 1.3, 8)
    soft_hu = _soft_hu(canvas)
    canvas.replace(shapes.blob(canvas, centre_mm, radius_mm) & ~_spared(canvas), soft_hu)
    if canvas.rng.random() < 0.4:
        canvas.fill(shapes.blob(canvas, centre_mm, radius_mm + _size_mm(canvas, 0.5, 8)), soft_hu)


def stray_channel(canvas: Canvas, centre_mm: Array) -> None:
    canvas.replace(shapes.channel(canvas, centre_mm, _size_mm(canvas, 0.75, 2.8)) & ~_spared(canvas), _soft_hu(canvas))


def cleft(canvas: Canvas, centre_mm: Array) -> None:
    gap = shapes.sheet(canvas, centre_mm, _size_mm(canvas, 0.5, 1.6), canvas.rng.uniform(5, 20))
    canvas.replace(gap & canvas.bone, _soft_hu(canvas))


def cavity(canvas: Canvas, centre_mm: Array) -> None:
    """A hollow that reaches towards the outside. It may have a lining, or be full."""
    rng = canvas.rng
    radius_mm = rng.uniform(4, 10)
    outwards_mm = np.array([-radius_mm, 0, 0]) * rng.uniform(0.3, 1.3)
    bowl = shapes.blob(canvas, centre_mm, radius_mm) | shapes.blob(canvas, centre_mm + outwards_mm, 1.15 * radius_mm)
    bowl &= ~canvas.near(canvas.mask(*_LUMENS, SIGMOID_SINUS, JUGULAR_BULB, DURA), rng.uniform(1, 2))
    if rng.random() < 0.5:
        bowl &= ~canvas.near(canvas.mask(EAR_CANAL, *OSSICLES), rng.uniform(1, 2))
    if rng.random() < 0.6:
        canvas.fill(canvas.near(bowl, rng.uniform(0.5, 3)), _soft_hu(canvas))
    if rng.random() < 0.25:
        canvas.replace(bowl, _soft_hu(canvas))
    else:
        canvas.hollow(bowl)


def notch(canvas: Canvas, centre_mm: Array) -> None:
    """Bone is gone, and air is in its place."""
    gone = shapes.blob(canvas, centre_mm, _size_mm(canvas, 1.3, 4.5))
    if canvas.rng.random() < 0.5:
        gone &= canvas.near(canvas.mask(*OSSICLES), 0.8)
    canvas.hollow(gone & ~canvas.near(canvas.mask(*_LUMENS, DURA), 1.0))


def widening(canvas: Canvas, centre_mm: Array) -> None:
    """A stretch of the channel at the centre is wider all round, perhaps behind a new wall."""
    rng = canvas.rng
    label = canvas.labels[*apply(canvas.grid.mm_to_index, centre_mm).round().astype(int)]
    channel = canvas.mask(BY_LABEL[int(label)])
    outside_mm = shapes.sleeve_mm(canvas, channel, centre_mm, _size_mm(canvas, 0.7, 2.8), rng.uniform(3, 9))
    free = ~canvas.near(canvas.mask(*OSSICLES, INNER_EAR) & ~channel, 0.6)
    wider = (outside_mm < 0) & free
    canvas.replace(wider, _soft_hu(canvas))
    if rng.random() < 0.6:
        wall = (outside_mm < rng.uniform(0.25, 0.7)) & ~wider & free & canvas.spaces
        canvas.ossify(wall, rng.uniform(700, 1600), always_open=sites.middle_ear(canvas))


def lucency(canvas: Canvas, centre_mm: Array) -> None:
    """A focus in the otic capsule, or a layer of it."""
    rng = canvas.rng
    distance_mm = canvas.distance_mm(canvas.mask(INNER_EAR))
    if rng.random() < 0.6:
        lucent = shapes.blob(canvas, centre_mm, _size_mm(canvas, 1.2, 4)) & (distance_mm < 2.5)
    else:
        from_mm = rng.uniform(0, 0.9)
        layer = (distance_mm > from_mm) & (distance_mm < from_mm + rng.uniform(0.7, 1.8))
        lucent = layer & shapes.blob(canvas, centre_mm, rng.uniform(3, 9))
    canvas.thin(lucent & ~canvas.mask(*OSSICLES), rng.uniform(0.25, 0.65))


def new_bone(canvas: Canvas, centre_mm: Array) -> None:
    """Some of it is a rod as dense as metal."""
    rng = canvas.rng
    always_open = canvas.mask(*_LUMENS) | sites.middle_ear(canvas) | sites.ear_canal(canvas)
    if rng.random() < 0.1:
        canvas.ossify(shapes.channel(canvas, centre_mm, rng.uniform(0.3, 0.7)), rng.uniform(2500, 8000), always_open)
        return
    where = shapes.blob(canvas, centre_mm, _size_mm(canvas, 1.3, 9))
    label = int(canvas.labels[*apply(canvas.grid.mm_to_index, centre_mm).round().astype(int)])
    where &= canvas.near(canvas.labels == label, rng.uniform(0.4, 1.5)) if label else canvas.near(canvas.spaces, 0.5)
    canvas.ossify(where, rng.uniform(600, 1900), always_open)


def gas(canvas: Canvas, centre_mm: Array) -> None:
    bubble = shapes.blob(canvas, centre_mm, _size_mm(canvas, 0.75, 4))
    canvas.let_in_air(bubble & canvas.mask(INNER_EAR, INTERNAL_AUDITORY_CANAL))


def with_fewer_cells(canvas: Canvas) -> None:
    """Bone in place of the mastoid's cells is no departure: the volume of those that are left tells of it."""
    rng = canvas.rng
    from_antrum_mm = canvas.offsets_mm(sites.ANTRUM_MM).norm(dim=-1) + fields.smooth_noise(canvas.grid, 3, rng)
    solid = (from_antrum_mm > rng.uniform(2, 12)) & canvas.near(canvas.spaces, 0.6) & (canvas.labels == 0)
    open_spaces = sites.middle_ear(canvas) | sites.ear_canal(canvas)
    canvas.ossify(solid & ~canvas.near(open_spaces, 0.5), rng.uniform(1000, 1900), open_spaces)


def with_marrow(canvas: Canvas) -> None:
    """A pocket of spongy bone among the outer cells is normal too."""
    rng = canvas.rng
    outer = ~canvas.within(rng.uniform(10, 14), sites.MIDDLE_EAR_MM) & ~canvas.within(9, sites.ANTRUM_MM)
    room = (
        outer & canvas.near(canvas.spaces, 1.0) & (canvas.spaces | canvas.bone) & ~canvas.near(canvas.labels > 0, 0.8)
    )
    if not room.any():
        return
    centre_mm = rng.choice(canvas.points_mm[room].numpy())
    pocket = shapes.blob(canvas, centre_mm, _size_mm(canvas, 2, 7)) & room
    trabeculae = fields.smooth_noise(canvas.grid, rng.uniform(0.6, 1.3), rng) * rng.uniform(50, 300)
    canvas.ossify(canvas.near(pocket, 0.7) & room, rng.uniform(800, 1500), always_open=canvas.labels > 0)
    canvas.paint(pocket, rng.uniform(150, 600) + trabeculae)
