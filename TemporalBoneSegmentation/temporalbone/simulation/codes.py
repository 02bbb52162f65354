"""What each voxel of a phantom is made of. A structure's label is kept apart from its tissue code."""

SOFT = 0
CAVITY = 9
"""The middle ear."""
MASTOID = 10
"""A space within bone, behind or beside the labyrinth."""
APEX = 11
"""A space within bone, medial to the labyrinth."""
EAR_CANAL = 12
GAP = 13
"""The thin unlabelled layer that the sources leave between a structure and its bony wall."""
VEIN = 14
"""Dura and the jugular bulb."""
SMALL_CANAL = 15
"""The chorda tympani and the vestibular aqueduct."""
BONE = 16
"""Bone takes `BONE_STEPS` codes from here, one for each `BONE_STEP_MM` of distance from the labyrinth."""
BONE_STEPS = 40
BONE_STEP_MM = 0.25
MEASURED = 63
"""Beyond the labelled cube, where a real head stands in."""
COUNT = 64
