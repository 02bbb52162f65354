"""Where a lesion may be centred. Each site is a mask on a canvas."""

from torch import Tensor

from ...structures import (
    CAROTID,
    EAR_CANAL,
    FACIAL_NERVE,
    INNER_EAR,
    INTERNAL_AUDITORY_CANAL,
    OSSICLES,
    VESTIBULAR_AQUEDUCT,
)
from .canvas import Canvas

# These are model-labelled in the atlas frame.
ANTRUM_MM = (-9.5, 4.0, 1.5)
MIDDLE_EAR_MM = (-3.5, -2.5, -2.5)
_SCUTUM_MM = (-8.5, -3.0, -2.0)
_BESIDE_THE_COCHLEA_MM = (1.0, -3.0, -1.5)
_MIDDLE_EAR_RADIUS_MM = 7.5


def middle_ear(canvas: Canvas) -> Tensor:
    return canvas.spaces & canvas.within(_MIDDLE_EAR_RADIUS_MM, MIDDLE_EAR_MM) & ~canvas.mask(EAR_CANAL)


def ear_canal(canvas: Canvas) -> Tensor:
    return canvas.spaces & canvas.near(canvas.mask(EAR_CANAL), 0.5)


def antrum(canvas: Canvas) -> Tensor:
    return canvas.spaces & canvas.within(5.5, ANTRUM_MM)


def cells(canvas: Canvas) -> Tensor:
    return canvas.spaces & (canvas.points_mm[..., 1] > ANTRUM_MM[1]) & (canvas.points_mm[..., 0] < ANTRUM_MM[0])


def scutum(canvas: Canvas) -> Tensor:
    return canvas.within(2.0, _SCUTUM_MM)


def ossicles(canvas: Canvas) -> Tensor:
    return canvas.mask(*OSSICLES)


def labyrinth(canvas: Canvas) -> Tensor:
    return canvas.mask(INNER_EAR)


def capsule(canvas: Canvas) -> Tensor:
    return canvas.bone & canvas.near(canvas.mask(INNER_EAR), 1.8)


def cochlear_capsule(canvas: Canvas) -> Tensor:
    return capsule(canvas) & canvas.within(5.0, _BESIDE_THE_COCHLEA_MM)


def nerve(canvas: Canvas) -> Tensor:
    return canvas.mask(FACIAL_NERVE)


def other_channels(canvas: Canvas) -> Tensor:
    return canvas.mask(CAROTID, INTERNAL_AUDITORY_CANAL, VESTIBULAR_AQUEDUCT)


def bone(canvas: Canvas) -> Tensor:
    return canvas.bone & canvas.within(16.0, MIDDLE_EAR_MM)
