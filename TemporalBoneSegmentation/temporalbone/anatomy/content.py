"""What the departure network tells apart: the ear's air spaces, and the ways in which an ear can depart from health."""

from enum import IntEnum


class Content(IntEnum):
    """The values are the network's classes."""

    OTHER = 0
    CLEAR_EAR_CANAL = 1
    FILLED_EAR_CANAL = 2
    CLEAR_SPACE = 3
    """The middle ear, the antrum or an air cell."""
    FILLED_SPACE = 4
    LOST_BONE = 5
    LUCENT_BONE = 6
    NEW_BONE = 7
    """Bone or metal, in a lumen, the middle ear or the ear canal."""
    AIR_IN_FLUID = 8


DEPARTURES = (
    Content.FILLED_EAR_CANAL,
    Content.FILLED_SPACE,
    Content.LOST_BONE,
    Content.LUCENT_BONE,
    Content.NEW_BONE,
    Content.AIR_IN_FLUID,
)
