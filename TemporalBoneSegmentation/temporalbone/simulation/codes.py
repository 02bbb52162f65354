"""What each voxel of a phantom is made of. A structure's label is kept apart from its tissue code."""

SOFT = 0
CAVITY = 1  # The middle ear.
MASTOID = 2  # A space within bone, behind or beside the labyrinth.
APEX = 3  # A space within bone, medial to the labyrinth.
GAP = 4  # The thin unlabelled layer that the sources leave between a structure and its bony wall.
CELL = 5  # An air cell that was added. It holds air unless the whole ear is wet.
EAR_CANAL = 6
EARDRUM = 7
CRANIAL = 8  # The soft tissue that lines the skull.
TRACT = 9  # Muscle, a small nerve or fluid, in a channel through the bone.
NEW_BONE = 10  # What fills an ossified labyrinth.
IMPLANT = 11
BONE = 16  # Bone takes `BONE_STEPS` codes from here, one for each `BONE_STEP_MM` of distance from the labyrinth.
BONE_STEPS = 40
BONE_STEP_MM = 0.25
FAR_BONE = BONE + BONE_STEPS - 1
MEASURED = 63  # What lies beyond the labelled cube, where a real head stands in.
COUNT = 64

SPACES = (CAVITY, MASTOID, APEX, GAP, CELL)
